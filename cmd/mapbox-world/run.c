/* mapbox run with --world or --simulate, and mapbox compare */
#include "commands.h"

#include "cli/run/command.h"
#include "world/record.h"

#include <fcntl.h>

static int open_world(struct mb_arena *arena, const struct mb_run_options *options, bool make,
                      struct mb_world *world, struct mb_err *err)
{
    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    MB_TRY(options->simulate
               ? mb_world_make_temporary(arena, dirs.state_home, world, err)
               : mb_world_open(arena, dirs.state_home, options->world, make, world, err));
    return mb_manifest_read(world, err);
}

static int run_in_world(struct mb_arena *arena, struct mb_run_options *options,
                        struct mb_run_spec *spec, struct mb_result *outcome, struct mb_err *err)
{
    static struct mb_err later;
    struct mb_world world;
    mb_changes changes;
    MB_TRY(open_world(arena, options, true, &world, err));
    int result = mb_world_gain_caps(true, err);
    if (result == 0)
        result = (options->record ? mb_world_record : mb_world_run)(&world, &options->request, spec,
                                                                    outcome, &changes, err);
    if (result == 0 && options->simulate) {
        size_t count = mb_changes_count(&changes);
        mb_say(stderr, "simulated %zu change%s%s", count, count == 1 ? "" : "s",
               count > 0 ? ":" : "");
        mb_changes_print(&changes, "  ", stderr);
    }
    if (options->simulate || (result < 0 && world.is_new && outcome->walls == NULL))
        (void)mb_world_remove(&world, &later);
    return result;
}

int run_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &mb_run_syntax, words, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;
    if (options.world == NULL && !options.simulate)
        return mb_run_main(arena, words, err);
    struct mb_run_spec spec = {0};
    struct mb_result outcome = {0};
    MB_TRY(mb_run_open_outputs(arena, &options, err));
    result = run_in_world(arena, &options, &spec, &outcome, err);
    return mb_run_finish(&options, &spec, result, &outcome, err);
}

int compare_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] =
        "usage: mapbox compare --world NAME [OPTION]... [--] PROGRAM [ARG]...\n\n"
        "Runs PROGRAM as the run that `mapbox run --world NAME --record` kept, and says\n"
        "where it differs (status 1). See mapbox-world(1).\n";
    static const struct mb_run_syntax syntax = {"compare", usage, "no program to run"};
    struct mb_world world;
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &syntax, words, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;
    if (options.world == NULL || options.record || options.report_file != NULL)
        return mb_usage_fail(err, usage,
                             "compare needs --world, and takes neither --record nor --report");
    MB_TRY(mb_run_open_outputs(arena, &options, err));
    MB_TRY(open_world(arena, &options, false, &world, err));
    MB_TRY(mb_world_gain_caps(true, err));
    /* mb_run closes this process's standard output, so keep a copy for the verdict. */
    FILE *out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (out == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write to standard output");
    result = mb_world_compare(&world, &options.request, out, err);
    (void)fclose(out);
    return result;
}
