/* The data directory, which any number of servers may share without a lock.
 *
 *     format                 "mapbox serve 1"
 *     uploads/ID/FILE...     whole and on disk before it gets this name, and never changed
 *     sandboxes/ID/home/     a job's home
 *     work/ID/               an upload in the making, a check's copies, or what is being removed
 *
 * The time at which an ID directory was modified is that of its last use. */
#ifndef MB_SERVICE_STORE_H
#define MB_SERVICE_STORE_H

#include "service/settings.h"

enum mb_shelf { MB_UPLOADS, MB_SANDBOXES, MB_WORK, MB_SHELF_COUNT };

struct mb_store {
    const struct mb_settings *settings;
    const char *path; /* absolute and resolved */
    int shelves[MB_SHELF_COUNT];
};

/* 128 random bits, in hexadecimal. */
struct mb_id {
    char text[33];
};

/* Makes the directory if it is missing. */
int mb_store_open(struct mb_arena *arena, const struct mb_settings *settings,
                  struct mb_store *store, struct mb_err *err);

/* Is as much space free as the settings ask? */
bool mb_store_has_room(const struct mb_store *store);

/* These return an open directory, or -errno. */

/* A new, empty one. */
int mb_store_make(const struct mb_store *store, enum mb_shelf shelf, struct mb_id *id);
/* One that is there, which counts as a use. -ENOENT if `id` is no id, or has expired. */
int mb_store_use(const struct mb_store *store, enum mb_shelf shelf, const char *id);

const char *mb_store_path(struct mb_arena *arena, const struct mb_store *store, enum mb_shelf shelf,
                          const char *id);
/* Moves work/ID to uploads/ID, durably. Returns 0 or -errno. */
int mb_store_publish(const struct mb_store *store, const struct mb_id *id);
void mb_store_discard(const struct mb_store *store, enum mb_shelf shelf, const char *id);

/* Removes what has expired on one shelf. */
void mb_store_sweep(const struct mb_store *store, enum mb_shelf shelf);

#endif
