/* A box writes an exception as an absolute name; a rule needs it relative to its own node. */
#include "core/policy/glob.h"
#include "core/policy/policy.h"

#include <string.h>

const struct mb_exception *mb_exception_new(struct mb_arena *arena, const char *pattern,
                                            const struct mb_exception *next)
{
    struct mb_exception *exception = MB_NEW(arena, struct mb_exception);
    *exception = (struct mb_exception){next, pattern};
    return exception;
}

/* The pattern that matches the literal `path`, followed by `pattern` if there is one. */
static const char *as_pattern(struct mb_arena *arena, const char *path, const char *pattern)
{
    char *escaped = mb_arena_alloc(arena, strlen(path) + 1, 2), *end = escaped;
    for (const char *c = path + strspn(path, "/"); *c != '\0'; *end++ = *c++)
        if (strchr("*?[\\", *c) != NULL)
            *end++ = '\\';
    if (end == escaped)
        return pattern != NULL ? pattern : "**";
    return pattern != NULL ? mb_arena_format(arena, "%s/%s", escaped, pattern) : escaped;
}

static bool add(struct mb_arena *arena, const struct mb_exception **list, const char *pattern)
{
    /* mb_glob ignores components beyond its limit, and so would except too much. */
    int count = 0;
    struct mb_part part;
    for (const char *rest = pattern; mb_path_next(&rest, &part);)
        if (++count > MB_GLOB_PARTS_MAX)
            return false;
    for (const struct mb_exception *old = *list; old != NULL; old = old->next)
        if (strcmp(old->pattern, pattern) == 0)
            return true;
    *list = mb_exception_new(arena, pattern, *list);
    return true;
}

bool mb_exception_add(struct mb_arena *arena, const struct mb_exception **list, const char *base,
                      const char *path, const char *pattern)
{
    const char *down = mb_path_beneath(path, base), *up = mb_path_beneath(base, path);
    if (down != NULL)
        return add(arena, list, as_pattern(arena, down, pattern));
    if (up == NULL)
        return true;
    if (pattern == NULL || mb_glob(pattern, up) & MB_GLOB_COVERS)
        return add(arena, list, "**");
    /* The pattern starts above `base`: keep what is left of it there. */
    struct mb_part part;
    for (uint64_t progress = mb_glob_progress(pattern, up); mb_path_next(&pattern, &part);
         progress >>= 1)
        if (progress & 1 && !add(arena, list, part.name))
            return false;
    return true;
}
