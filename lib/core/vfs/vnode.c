/* Looking a name up: whether it means a real file or a private one, and where that lies. */
#include "core/vfs/vfs.h"

#include "base/text.h"
#include "base/tree.h"
#include "core/vfs/absent.h"

#include <fcntl.h>

static bool passes_storage(const char *path)
{
    if (strstr(path, "/" MB_STORAGE_PREFIX) == NULL)
        return false;
    for (struct mb_part part; mb_path_next(&path, &part);)
        if (mb_vfs_is_private_name(part))
            return true;
    return false;
}

/* `path` with the storage directory put in after its first `length` bytes. */
static bool stored_path(const struct mb_vfs *vfs, const char *path, size_t length,
                        char real[PATH_MAX])
{
    const char *rest = mb_equal(path, "/") ? "" : path + length;
    return snprintf(real, PATH_MAX, "%.*s/%s%s", (int)length, path, vfs->storage_name, rest) <
           PATH_MAX;
}

/* A temporary directory is made when it is first looked at. */
static int open_in_scratch(const struct mb_vfs *vfs, const char *path, bool top)
{
    int fd = vfs->scratch >= 0 ? mb_open_path_under(vfs->scratch, path) : -ENOENT;
    if (fd != -ENOENT || !top || vfs->scratch < 0)
        return fd;
    mode_t mask = umask(0);
    (void)mb_tree_make_directories(vfs->scratch, path + 1, S_ISVTX | ACCESSPERMS);
    umask(mask);
    return mb_open_path_under(vfs->scratch, path);
}

static int open_private(const struct mb_vfs *vfs, const struct mb_node *private_dir, size_t length,
                        const char *path)
{
    char real[PATH_MAX];
    if (!(private_dir->marks & MB_PRIVATE_TEMPS))
        return open_in_scratch(vfs, path, path[length] == '\0');
    return stored_path(vfs, path, length, real) ? mb_vfs_open_real(vfs, real) : -ENAMETOOLONG;
}

/* Does the name that ends `length` bytes into `path`, in a private directory, mean a real file? */
static bool is_real(const struct mb_vfs *vfs, const struct mb_node *node, const char *path,
                    size_t length)
{
    /* A directory above an output must be the real one, or the output would become private too. */
    if (node != NULL &&
        (node->redirect != NULL || node->special_below ||
         node->marks & (MB_PRIVATE_DIR | MB_PROCESSES) || node->allowed_below & MB_WRITE ||
         (node->kind == MB_DIRECTORY && node->marks & MB_TRAVERSABLE)))
        return true;
    char name[PATH_MAX];
    memcpy(name, path, length);
    name[length] = '\0';
    struct mb_verdict verdict = mb_vfs_decide(vfs, NULL, name);
    if (verdict.entry != MB_ENTRY_FIXED)
        return true;
    if (verdict.rights == 0 && !verdict.traversable && !verdict.link)
        return false;
    struct stat status;
    MB_OWNED_FD fd = mb_vfs_open_real(vfs, name);
    return fd >= 0 && fstat(fd, &status) == 0 &&
           mb_verdict_is_visible(&verdict, mb_vfs_kind_of(status.st_mode));
}

static void find_private_dir(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    /* A child finds its parent's files where the parent does, and adds only private
     * directories for its own single files. */
    if (vfs->outer != NULL)
        find_private_dir(vfs->outer, vnode);
    const struct mb_node *node = vnode->private_dir == NULL ? vfs->policy->root : NULL;
    const char *rest = vnode->path;
    for (struct mb_part name; node != NULL && mb_path_next(&rest, &name);) {
        const struct mb_node *child = mb_policy_find(vfs->policy, node, name);
        if (node->marks & MB_PRIVATE_DIR && (vfs->outer == NULL || !(node->marks & MB_TEMPORARY)) &&
            !is_real(vfs, child, vnode->path, (size_t)(rest - vnode->path))) {
            vnode->private_dir = node;
            vnode->private_dir_length = (size_t)(name.name - 1 - vnode->path);
            return;
        }
        node = child;
    }
}

