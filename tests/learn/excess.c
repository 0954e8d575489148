/* usage: learn-excess HOME LISTED LEARNED [RULE]... -- PROGRAM [ARG]...
 *
 * Makes the policies that `mapbox run` would make for the type LISTED, with HOME as the home, and
 * for the type LEARNED with its rules. Prints a line for each thing that only the second allows.
 * A line starts with "more", or else with "minor": for system files that the class reads whatever
 * its arguments, and for removing the very directory all of whose contents both may write. */
#include "base/text.h"
#include "cli/run/run.h"

#include <stdlib.h>

struct sides {
    struct mb_arena *arena;
    struct mb_run_spec listed, learned, bare; /* `bare` is the learned class with no arguments */
};

static void compare_path(const struct sides *sides, const char *path)
{
    struct mb_verdict learned = mb_decide(sides->learned.grant.policy, path);
    struct mb_verdict listed = mb_decide(sides->listed.grant.policy, path);
    unsigned excess = learned.rights & ~listed.rights;
    bool of_class = !(excess & (MB_WRITE | MB_EXEC)) &&
                    !(excess & ~mb_decide(sides->bare.grant.policy, path).rights);
    if (excess != 0)
        printf("%s %s%s%s%s\n", of_class ? "minor" : "more", excess & MB_READ ? "read " : "",
               excess & MB_WRITE ? "write " : "", excess & MB_EXEC ? "exec " : "", path);
    else if (learned.entry > listed.entry)
        printf("%s replace %s\n",
               learned.node && learned.node->marks & MB_MOVABLE ? "minor" : "more", path);
    if (mb_decide(sides->learned.grant.sockets, path).rights &
        ~mb_decide(sides->listed.grant.sockets, path).rights)
        printf("more connect %s\n", path);
}

/* Without patterns, a verdict changes only at a node or at one of its companions. So those, and one
 * new name beneath each node, stand for every path. */
static void compare_nodes(const struct sides *sides, const struct mb_policy *policy)
{
    char path[PATH_MAX];
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        if (!mb_node_path(node, path))
            abort();
        compare_path(sides, path);
        if (node->kind != MB_REGULAR)
            compare_path(sides, mb_path_join(sides->arena, path, "(any name)"));
        for (size_t i = 0; node->marks & MB_SINGLE && mb_companions[i] != NULL; i++)
            compare_path(sides, mb_arena_format(sides->arena, "%s%s", path, mb_companions[i]));
    }
}

static bool same_hosts(const struct mb_host *a, const struct mb_host *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == MB_HOST_ADDRESSES)
        return memcmp(&a->address, &b->address, sizeof a->address) == 0 &&
               memcmp(&a->mask, &b->mask, sizeof a->mask) == 0;
    return a->kind == MB_HOST_ANY || mb_equal(a->name, b->name);
}

/* Errs towards an excess: one listed rule must have the very same hosts and ports. */
static void compare_network(const struct mb_box *learned, const struct mb_box *listed)
{
    MB_EACH(rule, &learned->network) {
        bool covered = !rule->allow;
        MB_EACH(other, &listed->network)
            covered |= other->allow && other->direction == rule->direction &&
                       !(rule->protocols & ~other->protocols) &&
                       same_hosts(&rule->host, &other->host) &&
                       memcmp(&rule->ports, &other->ports, sizeof rule->ports) == 0;
        if (!covered)
            printf("more network, by %s\n", rule->at->text);
    }
}

static bool runs_what_it_writes(const struct mb_policy *policy)
{
    char path[PATH_MAX];
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node))
        if (mb_node_path(node, path) && !(~mb_decide(policy, path).rights & (MB_WRITE | MB_EXEC)))
            return true;
    return policy->scratch_exec;
}

static bool execs(const struct mb_box *box)
{
    MB_EACH(line, &box->paths)
        if (line->allow && line->rights & MB_EXEC)
            return true;
    return false;
}

static bool lists_type(const struct mb_box *box, const char *type)
{
    MB_EACH(own, &box->maptypes)
        if (mb_equal(own->text, type))
            return true;
    return false;
}

/* A shell with no list of types takes any. */
static void compare_shells(const struct mb_box *learned, const struct mb_box *listed)
{
    if (!learned->needs_labels || listed->maptypes.count == 0)
        return;
    if (learned->maptypes.count == 0)
        puts("more children, of any class");
    MB_EACH(type, &learned->maptypes)
        if (!lists_type(listed, type->text))
            printf("more children, of type %s\n", type->text);
}

static void compare(const struct sides *sides)
{
    const struct mb_box *learned = &sides->learned.selected.box,
                        *listed = &sides->listed.selected.box;
    compare_nodes(sides, sides->learned.grant.policy);
    compare_nodes(sides, sides->learned.grant.sockets);
    compare_nodes(sides, sides->listed.grant.policy);
    compare_network(learned, listed);
    compare_shells(learned, listed);
    MB_EACH(line, &learned->paths)
        if (line->allow && line->name.pattern != NULL)
            printf("more by a pattern, perhaps: %s\n", line->at->text);
    MB_EACH(line, &learned->environment) {
        bool covered = mb_equal(line->name, "HOME"); /* every program has one */
        MB_EACH(other, &listed->environment)
            covered |= mb_equal(line->name, other->name);
        if (!covered)
            printf("more variable %s\n", line->name);
    }
    if ((learned->display && !listed->display) || (learned->clipboard && !listed->clipboard))
        puts("more display");
    if (listed->childbox != NULL && learned->childbox == NULL && execs(learned))
        puts("more for its children, which keep its box");
    if (sides->learned.grant.policy->scratch_exec &&
        !runs_what_it_writes(sides->listed.grant.policy))
        puts("more exec of what it writes");
}

int main(int argc, char **argv)
{
    MB_SCOPED_ARENA(arena);
    static struct mb_err err;
    mb_strings rules = {0};
    int next = 4;
    for (; next < argc && !mb_equal(argv[next], "--"); next++)
        MB_PUSH(&arena, &rules, argv[next]);
    if (next + 1 >= argc)
        return MB_EXIT_ERROR;

    const char *const *command = (const char *const *)argv + next + 1;
    const char *bare = mb_arena_format(&arena, "%.*s(%s)", (int)strcspn(argv[3], "("), argv[3],
                                       mb_starts_with(argv[3], "browser") ? ",," : "");
    struct mb_request listed = {command, {.type = argv[2]}}, empty = {command, {.type = bare}},
                      learned = {command, {.type = argv[3], .rules = rules}};
    struct sides sides = {&arena};
    if (mb_run_spec_make(&arena, &learned, &sides.learned, &err) < 0 ||
        mb_run_spec_make(&arena, &empty, &sides.bare, &err) < 0 || setenv("HOME", argv[1], 1) < 0 ||
        mb_run_spec_make(&arena, &listed, &sides.listed, &err) < 0) {
        mb_err_print(&err, stderr);
        return MB_EXIT_ERROR;
    }
    compare(&sides);
    return 0;
}
