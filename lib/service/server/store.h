/* The data directory, which any number of servers may share.
 *
 *     format                 "mapbox serve 1"
 *     uploads/ID/FILE...     whole and on disk before it gets this name, and never changed
 *     sandboxes/ID/home/     a job's home
 *     work/ID/               an upload in the making, a check's copies, a fork server's files, or
 *                            what is being removed
 *
 * The time at which an ID directory was modified is that of its last use. One that is in use has a
 * shared flock(2). Nobody waits for that lock, and only deletion heeds it. */
#ifndef MB_SERVICE_SERVER_STORE_H
#define MB_SERVICE_SERVER_STORE_H

#include "service/server/settings.h"

enum mb_store_area { MB_UPLOADS, MB_SANDBOXES, MB_WORK, MB_AREA_COUNT };

/* 128 random bits, in hexadecimal. */
struct mb_id {
    char text[33];
};

struct mb_server_store {
    const struct mb_server_settings *settings;
    const char *path; /* absolute and resolved */
    int areas[MB_AREA_COUNT];
    struct mb_id service; /* tells this start of this server from all others */
};

/* Makes the directory if it is missing. */
int mb_server_store_open(struct mb_arena *arena, const struct mb_server_settings *settings,
                         struct mb_server_store *store, struct mb_err *err);

/* Is as much space free as the settings ask? */
bool mb_server_store_has_room(const struct mb_server_store *store);

/* These return an open directory, which is in use until it is closed; or -errno. */

/* A new, empty one. */
int mb_server_store_make(const struct mb_server_store *store, enum mb_store_area area,
                         struct mb_id *id);
/* One that is there, which counts as a use. -ENOENT if `id` is no id, or has expired. */
int mb_server_store_use(const struct mb_server_store *store, enum mb_store_area area,
                        const char *id);

const char *mb_server_store_path(struct mb_arena *arena, const struct mb_server_store *store,
                                 enum mb_store_area area, const char *id);
/* Moves work/ID to uploads/ID, durably. Returns 0 or -errno. */
int mb_server_store_publish(const struct mb_server_store *store, const struct mb_id *id);
void mb_server_store_discard(const struct mb_server_store *store, enum mb_store_area area,
                             const char *id);
/* Discards one, even if it has expired. Returns 0, -ENOENT, -EBUSY if it is in use, or -errno. */
int mb_server_store_delete(const struct mb_server_store *store, enum mb_store_area area,
                           const char *id);

/* Removes what has expired on one area. */
void mb_server_store_sweep(const struct mb_server_store *store, enum mb_store_area area);

#endif
