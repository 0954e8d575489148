/* mb_decide on random rules, against a model that looks at every rule for every path. */
#include "core/policy/glob.h"
#include "random_rules.h"
#include "support.h"

#include <string.h>

enum { ROUNDS = 1500 };

static bool covers(const struct line *line, const char *path)
{
    size_t length = strcmp(line->path, "/") == 0 ? 0 : strlen(line->path);
    if (strncmp(path, line->path, length) != 0 || (path[length] != '\0' && path[length] != '/'))
        return false;
    for (const struct mb_exception *one = line->rule.except; one != NULL; one = one->next)
        if (mb_glob(one->pattern, path + length) & MB_GLOB_COVERS)
            return false;
    return line->rule.pattern == NULL ||
           mb_glob(line->rule.pattern, path + length) & MB_GLOB_COVERS;
}

static unsigned named(const struct rules *rules, const char *path, bool allow)
{
    unsigned rights = 0;
    for (const struct line *line = rules->lines; line < rules->lines + rules->count; line++)
        if (line->rule.allow == allow && covers(line, path))
            rights |= line->rule.rights;
    return rights;
}

static unsigned naive_rights(const struct rules *rules, const char *path)
{
    unsigned denied = named(rules, path, false), rights = named(rules, path, true) & ~denied;
    return rights == 0 || denied & MB_STAT ? 0 : rights | MB_STAT;
}

static void rights_are_what_is_allowed_less_what_is_denied(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        const struct mb_policy *policy = policy_of(&arena, &rules);
        MB_EACH(path, universe()) {
            struct mb_verdict verdict = mb_decide(policy, *path);
            assert_claim(verdict.rights == naive_rights(&rules, *path), &rules, *path);
            if (strcmp(*path, "/") == 0)
                continue;
            const char *parent = mb_path_parent(&arena, *path);
            bool is_free = verdict.rights & named(&rules, parent, true) & MB_WRITE;
            assert_claim((verdict.entry == MB_ENTRY_FREE) == is_free, &rules, *path);
            assert_claim(verdict.entry == MB_ENTRY_FIXED || verdict.rights & MB_WRITE, &rules,
                         *path);
            struct mb_verdict above = mb_decide(policy, parent);
            assert_claim(verdict.rights == 0 || mb_verdict_is_visible(&above, MB_DIRECTORY), &rules,
                         *path);
        }
    }
}

static bool same_meaning(const struct mb_verdict *a, const struct mb_verdict *b)
{
    return a->rights == b->rights && a->denied == b->denied && a->entry == b->entry &&
           a->immovable == b->immovable &&
           mb_verdict_is_visible(a, MB_DIRECTORY) == mb_verdict_is_visible(b, MB_DIRECTORY);
}

static void order_never_matters(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules(), shuffled = rules;
        for (unsigned i = 0; i < rules.count; i++) {
            unsigned other = random_below(i + 1);
            shuffled.lines[i] = shuffled.lines[other];
            shuffled.lines[other] = rules.lines[i];
        }
        const struct mb_policy *one = policy_of(&arena, &rules);
        const struct mb_policy *two = policy_of(&arena, &shuffled);
        MB_EACH(path, universe()) {
            struct mb_verdict first = mb_decide(one, *path), second = mb_decide(two, *path);
            assert_claim(same_meaning(&first, &second), &rules, *path);
        }
    }
}

static bool gives_no_more(const struct mb_verdict *less, const struct mb_verdict *more)
{
    return !(less->rights & ~more->rights) && less->entry <= more->entry &&
           mb_verdict_is_visible(less, MB_DIRECTORY) <= mb_verdict_is_visible(more, MB_DIRECTORY) &&
           less->immovable >= more->immovable;
}

static void a_deny_never_adds_and_an_allow_never_takes(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        bool allow = round % 2;
        struct rules rules = random_rules();
        const struct mb_policy *shorter = policy_of(&arena, &rules);
        rules.lines[rules.count++] = random_line(allow);
        const struct mb_policy *longer = policy_of(&arena, &rules);
        MB_EACH(path, universe()) {
            struct mb_verdict less = mb_decide(allow ? shorter : longer, *path);
            struct mb_verdict more = mb_decide(allow ? longer : shorter, *path);
            assert_claim(gives_no_more(&less, &more), &rules, *path);
        }
    }
}

