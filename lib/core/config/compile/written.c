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

static bool is_covered(const mb_strings *directories, const char *path)
{
    MB_EACH(directory, directories)
        if (mb_path_beneath(path, *directory) != NULL)
            return true;
    return false;
}

mb_strings mb_written_directories(struct mb_arena *arena, const struct mb_policy *policy)
{
    mb_strings found = {0};
    char path[PATH_MAX];
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        const struct mb_node *directory =
            node->rules != NULL && mb_node_path(node, path) ? written_directory(node, path) : NULL;
        if (directory == NULL || !mb_node_path(directory, path) || is_covered(&found, path))
            continue;
        size_t kept = 0;
        MB_EACH(earlier, &found)
            if (mb_path_beneath(*earlier, path) == NULL)
                found.items[kept++] = *earlier;
        found.count = kept;
        MB_PUSH(arena, &found, mb_arena_copy(arena, path));
    }
    return found;
}
