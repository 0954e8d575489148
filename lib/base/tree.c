#include "base/tree.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>

enum { DEPTH_MAX = 64, PASSES_MAX = 1 << 20 };

struct walk {
    int top; /* when removing: the directory that takes in whatever lies too deep */
    int from, to;
    int depth;
    unsigned *hoisted;
};

int mb_tree_enter(int directory, const char *name)
{
    int fd = mb_checked(openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
        (void)chmod(mb_fd_name(fd).path, (status.st_mode & ALLPERMS) | S_IRWXU);
    return fd;
}

static int remove_entry(void *context, const struct dirent *entry)
{
    const struct walk *walk = context;
    const char *name = entry->d_name;
    if (unlinkat(walk->from, name, 0) == 0 || errno == ENOENT)
        return 0;
    MB_OWNED_FD inner = mb_tree_enter(walk->from, name);
    MB_TRY(inner);
    if (walk->depth == DEPTH_MAX) {
        /* The next pass over the top goes on from here, so depth costs no descriptors. */
        char spare[32];
        snprintf(spare, sizeof spare, "deep-%u", ++*walk->hoisted);
        int moved = mb_checked(renameat2(walk->from, name, walk->top, spare, RENAME_NOREPLACE));
        return moved == -EEXIST ? 0 : moved;
    }
    struct walk deeper = {walk->top, inner, -1, walk->depth + 1, walk->hoisted};
    MB_TRY(mb_dir_list(inner, remove_entry, &deeper));
    int removed = mb_checked(unlinkat(walk->from, name, AT_REMOVEDIR));
    return removed == -ENOTEMPTY ? 0 : removed;
}

int mb_tree_remove(int directory, const char *name)
{
    if (unlinkat(directory, name, AT_REMOVEDIR) == 0 || errno == ENOENT ||
        unlinkat(directory, name, 0) == 0)
        return 0;
    MB_OWNED_FD top = mb_tree_enter(directory, name);
    MB_TRY(top);
    unsigned hoisted = 0;
    for (int pass = 0; pass < PASSES_MAX; pass++) {
        unsigned before = hoisted;
        MB_TRY(mb_dir_list(top, remove_entry, &(struct walk){top, top, -1, 0, &hoisted}));
        if (hoisted == before)
            break;
    }
    return mb_checked(unlinkat(directory, name, AT_REMOVEDIR));
}

static void prune(int directory, const char *name, int depth);

static int prune_entry(void *context, const struct dirent *entry)
{
    const struct walk *walk = context;
    prune(walk->from, entry->d_name, walk->depth);
    return 0;
}

static void prune(int directory, const char *name, int depth)
{
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (!S_ISDIR(status.st_mode)) {
        if (status.st_size == 0)
            (void)unlinkat(directory, name, 0);
        return;
    }
    MB_OWNED_FD inner = mb_tree_enter(directory, name);
    if (inner >= 0 && depth < DEPTH_MAX)
        (void)mb_dir_list(inner, prune_entry, &(struct walk){.from = inner, .depth = depth + 1});
    (void)unlinkat(directory, name, AT_REMOVEDIR);
}

void mb_tree_prune(int directory, const char *name)
{
    prune(directory, name, 0);
}

static int copy(int from, const char *name, int to, const char *new_name, int depth);

static int copy_entry(void *context, const struct dirent *entry)
{
    const struct walk *walk = context;
    return copy(walk->from, entry->d_name, walk->to, entry->d_name, walk->depth);
}

static int copy(int from, const char *name, int to, const char *new_name, int depth)
{
    struct stat status;
    MB_OWNED_FD source = mb_checked(openat(from, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    MB_TRY(source);
    MB_TRY(mb_checked(fstat(source, &status)));
    struct mb_copy_options options = {.mode = status.st_mode & ACCESSPERMS, .sync = true};
    if (S_ISREG(status.st_mode) && !(status.st_mode & S_IRUSR))
        (void)chmod(mb_fd_name(source).path, options.mode | S_IRUSR);
    if (!S_ISDIR(status.st_mode))
        return mb_copy_file(source, &status, to, new_name, &options);
    if (depth == DEPTH_MAX)
        return -ELOOP;
    MB_TRY(mb_checked(mkdirat(to, new_name, S_IRWXU)));
    MB_OWNED_FD sink = mb_tree_enter(to, new_name);
    MB_TRY(sink);
    MB_TRY(mb_dir_list(source, copy_entry,
                       &(struct walk){.from = source, .to = sink, .depth = depth + 1}));
    (void)chmod(mb_fd_name(sink).path, (status.st_mode & ACCESSPERMS) | S_IRWXU);
    return 0;
}

int mb_tree_move(int from, const char *name, int to, const char *new_name)
{
    struct stat status;
    if (fstatat(to, new_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return -EEXIST;
    int result = mb_checked(renameat(from, name, to, new_name));
    if (result != -EXDEV)
        return result;
    result = copy(from, name, to, new_name, 0);
    if (result < 0)
        (void)mb_tree_remove(to, new_name);
    else
        (void)mb_tree_remove(from, name);
    return result;
}

int mb_tree_make_directories(int directory, const char *path, mode_t mode)
{
    char prefix[PATH_MAX];
    const char *rest = path;
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        if (snprintf(prefix, sizeof prefix, "%.*s", (int)(rest - path), path) >= PATH_MAX)
            return -ENAMETOOLONG;
        if (mkdirat(directory, prefix, mode) < 0 && errno != EEXIST)
            return mb_checked(-1);
    }
    return 0;
}
