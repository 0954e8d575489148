/* Requests in JSON. */
#include "service/http/requests.h"

#include "base/text.h"
#include "service/http/web.h"

#include <nettle/base64.h>

enum { WORD_BYTES_MAX = 255, LIMITS_MAX = 16, SCREEN_MAX = 1000 };

int mb_http_parse_object(const struct mb_bytes *text, json_t **object, struct mb_err *err)
{
    json_error_t error;
    *object = json_loadb(mb_bytes_text(text), text->size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL,
                         &error);
    if (*object == NULL)
        return mb_fail(err, MB_NOWHERE, "the request is not JSON: %s, at line %d, column %d",
                       error.text, error.line, error.column);
    return json_is_object(*object) ? 0 : mb_fail(err, MB_NOWHERE, "expected a JSON object");
}

/* `keys` has a blank on both sides of each. */
static int expect_keys(const json_t *object, const char *what, const char *keys, struct mb_err *err)
{
    if (!json_is_object(object))
        return mb_fail(err, MB_NOWHERE, "%s must be an object", what);
    for (void *at = json_object_iter((json_t *)object); at != NULL;
         at = json_object_iter_next((json_t *)object, at)) {
        char padded[64];
        const char *key = json_object_iter_key(at);
        snprintf(padded, sizeof padded, " %.40s ", key);
        if (strchr(key, ' ') != NULL || strstr(keys, padded) == NULL)
            return mb_fail(err, MB_NOWHERE, "%s has no key \"%.40s\"; its keys are:%.*s", what, key,
                           (int)strlen(keys) - 1, keys);
    }
    return 0;
}

static int add_text(const json_t *text, const char *what, size_t most, enum mb_frame_kind kind,
                    struct mb_bytes *frames, struct mb_err *err)
{
    if (!json_is_string(text))
        return mb_fail(err, MB_NOWHERE, "\"%.200s\" must be a string", what);
    size_t size = json_string_length(text);
    if (size > most) {
        (void)mb_fail(err, MB_NOWHERE, "\"%s\" is longer than %zu bytes", what, most);
        return -E2BIG;
    }
    if (kind != MB_FRAME_INPUT && kind != MB_FRAME_CONTENT &&
        strlen(json_string_value(text)) != size)
        return mb_fail(err, MB_NOWHERE, "\"%s\" holds a NUL", what);
    mb_http_frame_add(frames, kind, json_string_value(text), size);
    return 0;
}

static const json_t *given(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* An id alone, as a reply gives it, or {"homedir": ID}. */
static int add_home(const json_t *sandbox, struct mb_bytes *frames, struct mb_err *err)
{
    if (sandbox != NULL && !json_is_string(sandbox)) {
        MB_TRY(expect_keys(sandbox, "\"sandbox\"", " homedir ", err));
        sandbox = given(sandbox, "homedir");
    }
    return sandbox != NULL
               ? add_text(sandbox, "homedir", WORD_BYTES_MAX, MB_FRAME_HOME, frames, err)
               : 0;
}

static int add_limits(const json_t *limits, struct mb_bytes *frames, struct mb_err *err)
{
    if (limits != NULL && (!json_is_object(limits) || json_object_size(limits) > LIMITS_MAX))
        return mb_fail(err, MB_NOWHERE, "\"limits\" must be like {\"cpu\": \"2s\"}");
    for (void *at = json_object_iter((json_t *)limits); at != NULL;
         at = json_object_iter_next((json_t *)limits, at)) {
        char line[WORD_BYTES_MAX];
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (json_is_string(value))
            snprintf(line, sizeof line, "%.40s=%.80s", name, json_string_value(value));
        else if (json_is_integer(value))
            snprintf(line, sizeof line, "%.40s=%lld", name, (long long)json_integer_value(value));
        else
            return mb_fail(err, MB_NOWHERE, "a limit is a whole number, or a string like \"0.5s\"");
        mb_http_frame_add(frames, MB_FRAME_LIMIT, line, strlen(line));
    }
    return 0;
}

static int add_screen(const json_t *screen, struct mb_bytes *frames, struct mb_err *err)
{
    json_int_t rows = json_integer_value(json_object_get(screen, "rows"));
    json_int_t columns = json_integer_value(json_object_get(screen, "columns"));
    if (rows < 1 || rows > SCREEN_MAX || columns < 1 || columns > SCREEN_MAX)
        return mb_fail(err, MB_NOWHERE, "a terminal has \"rows\" and \"columns\", from 1 to %d",
                       SCREEN_MAX);
    mb_http_frame_add(frames, MB_FRAME_SIZE,
                      &(struct mb_screen){(unsigned short)rows, (unsigned short)columns},
                      sizeof(struct mb_screen));
    return 0;
}

static int add_base64(const json_t *text, const char *what, enum mb_frame_kind kind,
                      struct mb_bytes *frames, struct mb_err *err)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    MB_SCOPED_ARENA(arena);
    const char *coded = json_is_string(text) ? json_string_value(text) : "?";
    size_t length = strspn(coded, digits), padding = strspn(coded + length, "=");
    if (coded[length + padding] != '\0' || length + padding != json_string_length(text) ||
        padding > 2 || (length + padding) % 4 != 0)
        return mb_fail(err, MB_NOWHERE, "\"%.200s\" is not base64", what);
    struct base64_decode_ctx decoder;
    size_t size = 0;
    uint8_t *bytes = mb_arena_alloc(&arena, BASE64_DECODE_LENGTH(length) + 1, 1);
    base64_decode_init(&decoder);
    (void)base64_decode_update(&decoder, &size, bytes, length, coded); /* they are all digits */
    mb_http_frame_add(frames, kind, bytes, size);
    return 0;
}

