/* From a stranger's request to the frames that tell a worker what to do. These are pure. Each adds
 * to `frames`, and returns 0, -E2BIG beyond a limit, or -EINVAL. */
#ifndef MB_SERVICE_HTTP_REQUESTS_H
#define MB_SERVICE_HTTP_REQUESTS_H

#include "base/error.h"
#include "service/http/frame.h"

#include <errno.h>
#include <jansson.h>

/* multipart.c: `type` is the Content-Type. */
int mb_http_parse_upload(const char *type, const struct mb_bytes *body, struct mb_bytes *frames,
                         struct mb_err *err);

/* requests.c */
int mb_http_parse_object(const struct mb_bytes *text, json_t **object, struct mb_err *err);
int mb_http_parse_run(const json_t *request, bool interactive, struct mb_bytes *frames,
                      struct mb_err *err);
int mb_http_parse_check(const json_t *request, struct mb_bytes *frames, struct mb_err *err);
/* An event other than run. */
int mb_http_parse_event(const char *name, const json_t *message, struct mb_bytes *frames,
                        struct mb_err *err);

static inline int mb_http_parse_status(int result)
{
    return result == -E2BIG ? 413 : 400;
}

#endif
