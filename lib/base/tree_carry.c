/* Renaming a directory of an overlay's lower layer, for which rename(2) gives EXDEV. */
#include "base/tree.h"

#include "base/arena.h"
#include "base/attributes.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <search.h>

enum { DEPTH_MAX = 64 };

/* A file with several hard links, one of which has been carried. */
struct carried {
    struct stat before, after;
    const char *path;
};

struct links {
    struct mb_arena *arena;
    int top;       /* where the paths start; -1 while files are being put back */
    void *carried; /* a tree */
};

struct walk {
    int from, to, depth;
    const char *path; /* of `to` */
    struct links *links;
};

static int by_inode(const void *a, const void *b)
{
    ino_t first = ((const struct carried *)a)->before.st_ino;
    ino_t second = ((const struct carried *)b)->before.st_ino;
    return (first > second) - (first < second);
}

static bool link_again(const struct walk *walk, const struct carried *first, const char *name)
{
    struct stat now;
    MB_OWNED_FD file = mb_open_path(walk->links->top, first->path);
    return fstat(file, &now) == 0 && mb_same_file(&now, &first->after) &&
           linkat(AT_FDCWD, mb_fd_name(file).path, walk->to, name, AT_SYMLINK_FOLLOW) == 0;
}

/* The overlay would make a separate copy for each hard link, so only the first is renamed. */
static int carry_file(const struct walk *walk, const char *name)
{
    struct links *links = walk->links;
    struct carried file;
    bool linked = links->top >= 0 &&
                  fstatat(walk->from, name, &file.before, AT_SYMLINK_NOFOLLOW) == 0 &&
                  S_ISREG(file.before.st_mode) && file.before.st_nlink > 1;
    const struct carried **first = linked ? tfind(&file, &links->carried, by_inode) : NULL;
    if (first != NULL && mb_same_file(&(*first)->before, &file.before) &&
        link_again(walk, *first, name))
        return mb_checked(unlinkat(walk->from, name, 0));
    MB_TRY(mb_checked(renameat(walk->from, name, walk->to, name)));
    if (linked && fstatat(walk->to, name, &file.after, AT_SYMLINK_NOFOLLOW) == 0) {
        struct carried *kept = MB_NEW(links->arena, struct carried);
        file.path = mb_path_join(links->arena, walk->path, name);
        *kept = file;
        (void)tsearch(kept, &links->carried, by_inode);
    }
    return 0;
}

static int carry(const struct walk *walk, const char *name, const char *new_name);

static int carry_entry(void *context, const struct dirent *entry)
{
    const struct walk *walk = context;
    int result = carry_file(walk, entry->d_name);
    return result == -EXDEV || (result == -EACCES && entry->d_type == DT_DIR)
               ? carry(walk, entry->d_name, entry->d_name)
               : result;
}

static int carry(const struct walk *walk, const char *name, const char *new_name)
{
    int from = walk->from, to = walk->to;
    struct stat status;
    if (walk->depth == DEPTH_MAX || fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -EXDEV;
    MB_TRY(mb_checked(mkdirat(to, new_name, S_IRWXU)));
    MB_OWNED_FD source = mb_tree_enter(from, name);
    MB_OWNED_FD sink = mb_tree_enter(to, new_name);
    struct stat made;
    int result = mb_attributes_copy(source, sink, MB_ATTRIBUTES);
    /* An access list that names an unmapped id gives EINVAL, which from rename(2) would mean a
     * move into itself. */
    if (result == -EINVAL)
        result = -EOPNOTSUPP;
    if (fstat(sink, &made) < 0 || made.st_uid != status.st_uid ||
        (made.st_gid != status.st_gid && fchownat(sink, "", -1, status.st_gid, AT_EMPTY_PATH) < 0))
        result = -EXDEV;
    if (result == 0)
        result = mb_dir_list(source, carry_entry,
                             &(struct walk){source, sink, walk->depth + 1,
                                            mb_path_join(walk->links->arena, walk->path, new_name),
                                            walk->links});
    if (result == 0)
        result = mb_checked(unlinkat(from, name, AT_REMOVEDIR));
    if (result < 0) {
        (void)mb_dir_list(sink, carry_entry,
                          &(struct walk){sink, source, walk->depth + 1, walk->path,
                                         &(struct links){walk->links->arena, -1}});
        (void)unlinkat(to, new_name, AT_REMOVEDIR);
    }
    struct mb_fd_name kept = mb_fd_name(result == 0 ? sink : source);
    (void)chmod(kept.path, status.st_mode & ALLPERMS);
    (void)utimensat(AT_FDCWD, kept.path, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
    return result;
}

static void keep(void *node)
{
    (void)node;
}

int mb_tree_carry(int from, const char *name, int to, const char *new_name)
{
    struct stat source, sink;
    if (fstat(from, &source) < 0 || fstat(to, &sink) < 0 || source.st_dev != sink.st_dev)
        return -EXDEV;
    if (unlinkat(to, new_name, AT_REMOVEDIR) < 0 && errno != ENOENT)
        return mb_checked(-1);
    MB_SCOPED_ARENA(arena);
    struct links links = {&arena, to};
    int result = carry(&(struct walk){from, to, 0, ".", &links}, name, new_name);
    tdestroy(links.carried, keep);
    return result;
}
