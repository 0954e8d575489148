/* What the frontend and a worker say to each other on their socket: a kind, a size, and the bytes.
 */
#ifndef MB_SERVICE_HTTP_FRAME_H
#define MB_SERVICE_HTTP_FRAME_H

#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>

enum mb_frame_kind {
    /* To the worker. Some of these, */
    MB_FRAME_HOME,    /* the id of an upload or a sandbox */
    MB_FRAME_LIMIT,   /* NAME=VALUE */
    MB_FRAME_NAME,    /* of a file, */
    MB_FRAME_CONTENT, /* and its bytes */
    MB_FRAME_INPUT,
    MB_FRAME_SIZE, /* struct mb_screen; before the command, it asks for an ordinary terminal */
    /* then one of these, */
    MB_FRAME_UPLOAD,
    MB_FRAME_DELETE_UPLOAD, /* an id, as is the next */
    MB_FRAME_DELETE_SANDBOX,
    MB_FRAME_LIST_CHECKS,
    MB_FRAME_CHECK, /* the name of a series */
    MB_FRAME_RUN,   /* a command */
    MB_FRAME_TALK,  /* an interactive command, */
    /* which more input, a size and these may follow. */
    MB_FRAME_END_INPUT,
    MB_FRAME_INTERRUPT,
    MB_FRAME_KILL,

    /* To the frontend. */
    MB_FRAME_EVENT, /* a WebSocket message */
    MB_FRAME_REPLY, /* the last: an HTTP status in a uint16_t, and then the body or the message */
};

struct mb_screen {
    unsigned short rows, columns;
};

struct mb_frame {
    enum mb_frame_kind kind;
    const char *bytes; /* borrowed until more is added to the frames */
    size_t size;
};

/* Frames that have come, of which the first `taken` bytes are done with. */
struct mb_frames {
    struct mb_bytes bytes;
    size_t taken;
};

void mb_http_frame_add(struct mb_bytes *out, enum mb_frame_kind kind, const void *bytes,
                       size_t size);

/* Reads once. Returns the number of bytes, or -errno. */
int mb_http_frames_receive(struct mb_frames *frames, int socket);
/* False unless a whole frame is there. */
bool mb_http_frames_take(struct mb_frames *frames, struct mb_frame *frame);

#endif
