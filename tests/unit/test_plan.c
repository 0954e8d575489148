/* The planner on random rules and machines: the kernel can judge all that is left to it. */
#include "core/policy/plan.h"
#include "core/syscalls/syscalls.h"
#include "random_rules.h"
#include "support.h"

#include <string.h>

enum { ROUNDS = 4000, NEWEST_ABI = 7 };
enum { WRITING = MB_TRAP_CHANGE | MB_TRAP_WRITE | MB_TRAP_MOVE };

static const struct mb_host_features modern = {.landlock = NEWEST_ABI, .namespaces = true};

static bool stops_all(const struct mb_plan *plan, unsigned families)
{
    return (plan->traps & families) == families;
}

/* Seeing everything is a trade of its own, with other kernel mechanisms. */
static bool sees_everything(const struct mb_policy *policy)
{
    for (const struct mb_rule *rule = policy->root->rules; rule != NULL; rule = rule->next)
        if (rule->allow && rule->pattern == NULL)
            return true;
    return false;
}

static void what_the_machine_lacks_goes_to_the_monitor(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        const struct mb_policy *policy = policy_of(&arena, &rules);
        struct mb_host_features features = {.landlock = (int)random_below(NEWEST_ABI + 1)};
        features.namespaces = random_below(4) > 0;
        features.trace = random_below(6) == 0;
        features.cwd_lost = random_below(6) == 0;
        features.inherits_directory = random_below(6) == 0;
        features.datagrams = random_below(6) == 0;
        struct mb_plan plan = mb_plan_make(policy, &features);

        assert_true(plan.view == (plan.why_slow == NULL));
        assert_true(plan.landlock <= features.landlock);
        if (!features.namespaces || features.trace || features.cwd_lost ||
            features.inherits_directory || features.landlock < MB_ABI_REFER)
            assert_false(plan.view);
        if (features.trace || (!plan.view && !sees_everything(policy)))
            assert_true(stops_all(&plan, MB_TRAP_FILES));
        assert_true(features.landlock >= MB_ABI_SCOPES || stops_all(&plan, MB_TRAP_SIGNAL));
        assert_true(!features.datagrams || stops_all(&plan, MB_TRAP_SEND));
        /* A stopped open hands its descriptor over the fd socket. */
        if (plan.traps & (MB_TRAP_READ | MB_TRAP_WRITE | MB_TRAP_CHANGE))
            assert_true(stops_all(&plan, MB_TRAP_FD_SOCKET));
    }
}

/* The top of the mount that shows `path` in the view; NULL if `path` is mirrored. */
static const char *mount_of(struct mb_arena *arena, const struct mb_policy *policy,
                            const char *path)
{
    if (strcmp(path, "/") == 0)
        return NULL;
    const char *above = mount_of(arena, policy, mb_path_parent(arena, path));
    struct mb_verdict verdict = mb_decide(policy, path);
    return above != NULL ? above : mb_plan_mirrors(policy, &verdict) ? NULL : path;
}

static void check_view(struct mb_arena *arena, const struct rules *rules,
                       const struct mb_policy *policy, const struct mb_plan *plan)
{
    const char *writable = NULL; /* the first mount in which names can be made */
    MB_EACH(path, universe()) {
        struct mb_verdict verdict = mb_decide(policy, *path);
        const char *mount = mount_of(arena, policy, *path);
        /* A mount cannot show a file and keep it from being read. */
        bool shown = verdict.rights != 0 || mount != NULL;
        assert_claim(!shown || verdict.rights & MB_READ ||
                         stops_all(plan, WRITING | MB_TRAP_READ | MB_TRAP_XATTR_WATCH),
                     rules, *path);
        assert_claim(!shown || verdict.rights != 0 || plan->shows_metadata, rules, *path);
        assert_claim(!shown || !(verdict.denied & MB_STAT), rules, *path);
        if (mount == NULL || strcmp(mount, *path) == 0) {
            /* The directory that holds this name is read-only. */
            assert_claim(verdict.entry == MB_ENTRY_FIXED ||
                             stops_all(plan, MB_TRAP_CHANGE | MB_TRAP_WRITE | MB_TRAP_MOVE),
                         rules, *path);
            continue;
        }
        unsigned uneven = verdict.rights ^ mb_decide(policy, mount).rights;
        assert_claim(!(uneven & (MB_READ | MB_WRITE)) || stops_all(plan, WRITING), rules, *path);
        if (!(verdict.rights & MB_WRITE))
            continue;
        writable = writable != NULL ? writable : mount;
        assert_claim(stops_all(plan, MB_TRAP_MOVE) || (!uneven && strcmp(writable, mount) == 0),
                     rules, *path);
    }
}

static void a_view_is_exact_or_stops_for_what_it_cannot_judge(void **state)
{
    (void)state;
    int views = 0;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        struct mb_policy *policy = policy_of(&arena, &rules);
        /* Every real policy has this, which makes the root a mirror. */
        mb_policy_mark(mb_policy_node(policy, "/proc"), MB_PROCESSES);
        policy->tolerates_metadata = random_below(2) == 0;
        struct mb_plan plan = mb_plan_make(policy, &modern);
        assert_true(!plan.shows_metadata || policy->tolerates_metadata || sees_everything(policy));
        if (plan.view)
            check_view(&arena, &rules, policy, &plan);
        views += plan.view;
    }
    assert_true(views > ROUNDS / 5);
}