static void a_uniform_directory_has_no_exception_beneath_it(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        const struct mb_policy *policy = policy_of(&arena, &rules);
        const char *top = universe()->items[random_below(13)];
        struct mb_verdict verdict = mb_decide(policy, top);
        unsigned asked = 1 + random_below(MB_USE);
        MB_EACH(path, universe())
            if (mb_verdict_is_uniform(&verdict, asked) && mb_path_beneath(*path, top) != NULL)
                assert_claim(!((naive_rights(&rules, *path) ^ verdict.rights) & asked), &rules,
                             *path);
    }
}

static void the_deciding_rule_explains_the_verdict(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        const struct mb_policy *policy = policy_of(&arena, &rules);
        unsigned right = 1U << random_below(4);
        MB_EACH(path, universe()) {
            const struct mb_rule *rule = mb_deciding_rule(policy, *path, right);
            bool granted = naive_rights(&rules, *path) & right, applies = rule == NULL;
            for (const struct line *line = rules.lines; line < rules.lines + rules.count; line++)
                applies = applies || (line->rule.at == rule->at && covers(line, *path));
            assert_claim(applies && granted == (rule != NULL && rule->allow), &rules, *path);
        }
    }
}

static void a_single_file_takes_in_its_companions_and_no_other_name(void **state)
{
    (void)state;
    struct rules rules = {{{"/d/out", {.at = &MB_NOWHERE, .rights = MB_USE, .allow = true}}}, 1};
    struct mb_policy *policy = policy_of(&test_arena, &rules);
    mb_policy_mark(mb_policy_node(policy, "/d/out"), MB_SINGLE);
    mb_policy_mark(mb_policy_node(policy, "/d"), MB_PRIVATE_TEMPS);
    for (const char *const *ending = mb_companions; *ending != NULL; ending++) {
        struct mb_verdict verdict =
            mb_decide(policy, mb_arena_format(&test_arena, "/d/out%s", *ending));
        assert_int_equal(verdict.rights, MB_ALL_RIGHTS & ~MB_EXEC);
        assert_int_equal(verdict.entry, MB_ENTRY_SINGLE);
    }
    static const char *const others[] = {"/d",        "/d/ou",         "/d/outer",
                                         "/d/.lock",  "/d/out.locks",  "/d/xout.lock",
                                         "/out.lock", "/d/out-wal-wal"};
    for (size_t i = 0; i < MB_COUNT(others); i++)
        assert_claim(mb_decide(policy, others[i]).rights == 0, &rules, others[i]);
}

static void an_exception_means_the_same_from_any_node(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = {{random_line(false), random_line(true)}, 2};
        struct line *deny = &rules.lines[0], *excepted = &rules.lines[1], plain = *deny;
        plain.rule.except = deny->rule.except = NULL;
        assert_true(mb_exception_add(&arena, &deny->rule.except, deny->path, excepted->path,
                                     excepted->rule.pattern));
        MB_EACH(path, universe())
            assert_claim(covers(deny, *path) == (covers(&plain, *path) && !covers(excepted, *path)),
                         &rules, *path);
    }
}

static void what_is_allowed_further_down_is_foreseen(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        const char *top = universe()->items[random_below(13)];
        struct mb_verdict verdict = mb_decide(policy_of(&arena, &rules), top);
        unsigned foreseen = verdict.rights | verdict.allowed_below;
        MB_EACH(path, universe())
            if (mb_path_beneath(*path, top) != NULL)
                assert_claim(!(naive_rights(&rules, *path) & MB_USE & ~foreseen), &rules, *path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rights_are_what_is_allowed_less_what_is_denied),
        cmocka_unit_test(an_exception_means_the_same_from_any_node),
        cmocka_unit_test(what_is_allowed_further_down_is_foreseen),
        cmocka_unit_test(order_never_matters),
        cmocka_unit_test(a_deny_never_adds_and_an_allow_never_takes),
        cmocka_unit_test(a_uniform_directory_has_no_exception_beneath_it),
        cmocka_unit_test(the_deciding_rule_explains_the_verdict),
        cmocka_unit_test(a_single_file_takes_in_its_companions_and_no_other_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
