/* Real files and verdicts, by path. vnode.c builds on these. */
#include "core/vfs/vfs.h"

#include "base/text.h"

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

int mb_vfs_open_real(const struct mb_vfs *vfs, const char *path)
{
    if (vfs->simulated && mb_path_beneath(path, "/proc") == NULL)
        return mb_open_path_under(vfs->simulated_root, path);
    const char *rest = vfs->anchor >= 0 ? mb_path_beneath(path, vfs->anchor_path) : NULL;
    return rest != NULL ? mb_open_path_under(vfs->anchor, rest)
                        : mb_open_path_under(vfs->root, path);
}

/* The node of the same path, in what may be another policy. */
static const struct mb_node *same_node(const struct mb_policy *policy, const struct mb_node *node)
{
    if (node->parent == NULL)
        return policy->root;
    const struct mb_node *parent = same_node(policy, node->parent);
    return parent ? mb_policy_find(policy, parent, (struct mb_part){node->name, strlen(node->name)})
                  : NULL;
}

static struct mb_verdict decide_alone(const struct mb_policy *policy,
                                      const struct mb_node *private_dir, const char *path)
{
    const struct mb_node *own = private_dir != NULL ? same_node(policy, private_dir) : NULL;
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
