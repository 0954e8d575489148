/* mapbox explain */
#include "commands.h"

#include "cli/run/audit.h"
#include "cli/run/options.h"
#include "inspect/explain/explain.h"

static const char usage[] =
    "usage: mapbox explain [OPTION]... [--json] [--] PROGRAM [ARG]...\n\n"
    "Shows what `mapbox run` would allow PROGRAM, which lines say so, and which wall\n"
    "enforces what. Runs nothing. See mapbox-explain(1).\n\n"
    "Output:\n"
    "      --json               print the same as JSON\n";

static const struct mb_run_syntax syntax = {"explain", usage, "no program to explain",
                                            MB_OPT_REPORT | MB_OPTS_OF_WORLDS, .has_json = true};

/* A run that has a listener is planned differently, even though none starts here. */
static void ignore_event(void *context, const struct mb_audit_event *event)
{
    (void)context;
    (void)event;
}

int explain_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &syntax, words, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;
    mb_audit_choose_engine(&options);
    if (options.audit)
        options.request.on_audit_event = ignore_event;
    struct mb_run_spec spec;
    MB_TRY(mb_run_spec_make(arena, &options.request, &spec, err));
    struct mb_explanation explanation = mb_explain(&spec);
    if (options.json)
        return mb_explanation_print_json(&explanation, stdout, err);
    mb_explanation_print(&explanation, stdout);
    return 0;
}
