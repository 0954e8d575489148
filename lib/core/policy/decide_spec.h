/* What a verdict means, in ACSL. Only Frama-C reads this; tests/proofs proves decide.c against it.
 *
 * `rest` is what remains of the path beneath a node, and `right` is one right. Only the lookups
 * are assumed; all else is a definition or is proved. */
#ifndef MB_CORE_POLICY_DECIDE_SPEC_H
#define MB_CORE_POLICY_DECIDE_SPEC_H
#ifdef __FRAMAC__

#include "base/path_spec.h"
#include "core/policy/glob.h"
#include "core/policy/policy.h"
#include "core/policy/rights_spec.h"

/* clang-format off */

/* ---- Trusted: these two only read, and their answers depend only on what they read ---- */

/*@ axiomatic Lookups {
        logic integer glob(char *pattern, char *path) reads pattern[0 ..], path[0 ..];
        logic struct mb_node *child(struct mb_policy *policy, struct mb_node *parent,
                                    char *name, integer length)
            reads *policy, parent->first_child, name[0 .. length - 1];
    }
*/

/*@ requires valid_read_string(pattern) && valid_read_string(path);
    assigns \nothing;
    ensures \result == glob(pattern, path); */
unsigned mb_glob(const char *pattern, const char *path);

/*@ requires \valid_read(policy) && parent != \null;
    requires READABLE_PART(name);
    assigns \result \from policy, parent, name;
    ensures \result == child(policy, parent, name.name, name.length); */
const struct mb_node *mb_policy_find(const struct mb_policy *policy, const struct mb_node *parent,
                                     struct mb_part name);

/* ---- Required: the policy's pointers lead somewhere, and its lists end ---- */

#define COMPANIONS (sizeof(mb_companions) / sizeof(char *) - 1)

/* Field by field: WP then needs no prover for each access, and it cannot size a whole node. */
#define READS(owner, field) \valid_read(&(owner)->field)
#define READABLE_EXCEPTION(one) \
    (READS(one, next) && READS(one, pattern) && valid_read_string((one)->pattern))
#define READABLE_RULE(rule) \
    (READS(rule, next) && READS(rule, pattern) && READS(rule, rights) && READS(rule, allow) && \
     READS(rule, except) && readable_exceptions((rule)->except) && \
     ((rule)->pattern == \null || valid_read_string((rule)->pattern)))
#define READABLE_NODE(node) \
    (READS(node, rules) && READS(node, redirect) && READS(node, marks) && \
     READS(node, allowed_below) && READS(node, denied_below) && READS(node, special_below))

/*@ inductive readable_exceptions(struct mb_exception *one) {
        case no_exceptions: readable_exceptions(\null);
        case more_exceptions: \forall struct mb_exception *one;
            READABLE_EXCEPTION(one) && readable_exceptions(one->next) ==> readable_exceptions(one);
    }
    inductive readable_rules(struct mb_rule *rule) {
        case no_rules: readable_rules(\null);
        case more_rules: \forall struct mb_rule *rule;
            READABLE_RULE(rule) && readable_rules(rule->next) ==> readable_rules(rule);
    }
    predicate readable_node(struct mb_node *node) =
        node == \null || (READABLE_NODE(node) && readable_rules(node->rules));
    predicate readable_policy(struct mb_policy *policy) =
        readable_node(policy->root) &&
        \forall struct mb_node *parent, char *name, integer length;
            readable_node(child(policy, parent, name, length));
    predicate readable_companions =
        mb_companions[COMPANIONS] == \null &&
        \forall integer i; 0 <= i < COMPANIONS ==>
            mb_companions[i] != \null && valid_read_string(mb_companions[i]);
*/
#define CAN_DECIDE(policy, path) \
    (\valid_read(policy) && readable_policy(policy) && readable_companions && \
     valid_read_string(path))

/* ---- The meaning ---- */

#define NEXT_NODE child(policy, node, past_slashes(rest), first_length(rest))

