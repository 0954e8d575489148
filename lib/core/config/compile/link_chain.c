/* Following the name in a rule to the file that it means. This makes the policy's nodes as it goes,
 * also for names that do not exist. core/vfs/walk.h cannot serve: it needs a finished policy, and
 * stops at the first name that the box does not show. */
#include "core/config/compile/internal.h"

#include "base/text.h"
#include "core/vfs/vfs.h"

#include <fcntl.h>

struct mb_verdict mb_decide_node(const struct mb_policy *policy, const struct mb_node *node)
{
    char path[PATH_MAX];
    return mb_node_path(node, path) ? mb_decide(policy, path) : (struct mb_verdict){0};
}

const char *mb_node_name(struct mb_arena *arena, const struct mb_node *node)
{
    char path[PATH_MAX];
    (void)mb_node_path(node, path);
    return mb_arena_copy(arena, path);
}

void mb_link_chain_start(struct mb_compiler *compiler)
{
    if (compiler->command->cwd == NULL)
        return;
    compiler->cwd = mb_policy_node(compiler->policy, compiler->command->cwd);
    mb_policy_mark(compiler->cwd, MB_TRAVERSABLE | MB_START);
    for (struct mb_node *node = compiler->cwd; node != NULL; node = node->parent)
        node->kind = MB_DIRECTORY;
}

/* The path to give to lstat(2) and readlink(2): relative if it can be, since the user may be unable
 * to search the directories above the current one. */
static const char *for_kernel(const struct mb_compiler *compiler, const char *path)
{
    const char *cwd = compiler->command->cwd;
    const char *rest = cwd != NULL && compiler->outer == NULL ? mb_path_beneath(path, cwd) : NULL;
    return rest != NULL && rest[0] == '/' && rest[1] != '\0' ? rest + 1 : path;
}

static struct mb_node *descend(struct mb_compiler *compiler, struct mb_node *node,
                               struct mb_part part)
{
    if (part.length > NAME_MAX)
        return NULL;
    node = mb_policy_child(compiler->policy, node, part);
    char path[PATH_MAX];
    struct stat status;
    if (node->kind != MB_UNSEEN)
        return node;
    if (!mb_node_path(node, path))
        return NULL;
    bool exists =
        node->parent->kind == MB_DIRECTORY && lstat(for_kernel(compiler, path), &status) == 0;
    node->kind = exists ? mb_vfs_kind_of(status.st_mode) : MB_MISSING;
    return node;
}

static bool is_own_process(const struct mb_node *node)
{
    const struct mb_node *parent = node->parent;
    return parent->parent != NULL && parent->parent->parent == NULL &&
           mb_equal(parent->name, "proc") &&
           (mb_equal(node->name, "self") || mb_equal(node->name, "thread-self"));
}

static struct mb_node *start_of(struct mb_compiler *compiler, const char **rest)
{
    if (**rest == '/')
        return compiler->policy->root;
    if (compiler->cwd != NULL)
        return compiler->cwd;
    /* A deleted directory holds nothing, but ".." still leads out of it. */
    char former[PATH_MAX];
    struct mb_part first;
    if (compiler->outer != NULL || !mb_path_next(rest, &first) || !mb_part_is(first, "..") ||
        mb_read_link(AT_FDCWD, "/proc/self/cwd", former, sizeof former) < 0)
        return NULL;
    mb_path_pop(former);
    struct mb_node *node = compiler->policy->root;
    const char *way = former;
    for (struct mb_part part; node != NULL && mb_path_next(&way, &part);)
        node = descend(compiler, node, part);
    return node;
}

/* Notes whether a link met in a meta-value's path is one that the user typed, or one that a program
 * may have planted. `unread` bytes of the name itself come after this link. */
static void weigh_link(struct mb_link_chain *chain, const struct mb_name *name,
                       struct mb_node *link, size_t unread)
{
    if (name->origin == MB_WRITTEN || chain->doubtful)
        return;
    bool typed = strlen(name->path) - unread <= name->typed;
    chain->doubtful = !typed || unread == 0;
    chain->typed_link = typed && unread == 0;
    chain->named_link = unread == 0 ? link : NULL;
}

struct mb_node *mb_link_chain_follow(struct mb_compiler *compiler, const struct mb_name *name)
{
    struct mb_link_chain *chain = &compiler->chain;
    chain->links.count = chain->left.count = 0;
    chain->in_process = NULL;
    chain->named_link = NULL;
    chain->doubtful = chain->typed_link = false;

    const char *rest = name->path;
    struct mb_node *node = start_of(compiler, &rest);
    size_t own = strlen(rest); /* how much of `rest` is the name's, and not some link's */
    for (struct mb_part part; node != NULL && mb_path_next(&rest, &part);) {
        bool in_name = strlen(rest) < own;
        own = in_name ? strlen(rest) : own;
        if (mb_part_is(part, "."))
            continue;
        if (mb_part_is(part, "..")) {
            if (node->kind == MB_DIRECTORY)
                MB_PUSH(compiler->arena, &chain->left, node);
            bool passable = node->kind == MB_DIRECTORY || name->origin == MB_WRITTEN;
            node = !passable ? NULL : node->parent != NULL ? node->parent : node;
            continue;
        }
        node = descend(compiler, node, part);
        /* A child's rule is about the file that its parent has put in the name's place. */
        if (node != NULL && compiler->outer != NULL && node->redirect && node->redirect->target) {
            const char *way = node->redirect->target;
            for (node = compiler->policy->root; node != NULL && mb_path_next(&way, &part);)
                node = descend(compiler, node, part);
        }
        if (node == NULL || node->kind != MB_SYMLINK)
            continue;
        if (is_own_process(node)) {
            chain->in_process = rest + strspn(rest, "/");
            return chain->end = node->parent;
        }
        if (in_name)
            weigh_link(chain, name, node, own);
        MB_PUSH(compiler->arena, &chain->links, (struct mb_followed_link){node, rest});

        char path[PATH_MAX], text[PATH_MAX];
        if (chain->links.count > MB_LINKS_MAX || !mb_node_path(node, path) ||
            mb_read_link(AT_FDCWD, for_kernel(compiler, path), text, sizeof text) < 0)
            return chain->end = NULL;
        rest = mb_arena_format(compiler->arena, "%s%s", text, rest);
        node = text[0] == '/' ? compiler->policy->root : node->parent;
    }
    return chain->end = node;
}

struct mb_node *mb_link_chain_follow_path(struct mb_compiler *compiler, const char *path)
{
    return mb_link_chain_follow(compiler, &(struct mb_name){.path = path});
}

void mb_link_chain_show(struct mb_compiler *compiler)
{
    MB_EACH(followed, &compiler->chain.links)
        mb_policy_mark(followed->link, MB_SHOWN_LINK);
    MB_EACH(directory, &compiler->chain.left)
        mb_policy_mark(*directory, MB_TRAVERSABLE);
}
