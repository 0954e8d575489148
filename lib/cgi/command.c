/* The two ways in: `mapbox cgi`, and mapbox-cgi, which has no options. */
#include "cgi/internal.h"

#include "cli/run/command.h"
#include "cli/run/report.h"

#include <unistd.h>

static const char usage[] =
    "usage: mapbox cgi [OPTION]... [--] [SCRIPT [ARG]...]\n\n"
    "Answers one request from a web server with SCRIPT, or else $SCRIPT_FILENAME, in its box.\n"
    "A server should run mapbox-cgi, which has no options; see mapbox-cgi(1).\n";

/* A wrapper that passes "$@" on would let a client choose the box, or the script. */
static int check_word(struct mb_arena *arena, const char *word, struct mb_err *err)
{
    if (!mb_cgi_opens_query(arena, word))
        return 0;
    (void)mb_refuse(err, MB_NOWHERE, "the argument %s may have come from the query string", word);
    return mb_hint(err, "have the server run mapbox-cgi, which reads no arguments");
}

static int check_options(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    for (; *words != NULL; words++)
        if ((*words)[0] == '-')
            MB_TRY(check_word(arena, *words, err));
    return 0;
}

/* The script that the request names, or NULL. mb_cgi_find_script rewrites variables such as
 * PATH_INFO, and must not see its own work a second time, so here it gets a copy of them. */
static const char *peek_script(struct mb_arena *arena)
{
    static struct mb_err ignored;
    char **original = environ;
    mb_strings copy = {0};
    for (char **entry = original; entry != NULL && *entry != NULL; entry++)
        MB_PUSH(arena, &copy, *entry);
    MB_PUSH(arena, &copy, NULL);
    environ = (char **)copy.items;
    const char *script;
    int result = mb_cgi_find_script(arena, NULL, &script, &ignored);
    environ = original;
    return result == 0 ? script : NULL;
}

/* If the script is a WebAssembly module, replaces this process with mapbox-bytecode. */
static int hand_over(struct mb_arena *arena, struct mb_err *err)
{
    const char *script = peek_script(arena);
    if (script == NULL || !mb_run_lacks_driver(&(struct mb_command){&script, script, script}))
        return 0;
    return mb_helper_exec(arena, "mapbox-bytecode", "cgi", (const char *const[]){NULL}, err);
}

int mb_cgi_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const struct mb_run_syntax syntax = {"cgi", usage};
    struct mb_run_options options;
    struct mb_request *request = &options.request;
    int result = check_options(arena, words, err);
    if (result == 0)
        result = mb_run_options_read(arena, &syntax, words, &options, err);
    if (result == MB_HELP_PRINTED)
        return 0;
    if (result == 0 && request->argv[0] != NULL)
        result = check_word(arena, request->argv[0], err);
    if (result == 0 && (options.world != NULL || options.simulate))
        result = mb_fail(err, MB_NOWHERE, "a CGI script cannot run in a world");
    if (result == 0)
        result = mb_run_open_outputs(arena, &options, err);
    if (result < 0)
        return mb_cgi_decline(err);
    struct mb_run_spec spec = {0};
    struct mb_result outcome;
    MB_TRY(mb_report_write(&options, &spec, mb_cgi_serve(arena, request, &spec, &outcome, err),
                           &outcome, err));
    mb_run_exit_as(outcome.status);
}

int mb_cgi_answer(struct mb_arena *arena, struct mb_err *err)
{
    const char *const no_words[] = {NULL};
    struct mb_request request = {.argv = no_words};
    struct mb_run_spec spec;
    struct mb_result result;
    if (hand_over(arena, err) < 0)
        return mb_cgi_decline(err);
    MB_TRY(mb_cgi_serve(arena, &request, &spec, &result, err));
    mb_run_exit_as(result.status);
}
