/* mapbox cgi */
#include "audit.h"
#include "commands.h"
#include "report.h"

#include "cgi/cgi.h"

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

int cgi_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_request request = {0};
    int result = check_options(arena, words, err);
    if (result == 0)
        result = read_options(arena, words, usage, &request, err);
    if (result == OPTIONS_HELPED)
        return 0;
    if (result == 0 && request.argv[0] != NULL)
        result = check_word(arena, request.argv[0], err);
    if (result == 0 && (request.world != NULL || request.simulate))
        result = mb_fail(err, MB_NOWHERE, "a CGI script cannot run in a world");
    if (result == 0)
        result = start_audit(arena, &request, err);
    if (result == 0)
        result = start_report(arena, &request, err);
    if (result < 0)
        return mb_cgi_decline(err);
    struct mb_run_spec spec = {0};
    struct mb_result outcome;
    MB_TRY(write_report(&request, &spec, mb_cgi_serve(arena, &request, &spec, &outcome, err),
                        &outcome, err));
    mb_run_exit_as(outcome.status);
}
