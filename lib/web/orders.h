/* From a stranger's request to the frames that tell a worker what to do. These are pure. Each adds
 * to `frames`, and returns 0, -E2BIG beyond a limit, or -EINVAL. */
#ifndef MB_WEB_ORDERS_H
#define MB_WEB_ORDERS_H

#include "base/error.h"
#include "web/frame.h"

#include <errno.h>
#include <jansson.h>

/* multipart.c: `type` is the Content-Type. */
int mb_order_upload(const char *type, const struct mb_bytes *body, struct mb_bytes *frames,
                    struct mb_err *err);

/* orders.c */
int mb_parse_object(const struct mb_bytes *text, json_t **object, struct mb_err *err);
int mb_order_run(const json_t *request, bool interactive, struct mb_bytes *frames,
                 struct mb_err *err);
int mb_order_check(const json_t *request, struct mb_bytes *frames, struct mb_err *err);
/* An event other than run. */
int mb_order_event(const char *name, const json_t *message, struct mb_bytes *frames,
                   struct mb_err *err);

static inline int mb_status_of_order(int result)
{
    return result == -E2BIG ? 413 : 400;
}

#endif
