/* Outputs that a program left in its scratch space, which is about to be removed.
 *
 * The supervisor picks them out once the whole tree has ended, so nothing changes under it. It
 * follows no link, and hands each to the launcher by its directory's descriptor: a view's tmpfs has
 * no name outside. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "core/monitor/mention.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { RESPONSE_BYTES_MAX = 1 << 16 };
enum { ENTRIES_MAX = 1000000, OUTPUTS_MAX = 10000, DEPTH_MAX = 64, HOLE_BYTES_MAX = 1 << 30 };

struct search {
    struct mb_run *run;
    const char *root; /* /tmp or another temporary directory */
    int directory;
    bool is_home, lacks_original;
    mb_strings indirect;   /* as an argv: what else told the program where to write */
    long entries, outputs; /* how many more may be looked at, and rescued */
    int64_t holes;         /* how many more bytes copies may take, beyond what the files do */
};

struct measure {
    struct search *search;
    int directory, depth;
    int64_t *holes;
    bool *has_data;
};

static int measure_name(const struct measure *measure, const char *name);

static int measure_entry(void *context, const struct dirent *entry)
{
    return measure_name(context, entry->d_name);
}

/* A copy splits hard links, and fills holes on a file system that has none, so a small tree could
 * fill the user's disk. This adds up how much larger the copy could be. */
static int measure_name(const struct measure *measure, const char *name)
{
    struct stat status;
    MB_OWNED_FD fd = mb_open_path(measure->directory, name);
    if (--measure->search->entries < 0 || measure->depth > DEPTH_MAX)
        return -E2BIG;
    if (fd < 0 || fstat(fd, &status) < 0)
        return 0;
    if (!S_ISDIR(status.st_mode)) {
        int64_t holes = status.st_size - status.st_blocks * S_BLKSIZE / (int64_t)status.st_nlink;
        *measure->has_data |= status.st_size > 0;
        *measure->holes += holes < 0 ? 0 : holes > HOLE_BYTES_MAX ? HOLE_BYTES_MAX + 1 : holes;
        return 0;
    }
    struct measure deeper = *measure;
    deeper.directory = fd;
    deeper.depth++;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        (void)chmod(mb_fd_name(fd).path, (status.st_mode & ACCESSPERMS) | S_IRWXU);
    return mb_dir_list(fd, measure_entry, &deeper);
}

static bool is_named_in_home(const struct search *search, const char *name)
{
    const char *const *argv = search->run->spec->command.argv;
    return search->is_home &&
           (mb_mentions_entry(argv, "~", name) || mb_mentions_entry(argv, "$HOME", name));
}