static bool has_real_rights(const struct mb_vfs *vfs, const char *path)
{
    while (vfs->outer != NULL)
        vfs = vfs->outer;
    return mb_decide(vfs->policy, path).rights != 0;
}

/* Fills in all of a vnode that its name alone settles. */
static void decide_vnode(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    vnode->private_dir = NULL;
    vnode->verdict = mb_vfs_decide(vfs, NULL, vnode->path);
    if (vnode->verdict.in_private_dir)
        find_private_dir(vfs, vnode);
    const struct mb_node *own = vnode->verdict.node;
    if (vnode->private_dir != NULL) {
        vnode->verdict = mb_vfs_decide(vfs, vnode->private_dir, vnode->path);
    } else if (own != NULL && own->marks & MB_TEMPORARY && vnode->verdict.traversable) {
        if (!(own->marks & MB_PRIVATE_TEMPS) && !has_real_rights(vfs, vnode->path) &&
            vfs->scratch >= 0) {
            vnode->private_dir = own;
            vnode->private_dir_length = strlen(vnode->path);
        }
        mb_allow_listing_temporary(&vnode->verdict);
    }
    if (passes_storage(vnode->path))
        vnode->verdict = (struct mb_verdict){0};
}

int mb_vfs_lookup(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    mb_fd_drop(&vnode->fd);
    decide_vnode(vfs, vnode);
    MB_OWNED_FD fd = mb_pty_look_up(vfs, vnode);
    if (fd == -ENOENT)
        fd = vnode->private_dir != NULL
                 ? open_private(vfs, vnode->private_dir, vnode->private_dir_length, vnode->path)
                 : mb_vfs_open_or_imply(vfs, vnode);
    MB_TRY(fd);
    MB_TRY(mb_checked(fstat(fd, &vnode->status)));
    enum mb_kind kind = mb_vfs_kind_of(vnode->status.st_mode);
    mb_decide_kind(&vnode->verdict, kind);
    if (!mb_verdict_is_visible(&vnode->verdict, kind))
        return -ENOENT;
    vnode->fd = mb_fd_give(&fd);
    return 0;
}

/* Opens `path`, a directory in or of `private_dir`, whose own path is the first `length` bytes. */
static int open_private_directory(const struct mb_vfs *vfs, const struct mb_node *private_dir,
                                  size_t length, const char *path, bool create)
{
    int fd = open_private(vfs, private_dir, length, path);
    if (fd != -ENOENT || !create || strlen(path) > (length > 0 ? length : 1))
        return fd;
    if (!(private_dir->marks & MB_PRIVATE_TEMPS))
        return -EROFS;
    MB_TRY(vfs->make_storage(vfs->context, path));
    return open_private(vfs, private_dir, length, path);
}

int mb_vnode_directory(const struct mb_vfs *vfs, const struct mb_vnode *vnode, bool create)
{
    char parent[PATH_MAX];
    memcpy(parent, vnode->path, strlen(vnode->path) + 1);
    mb_path_pop(parent);
    if (vnode->private_dir == NULL)
        return create ? mb_vfs_open_or_make(vfs, parent) : mb_vfs_open_real(vfs, parent);
    return open_private_directory(vfs, vnode->private_dir, vnode->private_dir_length, parent,
                                  create);
}

int mb_vfs_open_private_dir(const struct mb_vfs *vfs, const struct mb_vnode *directory, bool create)
{
    size_t length = mb_equal(directory->path, "/") ? 0 : strlen(directory->path);
    return open_private_directory(vfs, directory->verdict.node, length, directory->path, create);
}

bool mb_vnode_real_path(const struct mb_vfs *vfs, const struct mb_vnode *vnode, char real[PATH_MAX])
{
    if (vnode->private_dir == NULL)
        return mb_path_splice(real, vnode->path, "");
    if (vnode->private_dir->marks & MB_PRIVATE_TEMPS)
        return stored_path(vfs, vnode->path, vnode->private_dir_length, real);
    return vfs->scratch_path != NULL && mb_path_splice(real, vfs->scratch_path, vnode->path);
}
