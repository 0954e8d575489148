/* mapbox serve */
#include "service/server/start.h"

#include "cli/args/command.h"
#include "cli/args/option.h"

static const char usage[] =
    "usage: mapbox serve [OPTION]...\n\n"
    "Runs and grades code for HTTP and WebSocket clients, and serves an editor.\n\n"
    "Options:\n"
    "      --listen HOST:PORT   127.0.0.1:8050 by default; beyond loopback, needs a token\n"
    "      --data DIR           keep uploads and sandboxes here; servers may share it\n"
    "      --checks DIR         offer each NAME.yaml here as the checks NAME\n"
    "      --config FILE        read these and more settings from a YAML file\n"
    "      --engine auto|view|notify|trace  as for mapbox run\n"
    "      --wasm direct|rust   as for mapbox run\n\n"
    "See mapbox-serve(1).\n";

static int serve(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    enum { LISTEN = 1, DATA, CHECKS, CONFIG, ENGINE, WASM };
    static const struct mb_option table[] = {{LISTEN, 0, "listen", "HOST:PORT"},
                                             {DATA, 0, "data", "DIR"},
                                             {CHECKS, 0, "checks", "DIR"},
                                             {CONFIG, 0, "config", "FILE"},
                                             {ENGINE, 0, "engine", "ENGINE"},
                                             {WASM, 0, "wasm", "COMPILER"},
                                             {0}};
    struct mb_server_settings settings = {0};
    const char *config = NULL;
    const char **values[] = {
        [LISTEN] = &settings.listen, [DATA] = &settings.data,     [CHECKS] = &settings.checks,
        [CONFIG] = &config,          [ENGINE] = &settings.engine, [WASM] = &settings.wasm};
    struct mb_option_reader reader = {table, words, .abbreviations = true};
    for (int key; (key = mb_option_next(&reader)) != MB_OPTION_END;) {
        if (key == MB_OPTION_HELP)
            return mb_usage_print(usage);
        if (key == MB_OPTION_MISSING_VALUE || (key > 0 && reader.value[0] == '\0'))
            return mb_fail(err, MB_NOWHERE, "--%s needs a value", reader.option->name);
        if (key < 0) {
            (void)mb_fail(err, MB_NOWHERE, "there is no option %s", reader.word);
            return mb_hint(err, "mapbox serve --help lists the options");
        }
        *values[key] = reader.value;
    }
    if (reader.words[0] != NULL)
        return mb_fail(err, MB_NOWHERE, "serve takes only options, and \"%s\" is none",
                       reader.words[0]);
    MB_TRY(mb_server_settings_read(arena, config, &settings, err));
    return mb_server_main(arena, &settings, err);
}

int main(int argc, char **argv)
{
    (void)argc;
    return mb_program_main(argv, serve);
}
