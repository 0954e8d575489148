/* Random rules on a small universe of paths, for the tests of the policy and of the planner. */
#ifndef TESTS_UNIT_RANDOM_RULES_H
#define TESTS_UNIT_RANDOM_RULES_H

#include "core/policy/policy.h"

enum { RULES_MAX = 8 };

struct rules {
    struct line {
        const char *path;
        struct mb_rule rule;
    } lines[RULES_MAX];
    unsigned count;
};

/* Every path of up to four names, parents first. Some names start with others. */
const mb_strings *universe(void);

struct line random_line(bool allow);
/* Leaves room for one more line. */
struct rules random_rules(void);

/* Every node is a directory. */
struct mb_policy *policy_of(struct mb_arena *arena, const struct rules *rules);

/* Fails the test, and prints the rules, unless the claim about `path` holds. */
void check_claim(bool holds, const char *claim, const struct rules *rules, const char *path);
#define assert_claim(claim, rules, path) check_claim(claim, #claim, rules, path)

#endif
