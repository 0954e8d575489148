/* mapbox why */
#include "commands.h"

#include "cli/run/options.h"
#include "inspect/explain/explain.h"
#include "inspect/explain/why.h"

static const char usage[] =
    "usage: mapbox why read|write|exec|stat|connect|accept TARGET [OPTION]... -- PROGRAM "
    "[ARG]...\n\n"
    "Says whether `mapbox run` would allow PROGRAM that (status 0) or deny it\n"
    "(status 1), and which line decides. Runs nothing. TARGET is a path, or\n"
    "[udp:]HOST:PORT to connect or accept. See mapbox-explain(1).\n";

static const struct mb_run_syntax syntax = {"why", usage, "no program to ask about",
                                            MB_OPT_AUDIT | MB_OPT_REPORT | MB_OPTS_OF_WORLDS};

enum act { READ, WRITE, EXEC, STAT, CONNECT, ACCEPT };
static const char *const acts[] = {"read", "write", "exec", "stat", "connect", "accept", NULL};
static const unsigned rights[] = {MB_READ, MB_WRITE, MB_EXEC, MB_STAT};

int why_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    if (mb_asks_for_help(words[0]) || (words[0] != NULL && mb_asks_for_help(words[1]))) {
        mb_run_options_print_help(&syntax);
        return 0;
    }
    if (words[0] == NULL || words[1] == NULL || words[0][0] == '-' || words[1][0] == '-')
        return mb_usage_fail(err, usage, "why needs an act and its target, before any option");
    int act = mb_source_keyword(words[0], acts, "act", MB_NOWHERE, err);
    MB_TRY(act);
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &syntax, words + 2, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;

    struct mb_run_spec spec;
    struct mb_answer answer;
    MB_TRY(mb_run_spec_make(arena, &options.request, &spec, err));
    MB_TRY(mb_explain_obstacle(&spec, err));
    if (act < CONNECT)
        MB_TRY(mb_why_file(&spec, rights[act], words[1], &answer, err));
    else
        MB_TRY(
            mb_why_network(&spec, act == CONNECT ? MB_CONNECT : MB_ACCEPT, words[1], &answer, err));
    mb_answer_print(&answer, acts[act], spec.selected.may_exec, stdout);
    return !answer.allowed;
}