/*@ // An exception in the list that starts at `one` covers the path.
    predicate one_excepts(struct mb_exception *one, char *rest) =
        (glob(one->pattern, rest) & MB_GLOB_COVERS) != 0 ||
        (one->next != \null && one_excepts(one->next, rest));
    predicate excepts(struct mb_exception *one, char *rest) =
        one != \null && one_excepts(one, rest);

    // The rule names the right and covers the path, and none of its own exceptions does.
    predicate applies(struct mb_rule *rule, char *rest, integer right) =
        holds(rule->rights, right) &&
        (rule->pattern == \null || (glob(rule->pattern, rest) & MB_GLOB_COVERS) != 0) &&
        !excepts(rule->except, rest);

    // In the list that starts at `rule`, an allow applies; a deny does; an allow without a pattern
    // names the right. The first of each pair is for a list that is not empty.
    predicate one_allows(struct mb_rule *rule, char *rest, integer right) =
        (rule->allow && applies(rule, rest, right)) ||
        (rule->next != \null && one_allows(rule->next, rest, right));
    predicate allows(struct mb_rule *rule, char *rest, integer right) =
        rule != \null && one_allows(rule, rest, right);

    predicate one_denies(struct mb_rule *rule, char *rest, integer right) =
        (!rule->allow && applies(rule, rest, right)) ||
        (rule->next != \null && one_denies(rule->next, rest, right));
    predicate denies(struct mb_rule *rule, char *rest, integer right) =
        rule != \null && one_denies(rule, rest, right);

    predicate one_offers(struct mb_rule *rule, integer right) =
        (rule->allow && rule->pattern == \null && holds(rule->rights, right)) ||
        (rule->next != \null && one_offers(rule->next, right));
    predicate offers(struct mb_rule *rule, integer right) =
        rule != \null && one_offers(rule, right);

    // A single file lends to its companions what its plain allows give, short of running.
    predicate lends(struct mb_node *single, integer right) =
        single != \null && (single->marks & MB_SINGLE) != 0 && right != MB_EXEC &&
        offers(single->rules, right);
    // `name` is that of such a file in `parent`, followed by `ending`.
    predicate borrows_by(struct mb_policy *policy, struct mb_node *parent, char *name,
                         integer length, char *ending, integer right) =
        \let stem = (size_t)(length - strlen(ending));
        length > strlen(ending) && strncmp(name + stem, ending, strlen(ending)) == 0 &&
        lends(child(policy, parent, name, stem), right);
    // The same, for one of the first `count` endings.
    predicate borrows(struct mb_policy *policy, struct mb_node *parent, char *name,
                      integer length, integer count, integer right) =
        \exists integer i;
            0 <= i < count && borrows_by(policy, parent, name, length, mb_companions[i], right);
    lemma one_more_ending:
        \forall struct mb_policy *policy, struct mb_node *parent, char *name,
                integer length, count, right; count >= 0 ==>
            (borrows(policy, parent, name, length, count + 1, right) <==>
             borrows(policy, parent, name, length, count, right) ||
             borrows_by(policy, parent, name, length, mb_companions[count], right));

    // What one node gives: by a rule, by being /proc itself, or by holding a single file.
    predicate gives(struct mb_policy *policy, struct mb_node *node, char *rest, integer right) =
        allows(node->rules, rest, right) ||
        (first_length(rest) == 0 && (node->marks & MB_PROCESSES) != 0 && right == MB_READ) ||
        (first_length(rest) > 0 && (node->marks & MB_PRIVATE_TEMPS) != 0 &&
         *after_first(rest) == '\0' &&
         borrows(policy, node, past_slashes(rest), first_length(rest), COMPANIONS, right));

    // A node on the way from `node` along `rest` gives the right; one denies it.
    predicate one_gives(struct mb_policy *policy, struct mb_node *node, char *rest, integer right) =
        gives(policy, node, rest, right) ||
        (first_length(rest) > 0 && NEXT_NODE != \null &&
         one_gives(policy, NEXT_NODE, after_first(rest), right));
    predicate given_from(struct mb_policy *policy, struct mb_node *node, char *rest,
                         integer right) = node != \null && one_gives(policy, node, rest, right);

    predicate one_takes(struct mb_policy *policy, struct mb_node *node, char *rest, integer right) =
        denies(node->rules, rest, right) ||
        (first_length(rest) > 0 && NEXT_NODE != \null &&
         one_takes(policy, NEXT_NODE, after_first(rest), right));
    predicate denied_from(struct mb_policy *policy, struct mb_node *node, char *rest,
                          integer right) = node != \null && one_takes(policy, node, rest, right);

    logic char *beneath_root(char *path) = path[0] == '/' && path[1] == '\0' ? path + 1 : path;
    predicate given(struct mb_policy *policy, char *path, integer right) =
        given_from(policy, policy->root, beneath_root(path), right);
    predicate denied(struct mb_policy *policy, char *path, integer right) =
        denied_from(policy, policy->root, beneath_root(path), right);

    // What a private name has without a rule.
    predicate private_right(struct mb_policy *policy, struct mb_node *private_dir, integer right) =
        right == MB_READ || right == MB_WRITE ||
        (right == MB_EXEC && (private_dir->marks & MB_TEMPORARY) != 0 && policy->scratch_exec);
*/

/* ---- The shapes of the contracts. Each `claim`, `given` and so on speaks of `right`. ---- */

/* `rights` is exactly what is given and not taken. MB_STAT comes with any other right, and to take
 * it is to take everything. */
#define LEAVES(rights, given, taken) \
    (EACH_USE(HAS(rights, right) <==> (given) && !(taken) && !OF(MB_STAT, taken)) && \
     (HAS(rights, MB_STAT) <==> OF(MB_STAT, (given) && !(taken)) || SOME_USE(HAS(rights, right))))

/* `mask` holds what it held on entry, and what is added. */
#define GAINS(mask, added) EACH_RIGHT(HAS(mask, right) <==> HAS(\at(mask, Pre), right) || (added))
/* It will be so, once it has what is still coming. */
#define AWAITS(mask, coming, added) \
    EACH_RIGHT(HAS(mask, right) || (coming) <==> HAS(\at(mask, Pre), right) || (added))
#define KEEPS(mask) ((mask) == \at(mask, Pre))

/* The walk's definitions once more: a prover unfolds them only where the next step is named. */
#define ONE_STEP \
    ((one_gives(policy, node, rest, right) <==> gives(policy, node, rest, right) || \
      (first_length(rest) > 0 && given_from(policy, NEXT_NODE, after_first(rest), right))) && \
     (one_takes(policy, node, rest, right) <==> denies(node->rules, rest, right) || \
      (first_length(rest) > 0 && denied_from(policy, NEXT_NODE, after_first(rest), right))))

/* clang-format on */
#endif
#endif
