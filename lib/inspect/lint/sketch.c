/* As much of a policy as a box gives before any program or argument is known. */
#include "inspect/lint/lint.h"

#include "core/config/parse/item.h"
#include "core/policy/policy.h"

#include <stdlib.h>
#include <string.h>

const char *mb_lint_resolve(struct mb_arena *arena, const char *path)
{
    char real[PATH_MAX];
    const char *clean = mb_path_normalise(arena, path);
    char *head = mb_arena_copy(arena, clean);
    while (realpath(head, real) == NULL && head[1] != '\0')
        mb_path_pop(head);
    if (head[1] == '\0')
        return clean;
    return mb_path_normalise(arena, mb_arena_format(arena, "%s%s", real, clean + strlen(head)));
}

static const struct mb_exception *exceptions_of(struct mb_arena *arena,
                                                const struct mb_path_line *line, const char *real)
{
    const struct mb_exception *list = NULL;
    const char *const bases[] = {mb_path_normalise(arena, line->name.path), real};
    for (size_t i = 0; i < line->except_count; i++) {
        const struct mb_name *name = &line->except[i].name;
        for (size_t n = 0; n < MB_COUNT(bases) && name->path[0] == '/'; n++)
            (void)mb_exception_add(arena, &list, bases[n], mb_path_normalise(arena, name->path),
                                   name->pattern);
    }
    return list;
}

const struct mb_policy *mb_lint_sketch(struct mb_arena *arena, const struct mb_box *box,
                                       bool allows, bool denies)
{
    struct mb_policy *policy = mb_policy_new(arena);
    MB_EACH(line, &box->paths) {
        const struct mb_name *name = &line->name;
        if (name->path[0] != '/' || name->origin == MB_SCRATCH || !(line->allow ? allows : denies))
            continue;
        const char *real = mb_lint_resolve(arena, name->path);
        mb_policy_add(policy, mb_policy_node(policy, real),
                      (struct mb_rule){NULL, name->pattern, line->at, (uint8_t)line->rights,
                                       line->allow, exceptions_of(arena, line, real)});
    }
    return policy;
}
