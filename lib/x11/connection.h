/* The filter's protocol logic: bytes in, bytes out, and no system call.
 *
 * Each connection of a confined program has its own connection to the X server. A group is all the
 * connections of one box. The server puts a connection's resource-id base into the id of each
 * resource that it creates, so an id alone identifies its owner.
 *
 * Invariant: the server gets exactly one request for each of the client's. The filter adds only
 * sync requests, whose replies prove that all earlier requests are done. They are subtracted from
 * the sequence numbers that the client sees. */
#ifndef MB_X11_CONNECTION_H
#define MB_X11_CONNECTION_H

#include "base/bytes.h"
#include "x11/server.h"

enum {
    MB_X_EVENT_BYTES = 32, /* also the size of an error, and the least of a reply */
    MB_X_FRAMES_MAX = 256,
    MB_X_SELECTIONS_MAX = 32,
    MB_X_TRANSFERS_MAX = 16,
};

struct mb_x_group {
    const struct mb_x_server *server;
    uint64_t serial;
    bool clipboard;
    struct mb_x_connection *connections;
    uint32_t sync_rounds; /* how many rounds of sync requests have begun */

    /* The window manager's windows that lie around the group's own. The oldest is forgotten. */
    uint32_t frames[MB_X_FRAMES_MAX];
    size_t frame_count;
    uint32_t wm_check;

    /* Selections that only this group sees, under atoms of its own. */
    struct mb_x_selection {
        uint32_t usual, own;
    } selections[MB_X_SELECTIONS_MAX];
    size_t selection_count;
    /* Where other clients have asked it to put the clipboard. */
    struct mb_x_transfer {
        uint32_t window, property;
        int64_t until;
    } transfers[MB_X_TRANSFERS_MAX];
    size_t transfer_count;

    int64_t used_until;    /* the user has just pressed a key or a button in it */
    int64_t invited_until; /* it has just been clicked on, or offered the focus */
    uint16_t own_state;    /* the modifiers and buttons that may have gone down in it */
};

/* What has been done with an id, as far as the rules need to know. */
enum mb_x_mark {
    MB_X_WINDOW = 1,
    MB_X_INPUT_ONLY = 2,
    MB_X_TOP_LEVEL = 4,
    MB_X_SEE_THROUGH = 8,    /* has had its parent's background */
    MB_X_ON_SCREEN = 1 << 4, /* a picture that may be of a window */
};

struct mb_x_connection {
    struct mb_x_group *group;
    struct mb_x_connection *next;
    struct mb_bytes from_client, to_server, from_server, to_client;
    /* Told what was refused: a request's name, or "" for the clipboard. May be NULL. */
    void (*deny)(struct mb_x_connection *conn, const char *what);

    enum { MB_X_NEW, MB_X_GREETED, MB_X_OPEN, MB_X_RETIRED, MB_X_TURNED_AWAY } phase;
    bool big_endian, big_requests;
    bool lent; /* another connection has named one of its resources */
    uint32_t base;
    uint8_t *marks;            /* for each id, enum mb_x_mark */
    uint16_t sequence, unseen; /* of the client's last request; how many sync requests are done */
    /* Rounds of sync requests: the last that it answered, the one that began as it retired, and the
     * one before which its events may be old. */
    uint32_t synced, retired_at, stale_until;
    struct mb_bytes awaited;              /* a struct mb_x_awaited for each reply to come */
    uint8_t held_state[MB_X_EVENT_BYTES]; /* the latest XKB state event, if not yet passed on */
};

void mb_x_group_join(struct mb_x_connection *conn, struct mb_x_group *group);
void mb_x_group_leave(struct mb_x_connection *conn);

/* Each moves every whole message across. False if the connection must be closed. */
bool mb_x_process_client(struct mb_x_connection *conn);
bool mb_x_process_server(struct mb_x_connection *conn);

/* Whether so much is waiting that no more should be read from the client. */
bool mb_x_is_backed_up(const struct mb_x_connection *conn);

/* Call after the server's socket went unread for a while. The input events that queued meanwhile
 * are old, so they must not count as recent use by the user. */
void mb_x_mark_events_stale(struct mb_x_connection *conn);

/* For a connection whose client has gone. The server gives a closed connection's base to its next
 * client, so the connection must stay until no request or event that names that base is on its way.
 */
void mb_x_retire(struct mb_x_connection *conn);
bool mb_x_may_close(const struct mb_x_connection *conn);
bool mb_x_is_retired_id(const struct mb_x_connection *conn, uint32_t id);

/* The connection of this group that made, or would make, a resource; NULL if it is another's. */
struct mb_x_connection *mb_x_creator(const struct mb_x_connection *conn, uint32_t id);
/* The same test, for an id in a request. */
bool mb_x_owns(const struct mb_x_connection *conn, uint32_t id);
/* The marks of an id that this very connection makes, or NULL. Only those change in step with it.
 */
uint8_t *mb_x_marks(const struct mb_x_connection *conn, uint32_t id);

void mb_x_note_frame(const struct mb_x_connection *conn, uint32_t window);
/* A root, or one of the group's windows or frames. */
bool mb_x_may_see(const struct mb_x_connection *conn, uint32_t window);
/* Changes the window at `at` to none, unless the group may see it. */
void mb_x_hide_window(const struct mb_x_connection *conn, uint8_t *at);

/* Numbers in the connection's byte order. */

static inline uint16_t mb_x_get16(const struct mb_x_connection *conn, const uint8_t *at)
{
    return (uint16_t)(conn->big_endian ? at[0] << 8 | at[1] : at[1] << 8 | at[0]);
}

static inline uint32_t mb_x_get32(const struct mb_x_connection *conn, const uint8_t *at)
{
    uint32_t first = mb_x_get16(conn, at), second = mb_x_get16(conn, at + 2);
    return conn->big_endian ? first << 16 | second : second << 16 | first;
}

static inline void mb_x_put16(const struct mb_x_connection *conn, uint8_t *at, uint32_t value)
{
    at[conn->big_endian] = (uint8_t)value;
    at[!conn->big_endian] = (uint8_t)(value >> 8);
}

static inline void mb_x_put32(const struct mb_x_connection *conn, uint8_t *at, uint32_t value)
{
    mb_x_put16(conn, at + (conn->big_endian ? 2 : 0), value);
    mb_x_put16(conn, at + (conn->big_endian ? 0 : 2), value >> 16);
}

static inline size_t mb_x_padded(size_t bytes)
{
    return (bytes + 3) & ~(size_t)3;
}

#endif
