/* mapbox run and mapbox compare */
#include "audit.h"
#include "commands.h"
#include "report.h"
#include "variables.h"

#include "world/record.h"

#include <fcntl.h>
#include <sys/wait.h>

static int read_command(struct mb_arena *arena, const char *const *words, const char *usage,
                        struct mb_request *request, struct mb_err *err)
{
    int result = read_options(arena, words, usage, request, err);
    if (result == 0 && request->argv[0] == NULL)
        return fail_usage(err, usage, "no program to run");
    return result;
}

static int open_world(struct mb_arena *arena, const struct mb_request *request, bool make,
                      struct mb_world *world, struct mb_err *err)
{
    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    MB_TRY(request->simulate
               ? mb_world_make_temporary(arena, dirs.state_home, world, err)
               : mb_world_open(arena, dirs.state_home, request->world, make, world, err));
    return mb_ledger_read(world, err);
}

static int run_in_world(struct mb_arena *arena, struct mb_request *request,
                        struct mb_run_spec *spec, struct mb_result *outcome, struct mb_err *err)
{
    static struct mb_err later;
    struct mb_world world;
    mb_changes changes;
    MB_TRY(open_world(arena, request, true, &world, err));
    int result = mb_world_gain_caps(true, err);
    if (result == 0)
        result = (request->record ? mb_record : mb_run_in_world)(&world, request, spec, outcome,
                                                                 &changes, err);
    if (result == 0 && request->simulate) {
        size_t count = mb_count_changes(&changes);
        mb_say(stderr, "simulated %zu change%s%s", count, count == 1 ? "" : "s",
               count > 0 ? ":" : "");
        mb_print_changes(&changes, "  ", stderr);
    }
    if (request->simulate || (result < 0 && world.is_new && outcome->walls == NULL))
        (void)mb_world_remove(&world, &later);
    return result;
}

int run_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] =
        "usage: mapbox run [OPTION]... [--] PROGRAM [ARG]...\n\n"
        "Runs PROGRAM with the rights that its MAP-type calls for, and no others.\n";
    struct mb_request request = {0};
    int result = read_command(arena, words, usage, &request, err);
    if (result != 0)
        return result == OPTIONS_HELPED ? 0 : result;
    struct mb_run_spec spec = {0};
    struct mb_result outcome = {0};
    MB_TRY(start_audit(arena, &request, err));
    MB_TRY(start_report(arena, &request, err));
    if (request.world != NULL || request.simulate)
        result = run_in_world(arena, &request, &spec, &outcome, err);
    else if ((result = mb_run_spec_make(arena, &request, &spec, err)) == 0)
        result = mb_run(&spec, stderr, &outcome, err);
    if (result == 0 && request.audit && request.audit_file == NULL)
        audit_variables(&spec);
    if (result == 0 && spec.selected.type != NULL && report_used_variables(&spec) &&
        outcome.status == 0)
        outcome.status = W_EXITCODE(MB_EXIT_LEFT_FILES, 0);
    MB_TRY(write_report(&request, &spec, result, &outcome, err));
    if (outcome.limited)
        mb_limit_say(stderr, &spec, &outcome);
    point_to_audit(&request, outcome.status);
    mb_run_exit_as(outcome.status);
}

int compare_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] =
        "usage: mapbox compare --world NAME [OPTION]... [--] PROGRAM [ARG]...\n\n"
        "Runs PROGRAM as the run that `mapbox run --world NAME --record` kept, and says\n"
        "where it differs (status 1). See mapbox-world(1).\n";
    struct mb_request request = {0};
    struct mb_world world;
    int result = read_command(arena, words, usage, &request, err);
    if (result != 0)
        return result == OPTIONS_HELPED ? 0 : result;
    if (request.world == NULL || request.record || request.report_file != NULL)
        return fail_usage(err, usage,
                          "compare needs --world, and takes neither --record nor --report");
    MB_TRY(start_audit(arena, &request, err));
    MB_TRY(open_world(arena, &request, false, &world, err));
    MB_TRY(mb_world_gain_caps(true, err));
    /* A run lets go of standard output. */
    FILE *out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (out == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write to standard output");
    result = mb_compare(&world, &request, out, err);
    (void)fclose(out);
    return result;
}
