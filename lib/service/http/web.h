/* The HTTP frontend of `mapbox serve`: the one process that parses HTTP, WebSocket and JSON from
 * untrusted clients.
 *
 * Its seccomp filter lets it open no file. For each request that needs one, it passes a socket over
 * its control socket, and the service starts a worker on the other end (frame.h). */
#ifndef MB_SERVICE_HTTP_WEB_H
#define MB_SERVICE_HTTP_WEB_H

#include "base/arena.h"
#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MB_REQUEST_BYTES_MAX = 1 << 20, /* a JSON body, or a WebSocket message */
    MB_COMMAND_BYTES_MAX = 1 << 16,
    MB_INPUT_BYTES_MAX = 8 << 20, /* for one interactive run */
    MB_UPLOAD_FILES_MAX = 256,
};

/* What a GET is answered with. */
struct mb_http_page {
    const char *path, *type;
    const char *bytes;
    size_t size;
    bool needs_token;
};

struct mb_http_site {
    const char *token; /* or NULL */
    MB_LIST(struct mb_http_page) pages;
    uint64_t upload_size, output_size; /* bytes */
    long connections, queue, per_client, running;
    long young;         /* how many of those running may have started in the last second */
    uint64_t stop_time; /* nanoseconds */
};

/* Serves until the control socket becomes readable, and then until what was begun is done. */
int mb_http_frontend_main(const struct mb_http_site *site, int listening, int control,
                          struct mb_err *err);

#endif
