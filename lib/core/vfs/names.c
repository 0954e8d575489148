/* The names that a directory may hold for the program. */
#include "core/vfs/vfs.h"

#include "base/text.h"

struct visitor {
    int (*visit)(void *context, const char *name);
    void *context;
    int result;
};

static int visit_entry(void *context, const struct dirent *entry)
{
    struct visitor *visitor = context;
    visitor->result = visitor->visit(visitor->context, entry->d_name);
    return visitor->result;
}

static int visit_node(const struct visitor *visitor, const struct mb_node *node, bool listed)
{
    MB_TRY(visitor->visit(visitor->context, node->name));
    if (listed || !(node->marks & MB_SINGLE))
        return 0;
    for (const char *const *ending = mb_companions; *ending != NULL; ending++) {
        char name[NAME_MAX + 1];
        if (snprintf(name, sizeof name, "%s%s", node->name, *ending) < (int)sizeof name)
            MB_TRY(visitor->visit(visitor->context, name));
    }
    return 0;
}

int mb_vnode_names(const struct mb_vfs *vfs, const struct mb_vnode *directory,
                   int (*visit)(void *context, const char *name), void *context)
{
    struct visitor visitor = {visit, context, 0};
    const struct mb_node *node = directory->verdict.node;
    bool is_private_dir =
        node != NULL && node->marks & MB_PRIVATE_DIR && directory->private_dir == NULL;
    /* The right to list a temporary directory says nothing of the real files in it. */
    unsigned rights = is_private_dir ? mb_vfs_decide(vfs, NULL, directory->path).rights
                                     : directory->verdict.rights;

    /* A directory that the user cannot read still holds the names that rules spell out. */
    bool listed = false;
    if (rights != 0 || directory->verdict.patterned)
        listed = mb_dir_list(directory->fd, visit_entry, &visitor) == 0;
    MB_TRY(visitor.result);
    if (is_private_dir) {
        MB_OWNED_FD own = mb_vfs_open_private_dir(vfs, directory, false);
        if (own >= 0)
            (void)mb_dir_list(own, visit_entry, &visitor);
        MB_TRY(visitor.result);
    }
    if (vfs->pty_access.ptys != NULL && mb_equal(directory->path, MB_PTS))
        MB_TRY(mb_pty_names(vfs->pty_access.ptys, visit, context));
    for (const struct mb_node *child = node != NULL ? node->first_child : NULL; child != NULL;
         child = child->next_sibling)
        MB_TRY(visit_node(&visitor, child, listed));
    return 0;
}
