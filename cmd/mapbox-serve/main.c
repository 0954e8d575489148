/* mapbox serve */
#include "service/server/start.h"

#include "base/fd.h"
#include "base/text.h"

#include <getopt.h>

static const char usage[] =
    "usage: mapbox serve [OPTION]...\n\n"
    "Runs and grades code for HTTP and WebSocket clients, and serves an editor.\n\n"
    "Options:\n"
    "      --listen HOST:PORT   127.0.0.1:8050 by default; beyond loopback, needs a token\n"
    "      --data DIR           keep uploads and sandboxes here; servers may share it\n"
    "      --checks DIR         offer each NAME.yaml here as the checks NAME\n"
    "      --config FILE        read these and more settings from a YAML file\n"
    "      --engine auto|view|notify|trace  as for mapbox run\n\n"
    "See mapbox-serve(1).\n";

static int serve(struct mb_arena *arena, int argc, char **argv, struct mb_err *err)
{
    static const struct option options[] = {{"listen", required_argument},
                                            {"data", required_argument},
                                            {"checks", required_argument},
                                            {"config", required_argument},
                                            {"engine", required_argument},
                                            {"help", 0, NULL, 'h'},
                                            {NULL}};
    struct mb_server_settings settings = {0};
    const char *config = NULL;
    const char **values[] = {&settings.listen, &settings.data, &settings.checks, &config,
                             &settings.engine};
    for (int found, which = 0; (found = getopt_long(argc, argv, "+:h", options, &which)) != -1;) {
        if (found == 'h')
            return fputs(usage, stdout) < 0;
        if (found == ':' || (found == 0 && optarg[0] == '\0'))
            return mb_fail(err, MB_NOWHERE, "%s needs a value",
                           found == 0 ? mb_arena_format(arena, "--%s", options[which].name)
                                      : argv[optind - 1]);
        if (found != 0) {
            (void)mb_fail(err, MB_NOWHERE, "there is no option %s",
                          optopt != 0 ? mb_arena_format(arena, "-%c", optopt) : argv[optind - 1]);
            return mb_hint(err, "mapbox serve --help lists the options");
        }
        *values[which] = optarg;
    }
    if (optind < argc)
        return mb_fail(err, MB_NOWHERE, "serve takes only options, and \"%s\" is none",
                       argv[optind]);
    MB_TRY(mb_server_settings_read(arena, config, &settings, err));
    return mb_server_main(arena, &settings, err);
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    mb_plug_standard_descriptors();
    int status = serve(&arena, argc, argv, &err);
    if (status >= 0)
        return status;
    mb_err_print(&err, stderr);
    return (int)err.status;
}
