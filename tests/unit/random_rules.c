#include "random_rules.h"

#include "support.h"

enum { NAMES = 3, SHALLOW_PATHS = 1 + NAMES + NAMES * NAMES, DEPTH = 4 };

const mb_strings *universe(void)
{
    static const char *const names[NAMES] = {"a", "ab", "b"};
    static mb_strings paths;
    if (paths.count > 0)
        return &paths;
    MB_PUSH(&test_arena, &paths, "/");
    for (size_t depth = 0, parent = 0; depth < DEPTH; depth++)
        for (size_t end = paths.count; parent < end; parent++)
            for (size_t i = 0; i < NAMES; i++)
                MB_PUSH(&test_arena, &paths,
                        mb_arena_format(&test_arena, "%s/%s", parent > 0 ? paths.items[parent] : "",
                                        names[i]));
    return &paths;
}

struct line random_line(bool allow)
{
    static const char *const patterns[] = {"*", "a*", "?", "*/b", "**", "**/a", "?/**/b"};
    static const uint8_t usual[] = {MB_READ, MB_READ | MB_WRITE, MB_READ | MB_EXEC};
    struct line line = {universe()->items[random_below(SHALLOW_PATHS)], {.allow = allow}};
    line.rule.at = MB_NEW(&test_arena, struct mb_loc);
    line.rule.pattern = random_below(4) == 0 ? RANDOM_OF(patterns) : NULL;
    line.rule.rights = (uint8_t)(1 + random_below(MB_ALL_RIGHTS));
    if (random_below(3) > 0)
        line.rule.rights = allow ? RANDOM_OF(usual) : (uint8_t)(1U << random_below(4));
    static const char *const excepted[] = {"a", "b", "ab/a", "*/b", "**/ab", "a/*/b"};
    while (!allow && random_below(3) == 0 &&
           (line.rule.except == NULL || line.rule.except->next == NULL))
        line.rule.except = mb_exception_new(&test_arena, RANDOM_OF(excepted), line.rule.except);
    return line;
}

struct rules random_rules(void)
{
    struct rules rules = {.count = 1 + random_below(RULES_MAX - 1)};
    for (unsigned i = 0; i < rules.count; i++)
        rules.lines[i] = random_line(random_below(3) > 0);
    return rules;
}

struct mb_policy *policy_of(struct mb_arena *arena, const struct rules *rules)
{
    struct mb_policy *policy = mb_policy_new(arena);
    for (const struct line *line = rules->lines; line < rules->lines + rules->count; line++)
        mb_policy_add(policy, mb_policy_node(policy, line->path), line->rule);
    for (struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node))
        node->kind = MB_DIRECTORY;
    return policy;
}

void check_claim(bool holds, const char *claim, const struct rules *rules, const char *path)
{
    if (holds)
        return;
    for (const struct line *line = rules->lines; line < rules->lines + rules->count; line++) {
        print_error("%s rights=%u %s %s\n", line->rule.allow ? "allow" : "deny", line->rule.rights,
                    line->path, line->rule.pattern != NULL ? line->rule.pattern : "");
        for (const struct mb_exception *one = line->rule.except; one != NULL; one = one->next)
            print_error("    except %s\n", one->pattern);
    }
    fail_msg("at %s: %s", path, claim);
}
