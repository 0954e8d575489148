#include "service/http/messages.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "output/json.h"

#include <nettle/base64.h>
#include <time.h>

static int add_piece(const char *piece, size_t size, void *out)
{
    mb_bytes_add(out, piece, size);
    return 0;
}

void mb_http_add_json(struct mb_bytes *out, json_t *value)
{
    (void)json_dump_callback(value, add_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(value);
}

json_t *mb_http_event(const char *name, json_t *data)
{
    return json_pack("{s:s, s:o*}", "event", name, "data", data);
}

json_t *mb_http_refusal(int status, const char *why, bool as_event)
{
    json_t *refusal = json_pack("{s:i, s:o}", "status", status, "error", mb_json_text(why));
    return as_event ? mb_http_event("error", refusal) : refusal;
}

void mb_http_set_bytes(json_t *object, const char *key, const char *exact_key, const char *bytes,
                       size_t size)
{
    if (json_object_set_new(object, key, json_stringn(bytes, size)) == 0)
        return;
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(text);
    for (size_t i = 0, length; i<size; i += length> 0 ? length : 1) {
        length = mb_utf8_length(bytes + i, size - i);
        mb_bytes_add(&text, length > 0 ? bytes + i : "\xef\xbf\xbd", length > 0 ? length : 3);
    }
    json_object_set_new(object, key, json_stringn(text.data, text.size));
    char *exact = mb_arena_alloc(&arena, BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
    base64_encode_raw(exact, size, (const uint8_t *)bytes);
    json_object_set_new(object, exact_key, json_stringn(exact, BASE64_ENCODE_RAW_LENGTH(size)));
}

void mb_http_log(const char *event, json_t *facts)
{
    struct timespec now = {0};
    struct tm parts;
    char stamp[40];
    (void)clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(stamp + length, sizeof stamp - length, ".%03dZ", (int)(now.tv_nsec / MB_MILLISECOND));
    json_t *entry = json_pack("{s:s, s:s}", "time", stamp, "event", event);
    (void)json_object_update_new(entry, facts);
    MB_SCOPED_BYTES(line);
    (void)json_dump_callback(entry, add_piece, &line,
                             JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    json_decref(entry);
    mb_bytes_add(&line, "\n", 1);
    (void)mb_fd_write_all(STDERR_FILENO, line.data, line.size);
}
