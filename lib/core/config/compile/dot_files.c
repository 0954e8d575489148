/* The home's dot files hold keys and tokens. Starting a program in the home, or above it, must not
 * hand them over, so a grant that the user did not type stops short of them. */
#include "core/config/compile/internal.h"

#include "core/policy/glob.h"

#include <string.h>

bool mb_dot_files_include(const struct mb_compiler *compiler, const char *path)
{
    const char *home = compiler->real_home;
    const char *rest = home != NULL && home[0] == '/' ? mb_path_beneath(path, home) : NULL;
    return rest != NULL && rest[0] == '/' && rest[1] == '.';
}

/* A pattern for the dot files of the directory `way`, which is "" or starts with a slash. */
static const char *dot_files_in(struct mb_arena *arena, const char *way)
{
    char *pattern = mb_arena_alloc(arena, 2 * strlen(way) + sizeof "/.*", 1), *end = pattern;
    int parts = 0;
    /* Cut short, the pattern takes in more. */
    for (struct mb_part part; mb_path_next(&way, &part); *end++ = '/') {
        if (++parts > MB_GLOB_PARTS_MAX - 2) {
            *end = '*';
            return pattern;
        }
        for (size_t i = 0; i < part.length; i++) {
            if (strchr("*?[\\", part.name[i]) != NULL)
                *end++ = '\\';
            *end++ = part.name[i];
        }
    }
    memcpy(end, ".*", sizeof ".*");
    return pattern;
}

/* Does the name add a dot file to a place, as %c/.ssh does in the home? */
static bool adds_dot_file(struct mb_compiler *compiler, const struct mb_name *name,
                          const char *path)
{
    return name->origin == MB_PLACE && name->typed < strlen(name->path) &&
           mb_dot_files_include(compiler, path) &&
           !mb_dot_files_include(compiler,
                                 mb_arena_copy_bytes(compiler->arena, name->path, name->typed));
}

/* Could the name, which is `way` above the home, cover a dot file that the user did not type? */
static bool covers_untyped(const struct mb_name *name, const char *way)
{
    if (name->pattern == NULL)
        return name->origin == MB_PLACE || name->typed < strlen(name->path);
    return way[0] != '\0' || strchr("*?[", name->pattern[0]) != NULL ||
           (name->origin == MB_PLACE && strchr(".\\", name->pattern[0]) != NULL);
}

void mb_dot_files_spare(struct mb_compiler *compiler, const struct mb_name *name,
                        struct mb_node *node, struct mb_rule rule)
{
    char path[PATH_MAX];
    const char *home = compiler->real_home, *way = NULL;
    if (name->origin != MB_WRITTEN && home != NULL && home[0] == '/' && mb_node_path(node, path)) {
        if (adds_dot_file(compiler, name, path))
            rule.except = mb_exception_new(compiler->arena, "**", NULL);
        way = mb_path_beneath(home, path);
    }
    if (way != NULL && covers_untyped(name, way)) {
        const char *dot_files = dot_files_in(compiler->arena, way);
        const char *contents = mb_arena_format(compiler->arena, "%s/*", dot_files);
        rule.except = mb_exception_new(compiler->arena, dot_files, NULL);
        /* The home's own listing stays whole, so that `ls -la` is right. */
        if (rule.pattern == NULL)
            mb_policy_add(
                compiler->policy, node,
                (struct mb_rule){.at = rule.at,
                                 .rights = MB_STAT,
                                 .allow = true,
                                 .except = mb_exception_new(compiler->arena, contents, NULL)});
    }
    mb_policy_add(compiler->policy, node, rule);
}
