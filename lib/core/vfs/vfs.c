#include "core/vfs/vfs.h"

#include "base/text.h"
#include "base/tree.h"
#include "core/vfs/absent.h"

#include <fcntl.h>

enum mb_kind mb_vfs_kind_of(mode_t mode)
{
    if (S_ISDIR(mode))
        return MB_DIRECTORY;
    if (S_ISLNK(mode))
        return MB_SYMLINK;
    return S_ISREG(mode) ? MB_REGULAR : MB_SPECIAL;
}

bool mb_vfs_is_private_name(struct mb_part name)
{
    size_t front = name.length - MB_TOKEN_LENGTH;
    if (name.length <= MB_TOKEN_LENGTH || name.name[0] != '.' ||
        strspn(name.name + front, "0123456789abcdef") < MB_TOKEN_LENGTH)
        return false;
    struct mb_part prefix = {name.name, front};
    return mb_part_is(prefix, MB_STORAGE_PREFIX) || mb_part_is(prefix, MB_SCRATCH_PREFIX);
}

static bool passes_hidden_name(const char *path)
{
    if (strstr(path, "/" MB_STORAGE_PREFIX) == NULL)
        return false;
    for (struct mb_part part; mb_path_next(&path, &part);)
        if (mb_vfs_is_private_name(part))
            return true;
    return false;
}

int mb_vfs_open_real(const struct mb_vfs *vfs, const char *path)
{
    if (vfs->simulated && mb_path_beneath(path, "/proc") == NULL)
        return mb_open_path_under(vfs->simulated_root, path);
    const char *rest = vfs->anchor >= 0 ? mb_path_beneath(path, vfs->anchor_path) : NULL;
    return rest != NULL ? mb_open_path_under(vfs->anchor, rest)
                        : mb_open_path_under(vfs->root, path);
}

/* `path` with the hidden directory put in after its first `length` bytes. */
static bool sibling_path(const struct mb_vfs *vfs, const char *path, size_t length,
                         char real[PATH_MAX])
{
    const char *rest = mb_equal(path, "/") ? "" : path + length;
    return snprintf(real, PATH_MAX, "%.*s/%s%s", (int)length, path, vfs->storage_name, rest) <
           PATH_MAX;
}

/* A temporary directory is made when it is first looked at. */
static int pin_scratch(const struct mb_vfs *vfs, const char *path, bool top)
{
    int fd = vfs->scratch >= 0 ? mb_open_path_under(vfs->scratch, path) : -ENOENT;
    if (fd != -ENOENT || !top || vfs->scratch < 0)
        return fd;
    mode_t mask = umask(0);
    (void)mb_tree_make_directories(vfs->scratch, path + 1, S_ISVTX | ACCESSPERMS);
    umask(mask);
    return mb_open_path_under(vfs->scratch, path);
}

static int pin_private(const struct mb_vfs *vfs, const struct mb_node *layer, size_t length,
                       const char *path)
{
    char real[PATH_MAX];
    if (!(layer->marks & MB_PRIVATE_TEMPS))
        return pin_scratch(vfs, path, path[length] == '\0');
    return sibling_path(vfs, path, length, real) ? mb_vfs_open_real(vfs, real) : -ENAMETOOLONG;
}

/* The node of the same path, in what may be another policy. */
static const struct mb_node *twin(const struct mb_policy *policy, const struct mb_node *node)
{
    if (node->parent == NULL)
        return policy->root;
    const struct mb_node *parent = twin(policy, node->parent);
    return parent ? mb_policy_find(policy, parent, (struct mb_part){node->name, strlen(node->name)})
                  : NULL;
}

static struct mb_verdict decide_alone(const struct mb_policy *policy,
                                      const struct mb_node *private_dir, const char *path)
{
    const struct mb_node *own = private_dir != NULL ? twin(policy, private_dir) : NULL;
    return own != NULL && own->marks & MB_PRIVATE_DIR ? mb_decide_private(policy, own, path)
                                                      : mb_decide(policy, path);
}