static int add_input(const json_t *object, const char *key, const char *exact_key,
                     struct mb_bytes *frames, struct mb_err *err)
{
    if (given(object, exact_key) != NULL)
        return add_base64(given(object, exact_key), exact_key, MB_FRAME_INPUT, frames, err);
    return add_text(given(object, key), key, MB_REQUEST_BYTES_MAX, MB_FRAME_INPUT, frames, err);
}

static int add_files_of(const json_t *files, bool coded, struct mb_bytes *frames,
                        struct mb_err *err)
{
    if (files != NULL && !json_is_object(files))
        return mb_fail(err, MB_NOWHERE, "\"%s\" must be like {\"NAME\": \"CONTENT\"}",
                       coded ? "files_base64" : "files");
    for (void *at = json_object_iter((json_t *)files); at != NULL;
         at = json_object_iter_next((json_t *)files, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *content = json_object_iter_value(at);
        mb_http_frame_add(frames, MB_FRAME_NAME, name, strlen(name));
        MB_TRY(coded
                   ? add_base64(content, name, MB_FRAME_CONTENT, frames, err)
                   : add_text(content, name, MB_REQUEST_BYTES_MAX, MB_FRAME_CONTENT, frames, err));
    }
    return 0;
}

static int add_files(const json_t *request, struct mb_bytes *frames, struct mb_err *err)
{
    const json_t *texts = given(request, "files"), *coded = given(request, "files_base64");
    if (json_object_size(texts) + json_object_size(coded) > MB_UPLOAD_FILES_MAX) {
        (void)mb_fail(err, MB_NOWHERE, "a request has at most %d files", MB_UPLOAD_FILES_MAX);
        return -E2BIG;
    }
    MB_TRY(add_files_of(texts, false, frames, err));
    return add_files_of(coded, true, frames, err);
}

int mb_http_parse_run(const json_t *request, bool interactive, struct mb_bytes *frames,
                      struct mb_err *err)
{
    MB_TRY(expect_keys(request, "a run",
                       interactive ? " cmd sandbox limits files files_base64 terminal "
                                   : " cmd sandbox limits files files_base64 stdin stdin_base64 ",
                       err));
    MB_TRY(add_home(given(request, "sandbox"), frames, err));
    MB_TRY(add_limits(given(request, "limits"), frames, err));
    MB_TRY(add_files(request, frames, err));
    if (given(request, "terminal") != NULL)
        MB_TRY(add_screen(given(request, "terminal"), frames, err));
    if (given(request, "stdin") != NULL || given(request, "stdin_base64") != NULL)
        MB_TRY(add_input(request, "stdin", "stdin_base64", frames, err));
    return add_text(given(request, "cmd"), "cmd", MB_COMMAND_BYTES_MAX,
                    interactive ? MB_FRAME_TALK : MB_FRAME_RUN, frames, err);
}

int mb_http_parse_check(const json_t *request, struct mb_bytes *frames, struct mb_err *err)
{
    size_t before = frames->size;
    MB_TRY(expect_keys(request, "a check", " checks sandbox files files_base64 ", err));
    MB_TRY(add_home(given(request, "sandbox"), frames, err));
    bool has_files = given(request, "files") != NULL || given(request, "files_base64") != NULL;
    if (has_files == (frames->size > before))
        return mb_fail(err, MB_NOWHERE,
                       "a check needs either \"files\" or \"sandbox\": {\"homedir\": ID}");
    MB_TRY(add_files(request, frames, err));
    return add_text(given(request, "checks"), "checks", WORD_BYTES_MAX, MB_FRAME_CHECK, frames,
                    err);
}

int mb_http_parse_event(const char *name, const json_t *message, struct mb_bytes *frames,
                        struct mb_err *err)
{
    static const struct {
        const char *name;
        enum mb_frame_kind kind;
    } bare[] = {
        {"EOF", MB_FRAME_END_INPUT}, {"SIGINT", MB_FRAME_INTERRUPT}, {"SIGKILL", MB_FRAME_KILL}};
    if (mb_equal(name, "stdin"))
        return add_input(message, "data", "base64", frames, err);
    if (mb_equal(name, "resize"))
        return add_screen(json_object_get(message, "data"), frames, err);
    for (size_t i = 0; i < MB_COUNT(bare); i++) {
        if (mb_equal(name, bare[i].name)) {
            mb_http_frame_add(frames, bare[i].kind, NULL, 0);
            return 0;
        }
    }
    return mb_fail(err, MB_NOWHERE, "\"event\" is run, stdin, EOF, SIGINT, SIGKILL or resize");
}
