/* Chains of child boxes with random rules, and the rights that no rule gives. */
#include "core/policy/effective.h"
#include "random_rules.h"
#include "support.h"

enum { ROUNDS = 400, BOXES = 4 };

static void a_child_has_what_every_box_grants(void **state)
{
    (void)state;
    unsigned granted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        int count = 1 + (int)random_below(BOXES);
        struct rules rules[BOXES];
        const struct mb_policy *policies[BOXES];
        for (int i = 0; i < count; i++) {
            rules[i] = random_rules();
            policies[i] = policy_of(&arena, &rules[i]);
        }
        MB_EACH(path, universe()) {
            struct mb_box_verdict chain[BOXES];
            unsigned common = MB_ALL_RIGHTS;
            bool visible = true;
            for (int i = 0; i < count; i++) {
                chain[i] = (struct mb_box_verdict){mb_decide(policies[i], *path), false};
                common &= chain[i].verdict.rights;
                visible = visible && mb_verdict_is_visible(&chain[i].verdict, MB_DIRECTORY);
            }
            struct mb_verdict verdict = mb_verdict_of_chain(chain, count);
            assert_claim(verdict.rights == common, rules, *path);
            assert_claim(mb_verdict_is_visible(&verdict, MB_DIRECTORY) == visible, rules, *path);
            for (int i = 0; i < count; i++)
                assert_claim(verdict.entry <= chain[i].verdict.entry, &rules[i], *path);
            granted |= count > 2 ? common : 0;
        }
    }
    assert_int_equal(granted, MB_ALL_RIGHTS);
}

static void a_shells_child_runs_what_is_read_above_and_not_denied(void **state)
{
    (void)state;
    const struct mb_verdict none = {0}, reads = {MB_READ | MB_STAT}, all = {MB_ALL_RIGHTS};
    const struct mb_verdict denies = {MB_READ | MB_STAT, MB_EXEC};
    const unsigned run = MB_READ | MB_EXEC | MB_STAT;
    const struct {
        struct mb_box_verdict chain[3];
        unsigned rights;
    } cases[] = {
        {{{all, true}, {reads}, {all}}, run},
        {{{all, true}, {reads}, {reads}}, run},
        {{{all}, {all, true}, {reads}}, run},
        {{{all}, {reads}, {all}}, reads.rights},
        {{{all}, {reads, true}, {all}}, reads.rights},
        {{{reads, true}, {all}, {all}}, reads.rights},
        {{{all, true}, {denies}, {all}}, reads.rights},
        {{{all, true}, {reads}, {denies}}, reads.rights},
        {{{all, true}, {reads}, {none}}, 0},
    };
    for (size_t i = 0; i < MB_COUNT(cases); i++)
        assert_int_equal(mb_verdict_of_chain(cases[i].chain, 3).rights, cases[i].rights);
}

static void a_launch_overrides_no_deny_and_no_parent(void **state)
{
    (void)state;
    const struct mb_verdict unruled = {0}, denied = {.denied = MB_EXEC};
    assert_true(mb_may_launch(&unruled, MB_ALL_RIGHTS, false));
    assert_false(mb_may_launch(&denied, MB_ALL_RIGHTS, false));
    assert_false(mb_may_launch(&unruled, MB_READ, false));
    assert_true(mb_may_launch(&unruled, MB_READ, true));
    assert_false(mb_may_launch(&unruled, MB_STAT, true));
}

static void an_inherited_file_is_used_only_as_it_was_opened(void **state)
{
    (void)state;
    unsigned read_end = mb_descriptor_rights(true, false);
    struct mb_verdict own = mb_verdict_of_nameless((struct mb_nameless){.anonymous = true});
    struct mb_verdict given =
        mb_verdict_of_nameless((struct mb_nameless){.anonymous = true, .inherited = true});
    assert_true(mb_may_use(&own, 0, MB_READ | MB_WRITE));
    assert_false(mb_may_use(&own, 0, MB_EXEC));
    assert_true(mb_may_use(&given, read_end, MB_READ));
    assert_false(mb_may_use(&given, read_end, MB_READ | MB_WRITE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_has_what_every_box_grants),
        cmocka_unit_test(a_shells_child_runs_what_is_read_above_and_not_denied),
        cmocka_unit_test(a_launch_overrides_no_deny_and_no_parent),
        cmocka_unit_test(an_inherited_file_is_used_only_as_it_was_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
