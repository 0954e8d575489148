/* Where an HTTP/1 request's head and body begin and end (RFC 9112). These are pure.
 *
 * A proxy that reads a request differently could be made to pass a second one inside it. So
 * whatever has two readings is refused, and never repaired. */
#ifndef MB_SERVICE_HTTP_FRAMING_H
#define MB_SERVICE_HTTP_FRAMING_H

#include "base/bytes.h"

#include <stdbool.h>

enum { MB_HEAD_BYTES_MAX = 16384, MB_PATH_BYTES = 128, MB_METHOD_BYTES = 24 };

/* A reason not to serve a request. */
struct mb_http_refusal {
    int status; /* 0 if there is none */
    const char *why;
};

/* head.c */

enum mb_http_field {
    MB_AUTHORIZATION,
    MB_CONTENT_LENGTH,
    MB_CONTENT_TYPE,
    MB_HOST,
    MB_ORIGIN,
    MB_TRANSFER_ENCODING,
    MB_WEBSOCKET_KEY,
    MB_WEBSOCKET_VERSION,
    /* These are lists, which may come in several lines. */
    MB_CONNECTION,
    MB_EXPECT,
    MB_UPGRADE,
    MB_WEBSOCKET_PROTOCOL,
    MB_FIELD_COUNT
};

struct mb_http_head {
    char method[MB_METHOD_BYTES], path[MB_PATH_BYTES]; /* cut to fit; the path is clean */
    struct mb_bytes fields[MB_FIELD_COUNT];
    unsigned given; /* a bit for each field */
    bool chunked;
    uint64_t length; /* of a body that is not chunked */
    bool persistent; /* may another request follow on its connection? */
};

/* The size of the head that `in` starts with, or 0 if it is not all there. No head ended in the
 * first `seen` bytes. */
size_t mb_http_head_size(const struct mb_bytes *in, size_t seen);
/* `size` is what that returned, and `head` is zero at first. */
struct mb_http_refusal mb_http_head_parse(const char *text, size_t size, struct mb_http_head *head);
void mb_http_head_free(struct mb_http_head *head);

/* NULL if the request lacks it. */
const char *mb_http_field(const struct mb_http_head *head, enum mb_http_field field);
/* Is `word`, in either case, one of the field's comma-separated members? */
bool mb_http_field_lists(const struct mb_http_head *head, enum mb_http_field field,
                         const char *word);

/* chunks.c */

/* Zero is the start of a chunked body. */
struct mb_http_chunks {
    enum { MB_CHUNK_SIZE, MB_CHUNK_DATA, MB_CHUNK_END, MB_TRAILERS, MB_CHUNKS_DONE } next;
    uint64_t left;  /* of this chunk */
    size_t ignored; /* bytes of extensions and trailers */
};

/* Moves data from `in` to `body`, until `in` has no more whole pieces or the body has ended.
 * The status is 413 as soon as a chunk would take the body past `most` bytes. */
struct mb_http_refusal mb_http_chunks_take(struct mb_http_chunks *chunks, struct mb_bytes *in,
                                           struct mb_bytes *body, uint64_t most);

#endif
