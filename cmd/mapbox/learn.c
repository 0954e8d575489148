/* mapbox learn */
#include "commands.h"

#include "base/text.h"
#include "inspect/learn/learn.h"

static const char usage[] =
    "usage: mapbox learn [--mapcap FILE] [--rule LINE]... [--] PROGRAM [ARG]...\n\n"
    "Runs PROGRAM with all your files and the network open to it, so you must trust it.\n"
    "Then prints, on stderr, the least MAP-type that covers what it did.\n\n"
    "Options:\n"
    "  -r, --rule LINE    a box line for this run and for the answer, such as 'putenv NAME'\n"
    "      --mapcap FILE  the answer is for this instead of ~/.mapcap (also $MAPBOX_MAPCAP)\n\n"
    "See mapbox-learn(1).\n";

static int read_request(struct mb_arena *arena, const char *const *words,
                        struct mb_request *request, struct mb_err *err)
{
    int result = read_options(arena, words, usage, request, err);
    if (result != 0)
        return result;
    if (request->options.type != NULL || request->options.box != NULL || request->audit) {
        (void)mb_fail(err, MB_NOWHERE, "learn confines nothing, so it takes no %s",
                      request->audit          ? "--audit"
                      : request->options.type ? "--type"
                                              : "--box");
        return mb_hint(err, "to see what a box lacks, use mapbox run --audit");
    }
    return request->argv[0] != NULL ? 0 : fail_usage(err, usage, "no program to learn from");
}

int learn_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    if (asks_for_help(words[0]))
        return print_usage(usage);
    struct mb_request request = {0};
    int result = read_request(arena, words, &request, err);
    if (result != 0)
        return result == OPTIONS_HELPED ? 0 : result;

    struct mb_run_spec spec;
    struct mb_access_log access_log;
    struct mb_learn_result learned;
    mb_strings given = request.options.rules;
    struct mb_result outcome;
    MB_TRY(mb_learn_prepare(arena, &request, &spec, &access_log, err));
    mb_say(stderr,
           "running %s with your files and the network open to it; learn only from a "
           "program that you trust",
           request.argv[0]);
    MB_TRY(mb_run(&spec, stderr, &outcome, err));
    int status = outcome.status;
    MB_TRY(mb_learn(&spec, &access_log, given, &learned, err));
    mb_learn_print_doubts(&spec, &access_log, status, stderr);
    mb_learn_print_result(&spec, &learned, stderr);
    mb_run_exit_as(status);
}
