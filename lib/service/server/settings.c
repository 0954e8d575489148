#include "service/server/settings.h"

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/limit.h"
#include "service/yaml/document.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

#define MIB (UINT64_C(1) << 20)
enum { TOKEN_BYTES_MIN = 16, TOKEN_BYTES_MAX = 96, COUNT_MAX = 100000 };

static const char *const keys[] = {
    "listen",      "data",       "checks",    "languages",        "engine",           "token",
    "token_file",  "limits",     "queue",     "interactive_time", "sandbox_lifetime", "running",
    "connections", "per_client", "stop_time", "upload_lifetime",  "upload_size",      "free_space",
    "wasm",        NULL};

struct reading {
    struct mb_arena *arena;
    const struct mb_yaml *root;
    const char *directory; /* of the file */
    struct mb_err *err;
};

static const struct mb_yaml *setting(const struct reading *reading, const char *key)
{
    return reading->root != NULL ? mb_yaml_member(reading->root, key) : NULL;
}

/* An option comes before the file. */
static int read_text(const struct reading *reading, const char *key, bool is_path,
                     const char **text)
{
    if (*text != NULL || setting(reading, key) == NULL)
        return 0;
    MB_TRY(mb_yaml_text(setting(reading, key), text, reading->err));
    if (is_path)
        *text = mb_path_join(reading->arena, reading->directory, *text);
    return 0;
}

static int read_count(const struct reading *reading, const char *key, long usual, long *count)
{
    *count = usual;
    const struct mb_yaml *node = setting(reading, key);
    return node != NULL
               ? mb_yaml_number(node, !mb_equal(key, "queue"), COUNT_MAX, count, reading->err)
               : 0;
}

/* In the units of a limit of that kind. */
static int read_amount(const struct reading *reading, const char *key, enum mb_limit_kind kind,
                       uint64_t usual, uint64_t *amount)
{
    const struct mb_yaml *node = setting(reading, key);
    struct mb_limit_line line = {.kind = kind, .value = usual};
    const char *text;
    if (node != NULL && (mb_yaml_text(node, &text, reading->err) < 0 ||
                         mb_limit_parse_value(text, node->at, &line, reading->err) < 0))
        return mb_fail(reading->err, node->at, "%s is %s", key,
                       kind == MB_LIMIT_TIME ? "a time, like 90s, 10m or 24h"
                                             : "a size, like 512K or 8M");
    *amount = line.value;
    return 0;
}

static int read_amounts(const struct reading *r, struct mb_server_settings *s)
{
    const enum mb_limit_kind time = MB_LIMIT_TIME, size = MB_LIMIT_DISK;
    MB_TRY(read_count(r, "connections", 1024, &s->site.connections));
    MB_TRY(read_count(r, "queue", 512, &s->site.queue));
    MB_TRY(read_count(r, "per_client", 256, &s->site.per_client));
    MB_TRY(read_count(r, "running", 64, &s->site.running));
    MB_TRY(read_amount(r, "stop_time", time, 10 * MB_SECOND, &s->site.stop_time));
    MB_TRY(read_amount(r, "interactive_time", time, 600 * MB_SECOND, &s->interactive_time));
    MB_TRY(read_amount(r, "sandbox_lifetime", time, 600 * MB_SECOND, &s->sandbox_lifetime));
    MB_TRY(
        read_amount(r, "upload_lifetime", time, MB_SECOND * 3600 * 24 * 30, &s->upload_lifetime));
    MB_TRY(read_amount(r, "upload_size", size, 8 * MIB, &s->site.upload_size));
    MB_TRY(read_amount(r, "free_space", size, 128 * MIB, &s->free_space));
    if (setting(r, "limits") != NULL)
        MB_TRY(mb_yaml_limits(setting(r, "limits"), &s->limits, r->err));
    s->limits = mb_limits_over(&s->limits, mb_job_default_limits());
    s->site.output_size = s->limits.most[MB_LIMIT_OUTPUT];
    if (s->site.upload_size > 128 * MIB)
        return mb_fail(r->err, setting(r, "upload_size")->at, "upload_size is at most 128M");
    if (s->site.output_size > 64 * MIB)
        return mb_fail(r->err, setting(r, "limits")->at, "the output limit is at most 64M");
    cpu_set_t cores;
    s->site.young =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? 2 * CPU_COUNT(&cores) + 2 : 64;
    return 0;
}

