/* Private siblings that still hold data when their run is over.
 *
 * Before a run makes a hidden directory, it adds the real directory's path and a NUL to its
 * journal, STATE/pending/TOKEN. A journal that nobody has locked is that of a killed run. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>

enum {
    NAMES_SHOWN = 20,
    PENDING_DIRS_ATTEMPTS = 8,
    DIRECTORIES_INHERITED = 64,
    PENDING_DIRS_BYTES_MAX = 16 << 20
};

struct rescue {
    const struct mb_run *run;
    FILE *log;
    const char *token;
    const char *whose; /* how a message starts */
    const char *from, *to;
    unsigned directories, names;
};

static const char *in_state(const struct mb_run *run, const char *name)
{
    const char *state = run->spec->dirs.state_home;
    return state != NULL ? mb_path_join(run->spec->arena, state, name) : NULL;
}

static int report_entry(void *context, const struct dirent *entry)
{
    struct rescue *rescue = context;
    if (rescue->names++ < NAMES_SHOWN)
        mb_say(rescue->log, "%s %s/%s, which its box does not grant; it is now %s/%s",
               rescue->whose, mb_equal(rescue->from, "/") ? "" : rescue->from, entry->d_name,
               rescue->to, entry->d_name);
    return 0;
}

const char *mb_rescue_name(struct mb_arena *arena, const char *token, unsigned number)
{
    char day[32];
    time_t now = time(NULL);
    (void)strftime(day, sizeof day, "%Y-%m-%d", localtime(&now));
    return mb_arena_format(arena, "%s-%s-%u", day, token, number);
}

/* Moves a hidden directory to where the user can find it, and returns that path. */
static const char *move_out(struct rescue *rescue, int directory, const char *hidden)
{
    struct mb_arena *arena = rescue->run->spec->arena;
    const char *name = mb_rescue_name(arena, rescue->token, ++rescue->directories);
    const char *rescue_dir = in_state(rescue->run, "rescue");
    if (rescue_dir != NULL && mb_tree_make_directories(AT_FDCWD, rescue_dir, S_IRWXU) == 0) {
        const char *to = mb_path_join(arena, rescue_dir, name);
        if (mb_tree_move(directory, hidden, AT_FDCWD, to) == 0)
            return to;
    }
    name = mb_arena_format(arena, "mapbox-rescue-%s", name);
    bool shown = mb_tree_move(directory, hidden, directory, name) == 0;
    return mb_path_join(arena, rescue->from, shown ? name : hidden);
}

static void rescue_from(struct rescue *rescue, const struct mb_layered *layered)
{
    const char *hidden =
        mb_arena_format(rescue->run->spec->arena, "%s%s", MB_STORAGE_PREFIX, rescue->token);
    struct stat status;
    char now[PATH_MAX];
    const char *path = layered->path;
    MB_OWNED_FD directory =
        layered->fd >= 0 ? layered->fd : mb_vfs_open_real(&rescue->run->vfs, path);
    if (directory < 0) {
        mb_say(rescue->log, "cannot reach %s, where a directory %s may hold files that were left",
               path, hidden);
        return;
    }
    if (mb_read_link(AT_FDCWD, mb_fd_name(directory).path, now, sizeof now) == 0)
        path = mb_arena_copy(rescue->run->spec->arena, now);
    mb_tree_prune(directory, hidden);
    if (fstatat(directory, hidden, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode))
        return;
    rescue->from = path;
    rescue->to = move_out(rescue, directory, hidden);
    rescue->names = 0;
    MB_OWNED_FD moved = open(rescue->to, O_PATH | O_CLOEXEC);
    if (mb_dir_list(moved, report_entry, rescue) < 0 || rescue->names > NAMES_SHOWN)
        mb_say(rescue->log, "all that was left in %s is now in %s", path, rescue->to);
}

static size_t existing_prefix(const char *path)
{
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s", path);
    while (access(prefix, F_OK) < 0 && errno == ENOENT)
        mb_path_pop(prefix);
    return strlen(prefix);
}

/* Takes away the journals' directory, and those above it that were made for it, if empty. */
static void tidy_state(const struct mb_run *run, size_t kept)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", in_state(run, "pending"));
    size_t own = strlen(run->spec->dirs.state_home);
    while ((strlen(path) > kept || strlen(path) >= own) && rmdir(path) == 0)
        mb_path_pop(path);
}