/* The start of the file that an argument @FILE names, if the program could read it too. */
static const char *response_file(const struct mb_run *run, const char *name)
{
    const struct mb_run_spec *spec = run->spec;
    char real[PATH_MAX];
    struct stat status;
    if (spec->command.cwd == NULL ||
        realpath(mb_path_join(spec->arena, spec->command.cwd, name), real) == NULL ||
        !(mb_decide(spec->grant.policy, real).rights & MB_READ) || stat(real, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return "";
    char *text = mb_arena_alloc(spec->arena, RESPONSE_BYTES_MAX, 1);
    return mb_read_start(AT_FDCWD, real, text, RESPONSE_BYTES_MAX) < 0 ? "" : text;
}

/* The variables that a usage passes on, the response files, and a makefile's copies. */
static mb_strings indirect_arguments(const struct mb_run *run)
{
    const struct mb_run_spec *spec = run->spec;
    const struct mb_box *box = &spec->selected.box;
    mb_strings words = {0};
    MB_PUSH(spec->arena, &words, spec->command.argv[0]);
    if (box->traits.declared) {
        MB_EACH(line, &box->environment) {
            const char *value = line->value == NULL ? getenv(line->name) : NULL;
            /* With a blank after it, a bare /tmp does not stand for all that is in it. */
            if (value != NULL)
                MB_PUSH(spec->arena, &words, mb_arena_format(spec->arena, "%s ", value));
        }
        for (const char *const *word = spec->command.argv + 1; *word != NULL; word++)
            if (**word == '@')
                MB_PUSH(spec->arena, &words, response_file(run, *word + 1));
        const char *copies = spec->find_copies != NULL ? spec->find_copies(spec) : NULL;
        if (copies != NULL)
            MB_PUSH(spec->arena, &words, copies);
    }
    MB_PUSH(spec->arena, &words, NULL);
    return words;
}

/* A file that an inline script both writes and reads is that script's own temporary. */
static bool is_named(struct search *search, const char *path)
{
    const struct mb_command *command = &search->run->spec->command;
    const char *name = mb_path_base(path);
    if (mb_mentions_as_input(command->argv, path))
        return false;
    if (search->indirect.count == 0)
        search->indirect = indirect_arguments(search->run);
    return mb_mentions_entry(command->argv, search->root, name) ||
           mb_mentions_entry(search->indirect.items, search->root, name) ||
           (command->cwd != NULL && mb_equal(command->cwd, search->root) &&
            mb_mentions(command->argv, name));
}

static bool was_moved(const struct mb_run *run, const char *path)
{
    MB_EACH(moved, &run->moved.paths) {
        MB_OWNED_FD fd = mb_path_beneath(*moved, path) != NULL
                             ? mb_open_path_under(run->vfs.scratch, *moved)
                             : -1;
        if (fd >= 0)
            return true;
    }
    return run->moved.more;
}

static bool matches_any(const char *const *patterns, const char *name)
{
    while (*patterns != NULL && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

static bool is_cache(const struct mb_vnode *vnode)
{
    static const char *const caches[] = {".*", "hsperfdata_*", "*-compile-cache*", NULL};
    return S_ISDIR(vnode->status.st_mode) && matches_any(caches, mb_path_base(vnode->path));
}

/* Was it meant for a directory of the real /tmp? */
static bool has_real_twin(const struct mb_run *run, const struct mb_vnode *vnode)
{
    if (!S_ISDIR(vnode->status.st_mode))
        return false;
    struct stat status;
    MB_OWNED_FD real = mb_vfs_open_real(&run->vfs, vnode->path);
    return real >= 0 && fstat(real, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool was_saved(const struct mb_run *run, const struct mb_vnode *vnode)
{
    static const char *const own[] = {".*.sw?",   ".sw?", "*.sw[a-p]", ".viminf*", ".*hist*",
                                      ".lesshst", ".#*",  ".*_state",  "*~",       NULL};
    return mb_runs_editor(run) && S_ISREG(vnode->status.st_mode) &&
           !matches_any(own, mb_path_base(vnode->path));
}

static int consider(void *context, const struct dirent *entry)
{
    struct search *search = context;
    struct mb_run *run = search->run;
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "%s/%s", search->root, entry->d_name);
    if (--search->entries < 0)
        return -E2BIG;
    /* A real file's mount point is no private file. */
    if (mb_vfs_lookup(&run->vfs, &vnode) < 0 || vnode.private_dir == NULL ||
        vnode.private_dir->marks & MB_PRIVATE_TEMPS ||
        mb_vfs_kind_of(vnode.status.st_mode) == MB_SPECIAL)
        return 0;
    bool in_home = is_named_in_home(search, entry->d_name);
    bool meant = in_home || run->spec->keeps_scratch || is_named(search, vnode.path) ||
                 was_moved(run, vnode.path);
    bool saved = !meant && was_saved(run, &vnode);
    if (!meant && !saved &&
        (is_cache(&vnode) || !(search->lacks_original || has_real_twin(run, &vnode))))
        return 0;

    int64_t holes = 0;
    bool has_data = false;
    int result = measure_name(&(struct measure){search, search->directory, 0, &holes, &has_data},
                              entry->d_name);
    if (result == 0 && !meant && !has_data)
        return 0;
    enum mb_stray stray = MB_STRAY_PLAIN;
    if (search->is_home && (in_home || saved || mb_equal(search->root, MB_OWN_SCRATCH)))
        stray =
            saved && !mb_equal(search->root, MB_OWN_SCRATCH) ? MB_STRAY_EITHER : MB_STRAY_IN_HOME;
    bool fits = result == 0 && holes <= search->holes;
    search->holes -= fits ? holes : 0;
    (void)mb_ask_for_rescue(run, fits ? search->directory : -1, vnode.path, stray);
    return --search->outputs < 0 ? -E2BIG : 0;
}

static bool is_home(const struct mb_run *run, const char *root)
{
    MB_EACH(entry, &run->spec->grant.environment)
        if (*entry != NULL && mb_starts_with(*entry, "HOME="))
            return mb_equal(*entry + strlen("HOME="), root);
    return false;
}

void mb_scratch_hand_over(struct mb_run *run)
{
    static const char *const roots[] = {"/tmp", "/var/tmp", "/dev/shm", MB_OWN_SCRATCH};
    struct search search = {run, .entries = ENTRIES_MAX, .outputs = OUTPUTS_MAX,
                            .holes = HOLE_BYTES_MAX};
    MB_EACH(path, &run->spec->originals)
        search.lacks_original =
            search.lacks_original || (access(*path, F_OK) < 0 && errno == ENOENT);
    for (size_t i = 0; i < MB_COUNT(roots) && run->vfs.scratch >= 0; i++) {
        MB_OWNED_FD directory = mb_open_path_under(run->vfs.scratch, roots[i]);
        search.root = roots[i];
        search.directory = directory;
        search.is_home = is_home(run, roots[i]);
        if (directory >= 0 && mb_dir_list(directory, consider, &search) == -E2BIG)
            (void)mb_ask_for_rescue(run, -1, roots[i], MB_STRAY_PLAIN);
    }
}
