#include "cli/run/command.h"

#include "cli/run/audit.h"
#include "cli/run/outside.h"
#include "cli/run/report.h"
#include "cli/run/variables.h"

#include <sys/wait.h>

int mb_run_open_outputs(struct mb_arena *arena, struct mb_run_options *options, struct mb_err *err)
{
    MB_TRY(mb_audit_start(arena, options, err));
    return mb_report_open(arena, options, err);
}

int mb_run_finish(const struct mb_run_options *options, const struct mb_run_spec *spec, int failure,
                  struct mb_result *result, struct mb_err *err)
{
    if (failure == 0 && options->audit && options->audit_file == NULL)
        mb_variables_list_dropped(spec);
    if (failure == 0 && spec->selected.type != NULL &&
        (mb_variables_warn_used(spec) ||
         (!result->losses->fails && mb_outside_warn_matched(spec))) &&
        result->status == 0)
        result->status = W_EXITCODE(MB_EXIT_LEFT_FILES, 0);
    MB_TRY(mb_report_write(options, spec, failure, result, err));
    if (result->limited)
        mb_limit_say(stderr, spec, result);
    mb_audit_suggest(options, result->status);
    mb_run_exit_as(result->status);
}

int mb_run_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_run_options options;
    int failure = mb_run_options_read(arena, &mb_run_syntax, words, &options, err);
    if (failure != 0)
        return failure == MB_HELP_PRINTED ? 0 : failure;

    /* Another program starts again from the words. So hand over before opening a box, a mapcap or
     * a report: each may be a pipe, which can be used only once. */
    struct mb_run_spec spec = {0};
    struct mb_result result = {0};
    if (options.world != NULL || options.simulate)
        failure = mb_helper_exec(arena, "mapbox-world", "run", words, err);
    else if ((failure = mb_run_spec_locate(arena, &options.request, &spec, err)) == 0 &&
             mb_run_lacks_driver(&spec.command))
        failure = mb_helper_exec(arena, "mapbox-bytecode", "run", words, err);

    MB_TRY(mb_run_open_outputs(arena, &options, err));
    if (failure == 0)
        failure = mb_run_spec_complete(&spec, err);
    /* Only the label says that it is a workspace, so this hand-over cannot come sooner. */
    if (failure == -MB_NEEDS_WORKSPACE)
        failure = mb_helper_exec(arena, "mapbox-dev", "run", words, err);
    if (failure == 0)
        failure = mb_run(&spec, stderr, &result, err);
    return mb_run_finish(&options, &spec, failure, &result, err);
}
