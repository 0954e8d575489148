/* The JSON that the service sends and logs. Each function takes over the values that it is given.
 */
#ifndef MB_SERVICE_HTTP_MESSAGES_H
#define MB_SERVICE_HTTP_MESSAGES_H

#include "base/bytes.h"

#include <jansson.h>
#include <stdbool.h>

void mb_http_add_json(struct mb_bytes *out, json_t *value);

/* {"event": NAME, "data": DATA}; `data` may be NULL. */
json_t *mb_http_event(const char *name, json_t *data);

/* What tells of a refusal: the body of an HTTP reply, or an error event. */
json_t *mb_http_refusal(int status, const char *why, bool as_event);

/* Sets `key` to the bytes as text, with U+FFFD for each that is not UTF-8. If there is such a byte,
 * `exact_key` is set to all of them in base64. */
void mb_http_set_bytes(json_t *object, const char *key, const char *exact_key, const char *bytes,
                       size_t size);

/* Writes one line to the standard error: the time, the event and the members of `facts`. */
void mb_http_log(const char *event, json_t *facts);

#endif
