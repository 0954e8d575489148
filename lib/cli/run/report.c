#include "cli/run/report.h"

#include "base/clock.h"
#include "cli/run/losses.h"
#include "core/config/parse/limit.h"
#include "output/json.h"
#include "output/output.h"

#include <errno.h>
#include <sys/wait.h>

int mb_report_open(struct mb_arena *arena, struct mb_run_options *options, struct mb_err *err)
{
    if (options->report_file == NULL)
        return 0;
    MB_PUSH(arena, &options->request.outputs, options->report_file);
    options->request.measured = true;
    return mb_open_output(options->report_file, "the report", &options->report, err);
}

static json_t *seconds(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / MB_SECOND);
}

static json_t *losses_of(const struct mb_result *result)
{
    MB_SCOPED_ARENA(arena);
    json_t *list = json_array();
    for (unsigned i = 0; result->losses != NULL && i < result->losses->count; i++) {
        const struct mb_loss *loss = &result->losses->items[i];
        if (mb_loss_matters(loss, result->status))
            json_array_append_new(list,
                                  json_pack("{s:s, s:o, s:o}", "cause", mb_cause_name(loss->cause),
                                            "path", mb_json_text(loss->path), "rule",
                                            mb_json_text(mb_loss_rule(&arena, loss))));
    }
    return list;
}

int mb_report_write(const struct mb_run_options *options, const struct mb_run_spec *spec,
                    int failure, const struct mb_result *result, struct mb_err *err)
{
    if (options->report == NULL)
        return failure;
    const struct mb_result unstarted = {W_EXITCODE(err->status, 0)};
    if (failure < 0)
        result = &unstarted;
    int status = result->status;
    json_t *report = json_pack(
        "{s:o, s:o, s:s?, s:o, s:o, s:I, s:o, s:o, s:s, s:s?, s:s?, s:o}", "exit_status",
        WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : json_null(), "signal",
        WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : json_null(), "limit",
        result->limited && !result->compiler_out_of_memory ? mb_limit_name(result->limit) : NULL,
        "wall_seconds", seconds(result->wall_ns), "cpu_seconds", seconds(result->cpu_ns),
        "peak_memory_bytes", (json_int_t)result->peak_bytes, "instructions",
        result->counted ? json_integer((json_int_t)result->instructions) : json_null(), "type",
        mb_json_text(spec->selected.type), "engine",
        options->request.engine == MB_ENGINE_TRACE || options->audit ? "trace" : "auto",
        "mechanism", result->mechanism, "walls", result->walls, "losses", losses_of(result));
    if (result->leaks_unchecked)
        json_object_set_new(report, "leaks_unchecked", json_true());
    if (result->compiler_out_of_memory)
        json_object_set_new(report, "compiler_out_of_memory", json_true());
    if (result->started_no_module)
        json_object_set_new(report, "started_no_module", json_true());
    MB_TRY(mb_json_print(report, options->report, err));
    if (fflush(options->report) != 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write the report to %s",
                             options->report_file);
    return failure;
}
