/* Making a world's changes real.
 *
 * A commit can be killed at any point and run again. Each step makes one real name the same as the
 * world's with one atomic call, and the world keeps everything until all are done; so a second
 * commit finds just what remains. */
#include "world/changes.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "world/place.h"
#include "world/startup.h"

#include <fcntl.h>
#include <inttypes.h>

enum { CONFLICTS_SHOWN = 20, PROGRESS_NS = MB_SECOND };

struct commit {
    struct mb_world *world;
    mb_changes chosen;
    mb_changes unnamed; /* left out because they were not named; see startup.h */
    FILE *log;
    struct mb_placing placing;
    size_t done;
    uint64_t bytes;
    int64_t told_at;
};

void mb_world_clear_stages(const struct mb_world *world, const mb_changes *changes)
{
    MB_EACH(change, changes) {
        if (!world->committing || !S_ISDIR(change->real.st_mode))
            continue;
        MB_OWNED_FD directory = mb_open_path_under(world->real, change->path);
        (void)unlinkat(directory, mb_place_stage_name(world), 0);
    }
}

static bool is_replaced(const struct mb_change *change)
{
    return change->own.st_mode != 0 && change->real.st_mode != 0 &&
           S_ISDIR(change->own.st_mode) != S_ISDIR(change->real.st_mode);
}

/* A path also brings the new directories on the way to it. */
static bool is_chosen(const struct mb_change *change, const char *path)
{
    return mb_path_beneath(change->path, path) != NULL ||
           (S_ISDIR(change->own.st_mode) && !change->same_content &&
            mb_path_beneath(path, change->path) != NULL);
}

static int choose(struct commit *commit, const mb_changes *changes, const mb_strings *paths,
                  struct mb_err *err)
{
    MB_EACH(path, paths) {
        struct stat status;
        bool known = lstat(*path, &status) == 0 || commit->world->committing;
        MB_EACH(change, changes)
            known = known || mb_path_beneath(change->path, *path) != NULL;
        if (!known)
            return mb_fail(err, MB_NOWHERE, "neither the world %s nor the real files have %s",
                           commit->world->name, *path);
    }
    MB_EACH(change, changes) {
        bool chosen = paths->count == 0, named = false;
        MB_EACH(path, paths) {
            chosen = chosen || is_chosen(change, *path);
            named = named || mb_path_beneath(*path, change->path) != NULL;
        }
        if (chosen && !named && !change->conflict && mb_change_needs_naming(commit->world, change))
            MB_PUSH(commit->world->arena, &commit->unnamed, *change);
        else if (chosen)
            MB_PUSH(commit->world->arena, &commit->chosen, *change);
    }
    return 0;
}

/* A root's copy in the world belongs to the user even if the real directory does not, so a run may
 * have made changes there that the user has no right to commit. */
static int check_permission(const struct mb_world *world, const struct mb_change *change)
{
    struct stat status;
    MB_OWNED_FD parent = mb_place_open_parent(world, change->path);
    if (parent < 0 || fstat(parent, &status) < 0 || !S_ISDIR(status.st_mode))
        return 0; /* it is yet to be made */
    bool anothers = change->real.st_mode != 0 && geteuid() != 0 && change->real.st_uid != geteuid();
    if (change->same_content || (status.st_mode & S_ISVTX && status.st_uid != geteuid()))
        MB_TRY(anothers ? -EPERM : 0);
    return change->same_content ? 0 : mb_checked(faccessat(parent, ".", W_OK | X_OK, AT_EACCESS));
}

static int check(const struct commit *commit, struct mb_err *err)
{
    size_t conflicts = 0;
    MB_EACH(change, &commit->chosen) {
        if (change->conflict && conflicts++ < CONFLICTS_SHOWN)
            mb_say(commit->log,
                   change->unseen ? "%s would replace a file that the program could not see"
                                  : "%s has changed since the world copied it",
                   change->path);
        int result = change->too_deep               ? -ENAMETOOLONG
                     : change->kind != MB_UNCHANGED ? check_permission(commit->world, change)
                                                    : 0;
        if (result < 0)
            return mb_fail_errno(err, MB_NOWHERE, -result,
                                 "nothing was committed: cannot change %.800s", change->path);
    }
    if (conflicts == 0)
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "nothing was committed, because of %zu conflict%s", conflicts,
                  conflicts == 1 ? "" : "s");
    return mb_hint(
        err, "name the other paths to commit just those; the world's own files are in %s/upper",
        commit->world->path);
}