static int keep_secret(struct mb_arena *arena, const char **path,
                       struct mb_server_settings *settings, struct mb_err *err)
{
    char real[PATH_MAX];
    if (realpath(*path, real) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot read %s", *path);
    *path = mb_arena_copy(arena, real);
    MB_PUSH(arena, &settings->secrets, *path);
    return 0;
}

static int read_token(const struct reading *reading, struct mb_server_settings *settings)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._~-";
    const char *token = getenv("MAPBOX_TOKEN"), *file = NULL;
    MB_TRY(read_text(reading, "token", false, &token));
    MB_TRY(read_text(reading, "token_file", true, &file));
    if (token == NULL && file != NULL) {
        char text[2 * TOKEN_BYTES_MAX];
        MB_TRY(keep_secret(reading->arena, &file, settings, reading->err));
        int result = mb_read_start(AT_FDCWD, file, text, sizeof text);
        if (result < 0)
            return mb_fail_errno(reading->err, MB_NOWHERE, -result, "cannot read %s", file);
        token = mb_arena_copy_bytes(reading->arena, text, strcspn(text, "\r\n"));
    }
    settings->site.token = token;
    size_t length = token != NULL ? strspn(token, allowed) : 0;
    if (token == NULL ||
        (token[length] == '\0' && length >= TOKEN_BYTES_MIN && length <= TOKEN_BYTES_MAX))
        return 0;
    (void)mb_fail(reading->err, MB_NOWHERE, "a token has %d to %d letters, digits and ._~-",
                  TOKEN_BYTES_MIN, TOKEN_BYTES_MAX);
    return mb_hint(reading->err, "this makes one: openssl rand -hex 16");
}

static int find_usual_data(struct mb_arena *arena, const char **data, struct mb_err *err)
{
    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    if (dirs.data_home == NULL)
        return mb_fail(err, MB_NOWHERE, "there is no home directory, so give --data");
    *data = mb_path_join(arena, dirs.data_home, "serve");
    return 0;
}

static int read_dirs(const struct reading *reading, struct mb_server_settings *settings)
{
    struct stat status;
    MB_TRY(read_text(reading, "listen", false, &settings->listen));
    MB_TRY(read_text(reading, "data", true, &settings->data));
    MB_TRY(read_text(reading, "checks", true, &settings->checks));
    MB_TRY(read_text(reading, "languages", true, &settings->languages));
    if (settings->listen == NULL)
        settings->listen = "127.0.0.1:8050";
    if (settings->data == NULL)
        MB_TRY(find_usual_data(reading->arena, &settings->data, reading->err));
    if (settings->checks == NULL)
        return 0;
    MB_TRY(keep_secret(reading->arena, &settings->checks, settings, reading->err));
    if (stat(settings->checks, &status) < 0 || !S_ISDIR(status.st_mode))
        return mb_fail(reading->err, MB_NOWHERE, "%s is not a directory of checks",
                       settings->checks);
    return 0;
}

int mb_server_settings_read(struct mb_arena *arena, const char *path,
                            struct mb_server_settings *settings, struct mb_err *err)
{
    struct reading reading = {arena, .err = err};
    if (path != NULL) {
        MB_TRY(mb_yaml_read(arena, path, &reading.root, err));
        if (reading.root->is_null)
            reading.root = NULL;
        else
            MB_TRY(mb_yaml_expect_keys(reading.root, keys, err));
        /* A pipe has no real name. */
        reading.directory =
            keep_secret(arena, &path, settings, err) == 0 ? mb_path_parent(arena, path) : ".";
    }
    MB_TRY(mb_job_runner_find(arena, &settings->runner, err));
    MB_TRY(read_text(&reading, "engine", false, &settings->engine));
    const char *engine = settings->engine != NULL ? settings->engine : "auto";
    MB_TRY(mb_engine_parse("the engine", engine, &settings->runner.engine, err));
    MB_TRY(read_text(&reading, "wasm", false, &settings->wasm));
    if (settings->wasm != NULL)
        MB_TRY(mb_wasm_compiler_parse("--wasm", settings->wasm, &settings->runner.wasm, err));
    MB_TRY(read_dirs(&reading, settings));
    MB_TRY(read_amounts(&reading, settings));
    return read_token(&reading, settings);
}
