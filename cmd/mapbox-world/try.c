/* mapbox try */
#include "commands.h"

#include "base/compat.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/run/command.h"
#include "world/enter.h"
#include "world/home.h"
#include "world/startup.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PLAIN_CHANGES_SHOWN = 40 };

static const char usage[] =
    "usage: mapbox try [OPTION]... [--] PROGRAM [ARG]...\n\n"
    "Shows what an installer would do. PROGRAM sees the current directory and the\n"
    "shell's start-up files, and no more of your home. What it writes goes to a world,\n"
    "which you can commit or discard. It needs namespaces. See mapbox-try(1).\n";

static const struct mb_run_syntax syntax = {"try", usage, "no program to try",
                                            MB_OPT_TYPE | MB_OPT_BOX | MB_OPT_PARAM | MB_OPT_USER |
                                                MB_OPT_RECORD | MB_OPT_SIMULATE};

static int check_options(const struct mb_run_options *options, struct mb_err *err)
{
    const struct mb_request *request = &options->request;
    if (request->options.type != NULL || request->options.box != NULL || request->user != NULL ||
        options->record || options->simulate)
        return mb_fail(err, MB_NOWHERE,
                       "try has a box and a world of its own, so it takes no --type, --box, "
                       "--user, --record or --simulate");
    if (request->engine == MB_ENGINE_NOTIFY || request->engine == MB_ENGINE_TRACE)
        return mb_fail(err, MB_NOWHERE, "try needs namespaces, and --engine %s uses none",
                       mb_engine_name(request->engine));
    return 0;
}

static int choose_box(struct mb_arena *arena, const struct mb_dirs *dirs, const char *home,
                      struct mb_cli_options *box, struct mb_err *err)
{
    char cwd[PATH_MAX];
    box->box = mb_path_join(arena, dirs->share, "boxes/try.box");
    const char *const params[] = {"~", "", "", ""};
    for (size_t i = 0; i < MB_COUNT(params); i++)
        MB_PUSH(arena, &box->params, params[i]);
    /* It holds other worlds and rescued files, and stays mounted for mapbox's own use. */
    MB_PUSH(arena, &box->rules,
            mb_arena_format(arena, "path deny stat %s", mb_quote_for_box(arena, dirs->state_home)));
    for (const char *const *name = mb_shell_files; *name != NULL; name++) {
        struct stat status;
        const char *path = mb_path_join(arena, home, *name);
        /* A link may lead out of the home, which the box's own lines would not cover. */
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
            MB_PUSH(arena, &box->rules,
                    mb_arena_format(arena, "path allow read %s", mb_quote_for_box(arena, path)));
    }
    if (getcwd(cwd, sizeof cwd) == NULL || mb_path_beneath(home, cwd) != NULL)
        return 0;
    return mb_shorthand_apply(arena, (struct mb_shorthand){"rw", cwd}, box, err);
}

/* The start-up files, what the options grant, the program, and mapbox's own files. */
static int find_shown(struct mb_arena *arena, const struct mb_request *request, const char *home,
                      mb_strings *shown, struct mb_err *err)
{
    struct mb_run_spec spec;
    MB_TRY(mb_run_spec_locate(arena, request, &spec, err));
    MB_TRY(mb_run_spec_select(&spec, err));
    for (const char *const *name = mb_shell_files; *name != NULL; name++)
        mb_home_show(arena, home, mb_path_join(arena, home, *name), shown);
    const char *const needed[] = {spec.command.found, spec.dirs.share, spec.dirs.mapcap,
                                  mb_path_join(arena, spec.dirs.share, "boxes"),
                                  mb_helpers_directory(arena, &spec.dirs)};
    for (size_t i = 0; i < MB_COUNT(needed); i++)
        if (needed[i] != NULL)
            mb_home_show(arena, home, needed[i], shown);
    const char *cwd = spec.command.cwd != NULL ? spec.command.cwd : "/";
    MB_EACH(line, &spec.selected.box.paths) {
        mb_strings beneath = {0};
        if (!line->allow || !mb_loc_is_option(*line->at))
            continue;
        mb_home_show(arena, home, mb_path_join(arena, cwd, line->name.path),
                     line->name.pattern == NULL ? shown : &beneath);
        if (beneath.count > 0)
            return mb_fail(err, *line->at, "try shows the home's files by name, not by pattern");
    }
    return 0;
}

static void summarise(const struct mb_world *world, const mb_changes *changes)
{
    mb_changes listed = {0};
    size_t count = mb_changes_count(changes), plain = 0;
    MB_EACH(change, changes)
        if (change->kind != MB_UNCHANGED &&
            (change->effect != NULL || change->conflict || plain++ < PLAIN_CHANGES_SHOWN))
            MB_PUSH(world->arena, &listed, *change);
    mb_say(stderr, "the world %s holds %zu change%s; your files are as they were:", world->name,
           count, count == 1 ? "" : "s");
    mb_changes_print(&listed, "  ", stderr);
    if (listed.count < count)
        fprintf(stderr, "  and %zu more\n", count - listed.count);
    const char *name = mb_quote_for_shell(world->arena, world->name);
    mb_say(stderr, "to read them:    mapbox world diff %s --patch", name);
    mb_say(stderr, "to keep them:    mapbox world commit %s", name);
    mb_say(stderr, "to discard them: mapbox world discard %s", name);
}

static int try_in_world(struct mb_arena *arena, struct mb_run_options *options,
                        struct mb_run_spec *spec, struct mb_result *outcome, struct mb_err *err)
{
    static struct mb_err later;
    struct mb_dirs dirs;
    struct mb_world world;
    char home[PATH_MAX];
    mb_strings shown = {0};
    mb_changes changes;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    if (dirs.home == NULL || realpath(dirs.home, home) == NULL || mb_path_is_root(home))
        return mb_fail(err, MB_NOWHERE, "try needs a home: set HOME to a directory other than /");
    MB_TRY(choose_box(arena, &dirs, home, &options->request.options, err));
    MB_TRY(find_shown(arena, &options->request, home, &shown, err));

    const char *name = options->world != NULL
                           ? options->world
                           : mb_arena_format(arena, "try-%08" PRIx32, mb_random_suffix());
    MB_TRY(mb_world_open(arena, dirs.state_home, name, true, &world, err));
    int result = mb_manifest_read(&world, err);
    if (result == 0)
        result = mb_world_gain_caps(true, err);
    if (result == 0)
        result = mb_world_limit_home(&world, home, &shown, err);
    if (result == 0)
        result = mb_world_run(&world, &options->request, spec, outcome, &changes, err);
    bool unchanged = result == 0 && mb_changes_count(&changes) == 0;
    if (unchanged)
        mb_say(stderr, "%s changed nothing", options->request.argv[0]);
    else if (result == 0)
        summarise(&world, &changes);
    if (world.is_new && (result < 0 ? outcome->walls == NULL : unchanged && options->world == NULL))
        (void)mb_world_remove(&world, &later);
    return result;
}

int try_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &syntax, words, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;
    MB_TRY(check_options(&options, err));
    struct mb_run_spec spec = {0};
    struct mb_result outcome = {0};
    MB_TRY(mb_run_open_outputs(arena, &options, err));
    result = try_in_world(arena, &options, &spec, &outcome, err);
    return mb_run_finish(&options, &spec, result, &outcome, err);
}
