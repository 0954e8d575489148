/* mapbox world */
#include "commands.h"

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/args/option.h"
#include "world/changes.h"

#include <stdlib.h>

static const char usage[] =
    "usage: mapbox world list|diff|commit|discard [NAME]\n\n"
    "A world holds what `mapbox run --world NAME` wrote. See mapbox-world(1).\n\n"
    "  list                     the name of each world\n"
    "  diff NAME                what it changed\n"
    "  commit NAME [PATH]...    make its changes real, or those beneath each PATH\n"
    "  discard NAME             throw it away\n\n"
    "Options of diff:\n"
    "      --patch              show the changed lines\n"
    "      --json               print the changes as JSON\n";

struct arguments {
    const char *action, *form; /* `form` is --patch, --json or NULL */
    mb_strings operands;
};

static int read_arguments(struct mb_arena *arena, const char *const *words, struct arguments *args,
                          struct mb_err *err)
{
    static const struct mb_option table[] = {{'p', 0, "patch"}, {'j', 0, "json"}, {0}};
    if ((args->action = *words++) == NULL)
        return mb_usage_fail(err, usage, "what is to be done with a world?");
    /* Options may follow operands, as in `diff NAME --patch`. */
    for (struct mb_option_reader reader = {table, words}; reader.words[0] != NULL;) {
        int key = mb_option_next(&reader);
        if (key > 0 && mb_equal(args->action, "diff") && args->form == NULL)
            args->form = reader.word;
        else if (key != MB_OPTION_END)
            return mb_usage_fail(err, usage,
                                 mb_arena_format(arena, "%s has no use here", reader.word));
        else if (reader.words[0] != NULL)
            MB_PUSH(arena, &args->operands, *reader.words++);
    }
    size_t least = mb_equal(args->action, "list") ? 0 : 1;
    bool is_commit = mb_equal(args->action, "commit");
    if (least > 0 && !is_commit && !mb_equal(args->action, "diff") &&
        !mb_equal(args->action, "discard"))
        return mb_usage_fail(
            err, usage, mb_arena_format(arena, "there is no command \"world %s\"", args->action));
    if (args->operands.count < least)
        return mb_usage_fail(err, usage, "which world?");
    if (args->operands.count > least && !is_commit)
        return mb_usage_fail(
            err, usage,
            mb_arena_format(arena, "%s is one word too many", args->operands.items[least]));
    return 0;
}

/* Links are followed as far as the real directories go, but never the last name. */
static const char *resolved(struct mb_arena *arena, const char *cwd, const char *name)
{
    char path[PATH_MAX] = "/", real[PATH_MAX];
    const char *rest = mb_path_join(arena, cwd, name);
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        if (realpath(path, real) != NULL)
            memcpy(path, real, strlen(real) + 1);
        if (mb_part_is(part, ".."))
            mb_path_pop(path);
        else if (!mb_part_is(part, ".") && !mb_path_push(path, part))
            return name;
    }
    return mb_arena_copy(arena, path);
}

static int commit(struct mb_world *world, const struct arguments *args, const char *cwd,
                  struct mb_err *err)
{
    mb_strings paths = {0};
    for (size_t i = 1; i < args->operands.count; i++) {
        const char *name = args->operands.items[i];
        if (name[0] == '\0' || (name[0] != '/' && cwd == NULL))
            return mb_fail(err, MB_NOWHERE, "cannot find \"%s\"", name);
        MB_PUSH(world->arena, &paths, resolved(world->arena, cwd, name));
    }
    return mb_world_commit(world, &paths, stderr, err);
}

static int diff(struct mb_world *world, const char *form, const char *cwd, struct mb_err *err)
{
    mb_changes changes;
    bool after_kill = world->since != 0;
    MB_TRY(mb_changes_scan(world, &changes, err));
    if (after_kill)
        MB_TRY(mb_manifest_write(world, world->directory, err));
    if (form == NULL)
        mb_changes_print(&changes, "", stdout);
    else if (mb_equal(form, "--json"))
        return mb_changes_print_json(world, &changes, stdout, err);
    return form != NULL ? mb_changes_print_patch(world, &changes, cwd, err) : 0;
}

/* A world that is damaged can still be thrown away. */
static int discard(struct mb_world *world, struct mb_err *err)
{
    mb_changes changes;
    if (mb_manifest_read(world, err) == 0 && world->committing &&
        mb_changes_list(world, &changes, &(mb_strings){0}, err) == 0)
        mb_world_clear_stages(world, &changes);
    return mb_world_remove(world, err);
}

int world_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct arguments args = {0};
    struct mb_dirs dirs;
    struct mb_world world;
    char here[PATH_MAX];
    if (mb_asks_for_help(words[0]) || (words[0] != NULL && mb_asks_for_help(words[1])))
        return mb_usage_print(usage);
    MB_TRY(read_arguments(arena, words, &args, err));
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    if (args.operands.count == 0) {
        mb_strings names = mb_world_names(arena, dirs.state_home);
        MB_EACH(name, &names) {
            mb_text_put_escaped(stdout, *name, strlen(*name));
            putchar('\n');
        }
        return 0;
    }
    MB_TRY(mb_world_open(arena, dirs.state_home, args.operands.items[0], false, &world, err));
    MB_TRY(mb_world_gain_caps(false, err));
    if (mb_equal(args.action, "discard"))
        return discard(&world, err);
    MB_TRY(mb_manifest_read(&world, err));
    const char *cwd = getcwd(here, sizeof here);
    return mb_equal(args.action, "diff") ? diff(&world, args.form, cwd, err)
                                         : commit(&world, &args, cwd, err);
}
