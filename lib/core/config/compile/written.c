/* Where a policy lets a program change real files. */
#include "core/config/compile/grant.h"

#include "base/text.h"

/* The directory whose entries change if the node is written; NULL if none does. */
static const struct mb_node *written_directory(const struct mb_node *node, const char *path)
{
    bool written = false;
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        written = written || (rule->allow && rule->rights & MB_WRITE);
    bool absent_device = node->kind == MB_MISSING && mb_starts_with(path, "/dev/") &&
                         node->parent->parent->parent == NULL;
    if (!written || node->kind == MB_SPECIAL || absent_device ||
        mb_path_beneath(path, "/proc") != NULL)
        return NULL;
    if (node->marks & (MB_SINGLE | MB_MOVABLE))
        node = node->parent;
    while (node->parent != NULL && node->kind != MB_DIRECTORY)
        node = node->parent;
    return node;
}

/* mb_node_next visits all that is beneath a directory together. So only the end of the list
 * can cover the next one, or be covered by it. */
static void add_outermost(struct mb_arena *arena, mb_strings *found, const char *path)
{
    if (found->count > 0 && mb_path_beneath(path, found->items[found->count - 1]) != NULL)
        return;
    while (found->count > 0 && mb_path_beneath(found->items[found->count - 1], path) != NULL)
        found->count--;
    MB_PUSH(arena, found, mb_arena_copy(arena, path));
}

mb_strings mb_written_directories(struct mb_arena *arena, const struct mb_policy *policy)
{
    mb_strings found = {0};
    char path[PATH_MAX];
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        const struct mb_node *directory =
            node->rules != NULL && mb_node_path(node, path) ? written_directory(node, path) : NULL;
        if (directory != NULL && mb_node_path(directory, path))
            add_outermost(arena, &found, path);
    }
    return found;
}