static struct line line_of(bool allow, unsigned rights, const char *path, const char *pattern)
{
    static const struct mb_loc nowhere;
    return (struct line){path, {NULL, pattern, &nowhere, (uint8_t)rights, allow}};
}

static void everyday_boxes_stop_for_no_more_than_they_must(void **state)
{
    (void)state;
    struct rules rules = {{line_of(true, MB_READ | MB_EXEC, "/usr", NULL),
                           line_of(true, MB_READ, "/src", NULL),
                           line_of(false, MB_STAT, "/src/keys", NULL),
                           line_of(true, MB_READ | MB_WRITE, "/out", NULL)},
                          4};
    struct mb_plan plan = mb_plan_make(policy_of(&test_arena, &rules), &modern);
    assert_true(plan.view);
    assert_int_equal(plan.traps, 0);

    rules.lines[rules.count++] = line_of(true, MB_READ | MB_WRITE, "/home/file", NULL);
    struct mb_policy *policy = policy_of(&test_arena, &rules);
    struct mb_node *file = mb_policy_node(policy, "/home/file");
    file->kind = MB_MISSING;
    mb_policy_mark(file, MB_SINGLE);
    mb_policy_mark(file->parent, MB_PRIVATE_TEMPS);
    plan = mb_plan_make(policy, &modern);
    assert_true(plan.view);
    assert_int_equal(plan.traps & MB_TRAP_FILES, MB_TRAP_CHANGE | MB_TRAP_WRITE | MB_TRAP_MOVE);

    rules.lines[rules.count++] = line_of(false, MB_READ, "/out", "**/*.pem");
    plan = mb_plan_make(policy_of(&test_arena, &rules), &modern);
    assert_true(plan.view);
    assert_int_equal(plan.traps & MB_TRAP_FILES, WRITING | MB_TRAP_READ | MB_TRAP_XATTR_WATCH);
}

static void a_deny_traps_only_what_it_can_affect(void **state)
{
    (void)state;
    enum {
        OPENING = WRITING | MB_TRAP_READ | MB_TRAP_XATTR_WATCH,
        NO_VIEW = WRITING | MB_TRAP_XATTR_WATCH,
        BOTH = MB_READ | MB_WRITE,
    };
    static const struct {
        unsigned allowed, denied;
        bool tolerant, namespaces;
        unsigned traps;
    } cases[] = {
        {MB_READ, MB_WRITE, false, true, 0},
        {BOTH, MB_WRITE, false, true, WRITING},
        {BOTH, MB_READ, false, true, OPENING},
        {BOTH, BOTH, false, true, MB_TRAP_FILES},
        {MB_READ, MB_READ, false, true, MB_TRAP_FILES},
        {MB_READ, MB_READ, true, true, OPENING},
        {BOTH, MB_STAT, true, true, MB_TRAP_FILES},
        {BOTH, MB_WRITE, false, false, MB_TRAP_FILES},
        {BOTH, MB_WRITE, true, false, NO_VIEW},
        {BOTH, MB_READ, true, false, OPENING},
        {BOTH, MB_STAT, true, false, MB_TRAP_FILES},
    };
    for (size_t i = 0; i < 2 * MB_COUNT(cases); i++) {
        struct rules rules = {{line_of(true, cases[i / 2].allowed, "/src", NULL),
                               line_of(false, cases[i / 2].denied, "/src", "**/.env*")},
                              2};
        if (i % 2 == 1)
            rules.lines[1].rule.except = mb_exception_new(&test_arena, "**/.env.example", NULL);
        struct mb_policy *policy = policy_of(&test_arena, &rules);
        policy->tolerates_metadata = cases[i / 2].tolerant;
        struct mb_host_features features = modern;
        features.namespaces = cases[i / 2].namespaces;
        assert_int_equal(mb_plan_make(policy, &features).traps & MB_TRAP_FILES, cases[i / 2].traps);
    }
}

/* Landlock gets a rule for each node that has one and may be read, and that covers all beneath. */
static void landlock_reads_just_what_the_policy_does(void **state)
{
    (void)state;
    int plans = 0;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct rules rules = random_rules();
        struct mb_policy *policy = policy_of(&arena, &rules);
        policy->tolerates_metadata = true;
        struct mb_plan plan =
            mb_plan_make(policy, &(struct mb_host_features){.landlock = NEWEST_ABI});
        assert_true(stops_all(&plan, WRITING | MB_TRAP_XATTR_WATCH));
        assert_true(plan.landlock_reads != stops_all(&plan, MB_TRAP_READ));
        plans += plan.landlock_reads;
        MB_EACH(path, universe()) {
            bool covered = false;
            for (const struct line *line = rules.lines; line < rules.lines + rules.count; line++)
                covered = covered || (mb_path_beneath(*path, line->path) != NULL &&
                                      mb_decide(policy, line->path).rights & MB_READ);
            struct mb_verdict verdict = mb_decide(policy, *path);
            assert_claim(!plan.landlock_reads || covered == ((verdict.rights & MB_READ) != 0),
                         &rules, *path);
            assert_claim(!plan.shows_metadata || !(verdict.denied & MB_STAT), &rules, *path);
        }
    }
    assert_true(plans > ROUNDS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_machine_lacks_goes_to_the_monitor),
        cmocka_unit_test(a_view_is_exact_or_stops_for_what_it_cannot_judge),
        cmocka_unit_test(a_deny_traps_only_what_it_can_affect),
        cmocka_unit_test(landlock_reads_just_what_the_policy_does),
        cmocka_unit_test(everyday_boxes_stop_for_no_more_than_they_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