struct mb_verdict mb_vfs_decide(const struct mb_vfs *vfs, const struct mb_node *private_dir,
                                const char *path)
{
    struct mb_box_verdict chain[MB_CHAIN_MAX];
    int count = 0;
    do {
        chain[count++] =
            (struct mb_box_verdict){decide_alone(vfs->policy, private_dir, path), vfs->own_exec};
        vfs = vfs->outer;
    } while (vfs != NULL && count < MB_CHAIN_MAX);
    return vfs == NULL ? mb_verdict_of_chain(chain, count) : (struct mb_verdict){0};
}

/* Does the name that ends `length` bytes into `path`, in a layered directory, mean a real file? */
static bool is_real(const struct mb_vfs *vfs, const struct mb_node *node, const char *path,
                    size_t length)
{
    /* A private directory on the way to an output would swallow that output. */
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

static void find_layer(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    /* A child finds its parent's files where the parent does, and adds only siblings of its own. */
    if (vfs->outer != NULL)
        find_layer(vfs->outer, vnode);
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
static void judge(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    vnode->private_dir = NULL;
    vnode->verdict = mb_vfs_decide(vfs, NULL, vnode->path);
    if (vnode->verdict.in_private_dir)
        find_layer(vfs, vnode);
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
    if (passes_hidden_name(vnode->path))
        vnode->verdict = (struct mb_verdict){0};
}

int mb_vfs_lookup(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    mb_fd_drop(&vnode->fd);
    judge(vfs, vnode);
    MB_OWNED_FD fd =
        vnode->private_dir != NULL
            ? pin_private(vfs, vnode->private_dir, vnode->private_dir_length, vnode->path)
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

/* Opens `path`, a directory in or of `layer`, whose own path is the first `length` bytes. */
static int open_in_layer(const struct mb_vfs *vfs, const struct mb_node *layer, size_t length,
                         const char *path, bool making)
{
    int fd = pin_private(vfs, layer, length, path);
    if (fd != -ENOENT || !making || strlen(path) > (length > 0 ? length : 1))
        return fd;
    if (!(layer->marks & MB_PRIVATE_TEMPS))
        return -EROFS;
    MB_TRY(vfs->make_storage(vfs->context, path));
    return pin_private(vfs, layer, length, path);
}

int mb_vnode_directory(const struct mb_vfs *vfs, const struct mb_vnode *vnode, bool making)
{
    char parent[PATH_MAX];
    memcpy(parent, vnode->path, strlen(vnode->path) + 1);
    mb_path_pop(parent);
    if (vnode->private_dir == NULL)
        return making ? mb_vfs_open_or_make(vfs, parent) : mb_vfs_open_real(vfs, parent);
    return open_in_layer(vfs, vnode->private_dir, vnode->private_dir_length, parent, making);
}

int mb_vfs_open_private_dir(const struct mb_vfs *vfs, const struct mb_vnode *directory, bool making)
{
    size_t length = mb_equal(directory->path, "/") ? 0 : strlen(directory->path);
    return open_in_layer(vfs, directory->verdict.node, length, directory->path, making);
}

bool mb_vnode_real_path(const struct mb_vfs *vfs, const struct mb_vnode *vnode, char real[PATH_MAX])
{
    if (vnode->private_dir == NULL)
        return mb_path_splice(real, vnode->path, "");
    if (vnode->private_dir->marks & MB_PRIVATE_TEMPS)
        return sibling_path(vfs, vnode->path, vnode->private_dir_length, real);
    return vfs->scratch_path != NULL && mb_path_splice(real, vfs->scratch_path, vnode->path);
}

bool mb_vfs_to_box_path(const struct mb_vfs *vfs, char *path)
{
    if (strstr(path, "/" MB_STORAGE_PREFIX) == NULL)
        return false;
    const char *rest = vfs->scratch_path ? mb_path_beneath(path, vfs->scratch_path) : NULL;
    if (rest != NULL)
        return mb_path_splice(path, "/", rest);
    rest = path;
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        if (!mb_part_is(part, vfs->storage_name))
            continue;
        char *cut = path + (part.name - 1 - path);
        memmove(cut, rest, strlen(rest) + 1);
        if (path[0] == '\0')
            memcpy(path, "/", sizeof "/");
        return true;
    }
    return false;
}