/* Writing the real file in place would change names that the world shows as unchanged. */
static int check_links(const struct commit *commit, const mb_strings *paths, struct mb_err *err)
{
    const struct mb_world *world = commit->world;
    size_t refused = 0;
    MB_EACH(change, &commit->chosen) {
        bool named = false;
        MB_EACH(path, paths)
            named = named || mb_equal(*path, change->path);
        if (change->splits && !named && refused++ < CONFLICTS_SHOWN)
            mb_say(commit->log, "%s has other hard links, which the world did not write",
                   change->path);
    }
    /* A context has no way to name a path. */
    if (refused == 0 || world->temporary)
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "nothing was committed, because that would split hard links");
    return mb_hint(
        err, "to leave the other links with the old data, first commit each such file by its path");
}

static void advance(void *context, uint64_t bytes)
{
    struct commit *commit = context;
    commit->bytes += bytes;
    if (mb_now() - commit->told_at < PROGRESS_NS)
        return;
    commit->told_at = mb_now();
    mb_say(commit->log, "committing: %zu of %zu changes, %" PRIu64 " MiB", commit->done,
           mb_changes_count(&commit->chosen), commit->bytes >> 20);
}

static int remove_real(const struct commit *commit, const struct mb_change *change)
{
    MB_OWNED_FD parent = mb_place_open_parent(commit->world, change->path);
    MB_TRY(parent);
    return mb_checked(unlinkat(parent, mb_path_base(change->path),
                               S_ISDIR(change->real.st_mode) ? AT_REMOVEDIR : 0));
}

static int set_metadata(const struct commit *commit, const struct mb_change *change)
{
    struct stat status;
    MB_OWNED_FD own = mb_world_open_upper(commit->world, change->path);
    MB_OWNED_FD real = mb_open_path_under(commit->world->real, change->path);
    MB_TRY(own);
    MB_TRY(real);
    MB_TRY(mb_checked(fstat(real, &status)));
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;
    if (change->new_attributes)
        MB_TRY(mb_world_copy_attributes(own, real));
    return change->same_content
               ? mb_checked(chmod(mb_fd_name(real).path, change->own.st_mode & ALLPERMS))
               : mb_world_copy_metadata(own, real, false);
}

static int place(struct commit *commit, const struct mb_change *change)
{
    bool directory = S_ISDIR(change->own.st_mode);
    if (change->kind == MB_UNCHANGED && !change->unseen && S_ISREG(change->own.st_mode) &&
        mb_nanoseconds(change->own.st_mtim) != mb_nanoseconds(change->real.st_mtim)) {
        MB_OWNED_FD real = mb_open_path_under(commit->world->real, change->path);
        (void)utimensat(AT_FDCWD, mb_fd_name(real).path,
                        (struct timespec[]){change->own.st_atim, change->own.st_mtim}, 0);
    }
    if (change->kind == MB_UNCHANGED || change->kind == MB_REMOVED ||
        (directory && change->same_content))
        return 0;
    MB_OWNED_FD parent = mb_place_open_parent(commit->world, change->path);
    MB_TRY(parent);
    if (!directory)
        return mb_place_file(&commit->placing, change, parent);
    return mb_checked(mkdirat(parent, mb_path_base(change->path), S_IRWXU));
}

/* The index just past all that lies beneath a change. */
static size_t end_of(const mb_changes *changes, size_t index)
{
    size_t end = index + 1;
    while (end < changes->count &&
           mb_path_beneath(changes->items[end].path, changes->items[index].path) != NULL)
        end++;
    return end;
}

