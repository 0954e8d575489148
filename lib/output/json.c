#include "output/json.h"

#include "base/text.h"

#include <errno.h>

json_t *mb_json_text(const char *bytes)
{
    if (bytes == NULL)
        return json_null();
    MB_SCOPED_ARENA(arena);
    size_t length = strlen(bytes);
    char *text = mb_arena_alloc(&arena, length + 1, strlen("\\x00")), *out = text;
    for (size_t i = 0; i < length;) {
        size_t character = mb_utf8_length(bytes + i, length - i);
        if (character > 0)
            out = mempcpy(out, bytes + i, character);
        else
            out += snprintf(out, sizeof "\\x00", "\\x%02x", (unsigned char)bytes[i]);
        i += character > 0 ? character : 1;
    }
    return json_string(text);
}

json_t *mb_json_texts(const mb_strings *texts)
{
    json_t *array = json_array();
    MB_EACH(text, texts)
        json_array_append_new(array, mb_json_text(*text));
    return array;
}

int mb_json_print(json_t *value, FILE *out, struct mb_err *err)
{
    int result =
        json_dumpf(value, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    json_decref(value);
    if (result < 0 || fputc('\n', out) == EOF)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write the JSON");
    return 0;
}
