/* Keeping and naming the outputs that the supervisor found in the scratch space. */
#include "core/launch/internal.h"

#include "base/quote.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>

enum { NAMES_SHOWN = 20 };

/* Returns a new directory that only the user can enter, or NULL. */
static const char *make_rescue_dir(const struct mb_run *run)
{
    struct mb_arena *arena = run->spec->arena;
    const char *state = run->spec->dirs.state_home;
    const char *name = mb_rescue_name(arena, mb_run_token(run), 0);
    const char *path = state != NULL ? mb_arena_format(arena, "%s/rescue/%s", state, name) : NULL;
    if (path != NULL && mb_tree_make_directories(AT_FDCWD, path, S_IRWXU) == 0)
        return path;
    const char *const dirs[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < MB_COUNT(dirs); i++) {
        if (dirs[i] == NULL || dirs[i][0] != '/')
            continue;
        path = mb_arena_format(arena, "%s/mapbox-rescue-%s", dirs[i], name);
        if (mkdir(path, S_IRWXU) == 0)
            return path;
    }
    return NULL;
}

/* Each output is an entry of a temporary directory, so none lies on the way to another. */
static int move_in(struct mb_run *run, int directory, const char *path, const char **to)
{
    struct mb_arena *arena = run->spec->arena;
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    if (run->rescued.path == NULL)
        run->rescued.path = make_rescue_dir(run);
    int result = -EACCES;
    if (run->rescued.path != NULL) {
        *to = mb_arena_format(arena, "%s%s", run->rescued.path, path);
        result = mb_tree_make_directories(AT_FDCWD, mb_path_parent(arena, *to), S_IRWXU);
    }
    if (result == 0)
        result = mb_tree_move(directory, mb_path_base(path), AT_FDCWD, *to);
    umask(mask);
    return result;
}

void mb_rescue_take(struct mb_run *run, int directory, const char *path, enum mb_stray stray)
{
    struct mb_arena *arena = run->spec->arena;
    const char *to = NULL, *home = run->spec->dirs.home, *name = mb_path_base(path);
    int result = directory >= 0 ? move_in(run, directory, path, &to) : -EFBIG;
    const char *fate = result == 0
                           ? mb_arena_format(arena, "it is now %s", to)
                           : mb_arena_format(arena, "it could not be kept (%s)", strerror(-result));
    struct mb_loss loss = {MB_LOSS_SCRATCH, MB_READ | MB_WRITE};
    snprintf(loss.path, sizeof loss.path, "%s",
             stray == MB_STRAY_IN_HOME && home != NULL ? mb_path_join(arena, home, name) : path);
    mb_losses_add(&run->outcome->losses, loss.cause, loss.path, loss.rights);
    if (run->rescued.count++ >= NAMES_SHOWN &&
        (result == 0 || run->rescued.lines.count >= 2UL * NAMES_SHOWN))
        return;
    bool may_exec = run->spec->selected.may_exec; /* if so, --rw would grant exec too */
    const char *known = path;
    if (stray != MB_STRAY_PLAIN)
        known = stray == MB_STRAY_IN_HOME ? mb_arena_format(arena, "~/%s", name)
                                          : mb_arena_format(arena, "%s (or ~/%s)", path, name);
    MB_PUSH(arena, &run->rescued.lines,
            mb_arena_format(
                arena,
                "the program left %s in its private scratch space; %s; to write the real "
                "one: %s%s %s",
                known, fate, stray == MB_STRAY_PLAIN ? "" : "spell out its path, and add ",
                may_exec ? "--rule" : "--rw",
                mb_quote_for_shell(arena, may_exec ? mb_loss_rule(arena, &loss) : loss.path)));
}

void mb_rescue_say(const struct mb_run *run, FILE *log)
{
    MB_EACH(line, &run->rescued.lines)
        mb_say(log, "%s", *line);
    if (run->rescued.count > run->rescued.lines.count && run->rescued.path != NULL)
        mb_say(log, "all that was rescued from there is now in %s", run->rescued.path);
}
