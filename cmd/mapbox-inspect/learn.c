/* mapbox learn */
#include "commands.h"

#include "base/text.h"
#include "cli/run/options.h"
#include "inspect/learn/learn.h"

static const char usage[] =
    "usage: mapbox learn [--mapcap FILE] [--rule LINE]... [--] PROGRAM [ARG]...\n\n"
    "Runs PROGRAM with all your files and the network open to it, so you must trust it.\n"
    "Then prints, on stderr, the least MAP-type that covers what it did.\n\n"
    "Options:\n"
    "  -r, --rule LINE    a box line for this run and for the answer, such as 'putenv NAME'\n"
    "      --ro PATH      short for a line; so are --rw, --hide, --net and --env\n"
    "      --mapcap FILE  the answer is for this instead of ~/.mapcap (also $MAPBOX_MAPCAP)\n\n"
    "See mapbox-learn(1).\n";

static const struct mb_run_syntax syntax = {"learn", usage,
                                            .ignored = MB_OPT_LIMIT | MB_OPT_REPORT};

static int check_options(const struct mb_run_options *options, struct mb_err *err)
{
    const struct mb_request *request = &options->request;
    if (request->options.type != NULL || request->options.box != NULL || options->audit) {
        (void)mb_fail(err, MB_NOWHERE, "learn confines nothing, so it takes no %s",
                      options->audit          ? "--audit"
                      : request->options.type ? "--type"
                                              : "--box");
        return mb_hint(err, "to see what a box lacks, use mapbox run --audit");
    }
    if (options->world != NULL || options->simulate) {
        (void)mb_fail(err, MB_NOWHERE, "learn lets the program write real files, so it takes no %s",
                      options->simulate ? "--simulate" : "--world");
        return mb_hint(err, "to keep your files as they are, learn from a copy of them");
    }
    return request->argv[0] != NULL ? 0 : mb_usage_fail(err, usage, "no program to learn from");
}

int learn_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    if (mb_asks_for_help(words[0]))
        return mb_usage_print(usage);
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &syntax, words, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;
    MB_TRY(check_options(&options, err));

    struct mb_run_spec spec;
    struct mb_access_log access_log;
    struct mb_learn_result learned;
    mb_strings given = options.request.options.rules;
    struct mb_result outcome;
    MB_TRY(mb_learn_prepare(arena, &options.request, &spec, &access_log, err));
    mb_say(stderr,
           "running %s with your files and the network open to it; learn only from a "
           "program that you trust",
           options.request.argv[0]);
    MB_TRY(mb_run(&spec, stderr, &outcome, err));
    int status = outcome.status;
    MB_TRY(mb_learn(&spec, &access_log, given, &learned, err));
    mb_learn_print_doubts(&spec, &access_log, status, stderr);
    mb_learn_print_result(&spec, &learned, stderr);
    mb_run_exit_as(status);
}