/* Other runs take empty directories and journals away, so this may need several tries. */
static void open_pending_dirs(struct mb_run *run)
{
    const char *pending = in_state(run, "pending");
    if (pending == NULL)
        return;
    const char *path = mb_path_join(run->spec->arena, pending, mb_run_token(run));
    run->pending.kept = existing_prefix(pending);
    for (int attempt = 0; attempt < PENDING_DIRS_ATTEMPTS && run->pending.fd < 0; attempt++) {
        (void)mb_tree_make_directories(AT_FDCWD, pending, S_IRWXU);
        struct stat status;
        MB_OWNED_FD fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (fd >= 0 && flock(fd, LOCK_EX) == 0 && fstat(fd, &status) == 0 && status.st_nlink > 0)
            run->pending.fd = mb_fd_give(&fd);
    }
}

struct mb_layered *mb_pending_dirs_add(struct mb_run *run, const char *directory)
{
    struct mb_arena *arena = run->spec->arena;
    size_t count = run->pending.directories.count;
    for (size_t i = count > DIRECTORIES_INHERITED ? count - DIRECTORIES_INHERITED : 0; i < count;
         i++)
        if (mb_equal(run->pending.directories.items[i].path, directory))
            return NULL;
    MB_PUSH(arena, &run->pending.directories,
            (struct mb_layered){mb_arena_copy(arena, directory), -1});
    return &run->pending.directories.items[count];
}

int mb_siblings_begin(struct mb_run *run, const char *directory)
{
    MB_OWNED_FD real = mb_vfs_open_real(&run->vfs, directory);
    MB_TRY(real);
    MB_TRY(mb_checked(faccessat(real, ".", W_OK, AT_EACCESS)));
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    struct mb_layered *layered = mb_pending_dirs_add(run, directory);
    /* A world finds a killed run's siblings by itself. */
    if (run->pending.fd < 0 && !run->vfs.overlaid)
        open_pending_dirs(run);
    /* With nowhere to keep a journal, the rescue at the end still works. */
    ssize_t written =
        layered != NULL ? write(run->pending.fd, directory, strlen(directory) + 1) : 0;
    (void)written;
    int result = mb_checked(mkdirat(real, run->vfs.storage_name, S_IRWXU));
    umask(mask);
    if (layered != NULL && run->pending.directories.count <= DIRECTORIES_INHERITED)
        layered->fd = mb_fd_give(&real);
    return result;
}

bool mb_siblings_end(struct mb_run *run, FILE *log)
{
    struct rescue rescue = {run, log, mb_run_token(run), "the program left"};
    MB_EACH(layered, &run->pending.directories)
        rescue_from(&rescue, layered);
    if (run->pending.fd >= 0) {
        (void)unlink(mb_path_join(run->spec->arena, in_state(run, "pending"), rescue.token));
        mb_fd_drop(&run->pending.fd);
        tidy_state(run, run->pending.kept);
    }
    return rescue.directories > 0;
}

struct earlier {
    const struct mb_run *run;
    FILE *log;
    int pending;
    bool any;
};

static int rescue_pending_dirs(void *context, const struct dirent *entry)
{
    struct earlier *earlier = context;
    struct stat status;
    MB_OWNED_FD fd =
        openat(earlier->pending, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0 ||
        status.st_uid != geteuid() || status.st_nlink == 0 ||
        status.st_size > PENDING_DIRS_BYTES_MAX || strlen(entry->d_name) != MB_TOKEN_LENGTH)
        return 0;
    char *text = mb_heap_alloc((size_t)status.st_size + 1, 1);
    ssize_t size = read(fd, text, (size_t)status.st_size);
    struct rescue rescue = {earlier->run, earlier->log, entry->d_name,
                            "a run that was killed left"};
    for (const char *path = text; path < text + size; path += strlen(path) + 1)
        if (path[0] == '/')
            rescue_from(&rescue, &(struct mb_layered){path, -1});
    free(text);
    earlier->any |= size >= 0 && unlinkat(earlier->pending, entry->d_name, 0) == 0;
    return 0;
}

void mb_rescue_earlier(const struct mb_run *run, FILE *log)
{
    const char *path = in_state(run, "pending");
    MB_OWNED_FD pending = path != NULL ? open(path, O_PATH | O_CLOEXEC) : -1;
    struct earlier earlier = {run, log, pending};
    if (pending >= 0 && mb_dir_list(pending, rescue_pending_dirs, &earlier) == 0 && earlier.any)
        tidy_state(run, SIZE_MAX);
}