static int make_way(const struct commit *commit, size_t index)
{
    const mb_changes *chosen = &commit->chosen;
    for (size_t i = end_of(chosen, index); i-- > index;) {
        struct mb_change *change = &chosen->items[i];
        if (change->real.st_mode != 0)
            MB_TRY(remove_real(commit, change));
        change->real.st_mode = 0;
    }
    return 0;
}

static int finish(const struct commit *commit, const struct mb_change *change)
{
    if (change->kind == MB_REMOVED)
        return change->real.st_mode != 0 ? remove_real(commit, change) : 0;
    return change->kind != MB_UNCHANGED && S_ISDIR(change->own.st_mode)
               ? set_metadata(commit, change)
               : 0;
}

static int fail_at(const struct commit *commit, const struct mb_change *change, int result,
                   struct mb_err *err)
{
    (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot commit %s", change->path);
    if (commit->world->temporary)
        return -err->cause;
    return mb_hint(err, "the world %s still has every change; mend the cause and commit again",
                   commit->world->name);
}

/* New files are placed and synced before old ones are removed, so that a crash cannot leave a
 * renamed file with neither name. */
static int apply(struct commit *commit, struct mb_err *err)
{
    const mb_changes *chosen = &commit->chosen;
    for (size_t i = 0; i < chosen->count; i++) {
        const struct mb_change *change = &chosen->items[i];
        int result = is_replaced(change) ? make_way(commit, i) : 0;
        if (result < 0 || (result = place(commit, change)) < 0)
            return fail_at(commit, change, result, err);
        commit->done += change->kind == MB_ADDED || change->kind == MB_MODIFIED;
        advance(commit, 0);
    }
    MB_EACH(root, &commit->world->roots) {
        MB_OWNED_FD path_fd =
            commit->done > 0 ? mb_open_path_under(commit->world->real, *root) : -1;
        MB_OWNED_FD fd = path_fd >= 0 ? mb_fd_reopen(path_fd, O_RDONLY | O_DIRECTORY) : -1;
        if (fd >= 0 && syncfs(fd) < 0)
            return fail_at(commit, &(struct mb_change){*root}, mb_checked(-1), err);
    }
    for (size_t i = chosen->count; i-- > 0;) {
        int result = finish(commit, &chosen->items[i]);
        if (result < 0)
            return fail_at(commit, &chosen->items[i], result, err);
        commit->done += chosen->items[i].kind == MB_REMOVED;
        advance(commit, 0);
    }
    return 0;
}

static void say_unnamed(const struct commit *commit)
{
    struct mb_arena *arena = commit->world->arena;
    MB_EACH(change, &commit->unnamed)
        if (change->effect != NULL)
            mb_say(commit->log,
                   "left out a new file that %s; to keep it: mapbox world commit %s %s",
                   change->effect, mb_quote_for_shell(arena, commit->world->name),
                   mb_quote_for_shell(arena, change->path));
}

int mb_world_commit(struct mb_world *world, const mb_strings *paths, FILE *log, struct mb_err *err)
{
    struct commit commit = {world, .log = log, .told_at = mb_now()};
    mb_changes changes;
    MB_TRY(mb_changes_scan(world, &changes, err));
    mb_links_find_sources(world->arena, &changes);
    MB_TRY(choose(&commit, &changes, paths, err));
    MB_TRY(check(&commit, err));
    MB_TRY(check_links(&commit, paths, err));
    mb_world_clear_stages(world, &changes);
    bool interrupted = world->committing;
    world->committing = true;
    MB_TRY(mb_manifest_write(world, world->directory, err));
    mb_place_begin(&commit.placing, world, &changes,
                   (struct mb_copy_options){.progress = advance, .context = &commit});
    int result = apply(&commit, err);
    mb_place_end(&commit.placing);
    MB_TRY(result);
    say_unnamed(&commit);
    if (paths->count == 0 && commit.unnamed.count == 0)
        return mb_world_empty(world, err);
    world->committing = interrupted;
    MB_TRY(mb_changes_scan(world, &changes, err));
    return mb_manifest_write(world, world->directory, err);
}
