/* JSON from bytes that need not be text. */
#ifndef MB_OUTPUT_JSON_H
#define MB_OUTPUT_JSON_H

#include "base/arena.h"

#include <jansson.h>

/* A new string, in which each byte that is not part of valid UTF-8 becomes the four characters
 * \xNN, as in mapbox's messages. NULL gives JSON's null. */
json_t *mb_json_text(const char *bytes);

/* A new array of such strings. */
json_t *mb_json_texts(const mb_strings *texts);

/* Prints `value` in ASCII, indented and with a final newline, and releases it. */
int mb_json_print(json_t *value, FILE *out, struct mb_err *err);

#endif
