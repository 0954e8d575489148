/* `path deny` lines, and their exceptions.
 *
 * A denied name is followed through symbolic links, which can only deny more. An excepted name is
 * not: whoever planted `.env.example -> .env` would get the secret excepted. It is compared as text
 * with the denied name, both as written and as resolved. */
#include "core/config/compile/internal.h"

#include "core/config/parse/item.h"

/* NULL if the name has no place among the real files. */
static const char *absolute(const struct mb_compiler *compiler, const struct mb_name *name)
{
    const char *cwd = compiler->command->cwd;
    if (name->origin == MB_SCRATCH || (name->path[0] != '/' && cwd == NULL))
        return NULL;
    return mb_path_normalise(compiler->arena, mb_path_join(compiler->arena, cwd, name->path));
}

/* Adds the line's exceptions to `list`, relative to `base`. */
static const struct mb_exception *add_exceptions(struct mb_compiler *compiler,
                                                 const struct mb_path_line *line, const char *base,
                                                 const struct mb_exception *list)
{
    for (size_t i = 0; base != NULL && i < line->except_count; i++) {
        const struct mb_name *name = &line->except[i].name;
        const char *path = absolute(compiler, name);
        if (path != NULL && !mb_exception_add(compiler->arena, &list, base, path, name->pattern))
            MB_PUSH(compiler->arena, &compiler->grant->dropped,
                    mb_arena_format(compiler->arena,
                                    "%s was not excepted: it lies too deep beneath %s", path,
                                    base));
    }
    return list;
}

static void deny_node(struct mb_compiler *compiler, const struct mb_path_line *line,
                      struct mb_node *node, struct mb_rule rule)
{
    char path[PATH_MAX];
    if (line->except_count > 0 && mb_node_path(node, path))
        rule.except = add_exceptions(compiler, line, path, rule.except);
    mb_policy_add(compiler->policy, node, rule);
}

/* A rule on /proc/self is about every process and thread of the box. */
static void deny_in_processes(struct mb_compiler *compiler, const struct mb_path_line *line,
                              struct mb_rule written)
{
    static const char *const owners[] = {"[0-9]*", "[0-9]*/task/*"};
    struct mb_arena *arena = compiler->arena;
    for (size_t i = 0; i < MB_COUNT(owners); i++) {
        const char *owned = mb_arena_format(arena, "%s/%s", owners[i], compiler->chain.in_process);
        struct mb_rule rule = {.at = written.at, .rights = written.rights};
        rule.pattern =
            mb_arena_format(arena, "%s/%s", owned, written.pattern ? written.pattern : "");
        for (const struct mb_exception *one = written.except; one != NULL; one = one->next)
            (void)mb_exception_add(arena, &rule.except, "/", "/",
                                   mb_arena_format(arena, "%s/%s", owned, one->pattern));
        deny_node(compiler, line, compiler->chain.end, rule);
    }
}

void mb_grant_deny(struct mb_compiler *compiler, const struct mb_path_line *line)
{
    struct mb_rule rule = {
        .pattern = line->name.pattern, .at = line->at, .rights = (uint8_t)line->rights};
    if (line->except_count > 0)
        rule.except = add_exceptions(compiler, line, absolute(compiler, &line->name), NULL);
    struct mb_node *end = mb_link_chain_follow(compiler, &line->name);
    if (end != NULL && compiler->chain.in_process != NULL) {
        deny_in_processes(compiler, line, rule);
        return;
    }
    if (end != NULL)
        deny_node(compiler, line, end, rule);
    /* The name stays denied if the program puts something else in place of a link on the way. */
    MB_EACH(followed, &compiler->chain.links) {
        struct mb_node *node = followed->link;
        const char *rest = followed->rest;
        for (struct mb_part part; mb_path_next(&rest, &part) && !mb_part_is(part, "..");)
            if (!mb_part_is(part, "."))
                node = mb_policy_child(compiler->policy, node, part);
        deny_node(compiler, line, node, rule);
    }
}
