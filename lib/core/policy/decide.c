/* What one box's rules allow on a path: a walk down the policy's tree adds up the rules of each
 * node that it passes. The contracts are in ACSL; decide_spec.h defines their terms. */
#include "core/policy/policy.h"

#include "core/policy/glob.h"

#include <string.h>

const char *const mb_companions[] = {".lock", "-journal", "-wal", "-shm", NULL};

/* Included here because it takes the size of mb_companions. */
#include "core/policy/decide_spec.h"

/* What the rules on a path's nodes add up to. The note_ functions change neither `allowed` nor
 * `denied`, which keeps them out of the proof of the rights. */
struct rule_totals {
    unsigned allowed, denied;
    struct mb_verdict verdict;  /* all but the rights */
    unsigned ruled;             /* `allowed`, without what a single file lends */
    unsigned denied_throughout; /* `denied`, by the rules that have no exception further down */
    bool parent_writable, named_writable, linkable, companion;
    unsigned asked; /* the right whose deciding rules are wanted */
    const struct mb_rule *allowed_by, *denied_by;
};

/* Does the path's last name match a component of `pattern` other than the last? */
/*@ assigns \nothing; */
static bool names_as_directory(const char *pattern, const char *rest)
{
    const char *name = mb_path_base(rest);
    struct mb_part part, next;
    for (bool more = mb_path_next(&pattern, &part); more && mb_path_next(&pattern, &next);
         part = next)
        if (!mb_part_is(part, "**") && mb_glob_part(part, (struct mb_part){name, strlen(name)}))
            return true;
    return false;
}

/* `**` matches a directory and each thing in it exactly, so exactness says nothing of the parent.
 */
/*@ assigns \nothing; */
static bool parent_matches(const char *pattern, const char *rest)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", rest);
    mb_path_pop(parent);
    return mb_glob(pattern, parent) & MB_GLOB_COVERS;
}

/* The rule's pattern could match something beneath the path. */
/*@ requires \valid(totals) && READABLE_RULE(rule);
    assigns totals->verdict; */
static void note_deeper(struct rule_totals *totals, const struct mb_rule *rule, const char *rest)
{
    if (rule->allow) {
        totals->verdict.allowed_below |= rule->rights;
        totals->verdict.patterned = totals->verdict.traversable = true;
        return;
    }
    totals->verdict.denied_below |= rule->rights;
    if (rule->rights & MB_WRITE && names_as_directory(rule->pattern, rest))
        totals->verdict.in_denied_pattern = true;
}

/*@ requires readable_exceptions(first) && valid_read_string(rest);
    assigns \nothing;
    ensures \result <==> excepts(first, rest); */
static bool is_excepted(const struct mb_exception *first, const char *rest)
{
    /*@ loop invariant readable_exceptions(one);
        loop invariant any: excepts(one, rest) <==> excepts(first, rest);
        loop assigns one; */
    for (const struct mb_exception *one = first; one != NULL; one = one->next) {
        //@ assert READABLE_EXCEPTION(one);
        if (mb_glob(one->pattern, rest) & MB_GLOB_COVERS)
            return true;
    }
    return false;
}

/*@ requires readable_exceptions(list) && valid_read_string(rest);
    assigns \nothing; */
static bool has_exception_below(const struct mb_exception *list, const char *rest)
{
    /*@ loop invariant readable_exceptions(list);
        loop assigns list; */
    for (; list != NULL; list = list->next) {
        //@ assert READABLE_EXCEPTION(list);
        if (mb_glob(list->pattern, rest) & MB_GLOB_DEEPER)
            return true;
    }
    return false;
}

/* The rule's pattern gave `match`, and one of its exceptions covers the path if `excepted`. */
/*@ requires \valid(totals) && READABLE_RULE(rule) && valid_read_string(rest);
    assigns totals->verdict, totals->denied_throughout; */
static void note_exception(struct rule_totals *totals, const struct mb_rule *rule, const char *rest,
                           unsigned match, bool excepted)
{
    bool below = !excepted && has_exception_below(rule->except, rest);
    if (rule->allow && excepted)
        totals->verdict.excepted |= rule->rights;
    else if (rule->allow && below)
        totals->verdict.excepted_below |= rule->rights;
    else if (excepted)
        totals->verdict.spared |= rule->rights;
    else if (!rule->allow && match & MB_GLOB_COVERS && !below)
        totals->denied_throughout |= rule->rights;
}

/* The rule covers the path. `match` is what its pattern gave, if it has one. */
/*@ requires \valid(totals) && READABLE_RULE(rule) && \valid_read(rest);
    assigns totals->allowed_by, totals->denied_by, totals->named_writable, totals->parent_writable;
 */
static void note_cover(struct rule_totals *totals, const struct mb_rule *rule, const char *rest,
                       unsigned match)
{
    if (!rule->allow) {
        if (rule->rights & totals->asked)
            totals->denied_by = rule;
        return;
    }
    if (rule->rights & totals->asked || totals->asked == MB_STAT)
        totals->allowed_by = rule;
    if (!(rule->rights & MB_WRITE) || *rest == '\0')
        return;
    if (rule->pattern != NULL)
        totals->named_writable = true;
    if (!(match & MB_GLOB_EXACT) || parent_matches(rule->pattern, rest))
        totals->parent_writable = true;
}

/* The node is the path's own. */
/*@ requires \valid(totals) && READABLE_NODE(node);
    assigns totals->verdict, totals->named_writable, totals->linkable; */
static void note_own_node(struct rule_totals *totals, const struct mb_node *node)
{
    const unsigned marks = node->marks;
    totals->verdict.node = node;
    totals->verdict.traversable |= (marks & (MB_TRAVERSABLE | MB_PRIVATE_DIR | MB_PROCESSES)) != 0;
    totals->verdict.link = marks & MB_SHOWN_LINK;
    totals->verdict.openable = (marks & (MB_START | MB_OPENABLE | MB_ANCESTOR)) != 0;
    totals->verdict.immovable = node->denied_below != 0 || marks & MB_REDIRECT_TARGET;
    totals->verdict.allowed_below |= node->allowed_below;
    totals->verdict.denied_below |= node->denied_below;
    totals->verdict.special_below = node->special_below || marks & (MB_PRIVATE_DIR | MB_PROCESSES);
    totals->named_writable |= (marks & (MB_SINGLE | MB_MOVABLE)) != 0;
    totals->linkable = (marks & MB_LINKABLE) != 0;
}

/* The node is a directory above the path. */
/*@ requires \valid(totals) && READABLE_NODE(node);
    assigns totals->verdict; */
static void note_above(struct rule_totals *totals, const struct mb_node *node)
{
    if (node->marks & MB_PRIVATE_DIR)
        totals->verdict.in_private_dir = true;
    if (node->marks & MB_PROCESSES || node->redirect != NULL)
        totals->verdict.redirected = true;
}

/* `rest` is what remains of the path beneath the rule's node. */
/*@ requires \valid(totals) && READABLE_RULE(rule) && valid_read_string(rest);
    assigns *totals;
    ensures allow: GAINS(totals->allowed, rule->allow && applies(rule, rest, right));
    ensures deny: GAINS(totals->denied, !rule->allow && applies(rule, rest, right)); */
static void count_rule(struct rule_totals *totals, const struct mb_rule *rule, const char *rest)
{
    unsigned match = rule->pattern != NULL ? mb_glob(rule->pattern, rest) : MB_GLOB_COVERS;
    bool excepted = is_excepted(rule->except, rest);
    if (match != 0)
        note_exception(totals, rule, rest, match, excepted);
    if (excepted)
        return;
    if (match & MB_GLOB_DEEPER)
        note_deeper(totals, rule, rest);
    if (!(match & MB_GLOB_COVERS))
        return;
    note_cover(totals, rule, rest, match);
    if (rule->allow) {
        totals->allowed |= rule->rights;
        totals->ruled |= rule->rights;
    } else {
        totals->denied |= rule->rights;
    }
}

/*@ requires \valid(totals) && readable_rules(first) && valid_read_string(rest);
    assigns *totals;
    ensures GAINS(totals->allowed, allows(first, rest, right));
    ensures GAINS(totals->denied, denies(first, rest, right)); */
static void count_rules(struct rule_totals *totals, const struct mb_rule *first, const char *rest)
{
    /*@ loop invariant walk: readable_rules(rule) &&
            AWAITS(totals->allowed, allows(rule, rest, right), allows(first, rest, right)) &&
            AWAITS(totals->denied, denies(rule, rest, right), denies(first, rest, right));
        loop assigns rule, *totals; */
    for (const struct mb_rule *rule = first; rule != NULL; rule = rule->next)
        count_rule(totals, rule, rest);
}

/* The path is a companion of the single file that has these rules. */
/*@ requires \valid(totals) && readable_rules(first) && valid_read_string(rest);
    assigns *totals;
    ensures lent: GAINS(totals->allowed, offers(first, right) && right != MB_EXEC);
    ensures KEEPS(totals->denied); */
static void count_lent(struct rule_totals *totals, const struct mb_rule *first, const char *rest)
{
    unsigned offered = 0;
    /*@ loop invariant readable_rules(rule) && KEEPS(totals->allowed) && KEEPS(totals->denied) &&
            EACH_RIGHT(HAS(offered, right) || offers(rule, right) <==> offers(first, right));
        loop assigns rule, offered, *totals; */
    for (const struct mb_rule *rule = first; rule != NULL; rule = rule->next) {
        //@ assert READABLE_RULE(rule);
        if (rule->allow && rule->pattern == NULL) {
            note_cover(totals, rule, rest, MB_GLOB_COVERS);
            offered |= rule->rights;
        }
    }
    totals->named_writable = totals->companion = true;
    totals->allowed |= offered & ~(unsigned)MB_EXEC;
}

/* NAME.lock and its like get what the rules on NAME allow, short of running. */
/*@ requires \valid(totals) && CAN_DECIDE(policy, rest) && parent != \null;
    requires READABLE_PART(name) && valid_read_string(ending);
    assigns *totals;
    ensures GAINS(totals->allowed,
                  borrows_by(policy, parent, name.name, name.length, ending, right));
    ensures KEEPS(totals->denied); */
static void count_ending(struct rule_totals *totals, const struct mb_policy *policy,
                         const struct mb_node *parent, struct mb_part name, const char *ending,
                         const char *rest)
{
    size_t size = strlen(ending);
    if (name.length <= size || strncmp(name.name + (name.length - size), ending, size) != 0)
        return;
    const struct mb_node *single =
        mb_policy_find(policy, parent, (struct mb_part){name.name, name.length - size});
    if (single != NULL && single->marks & MB_SINGLE)
        count_lent(totals, single->rules, rest);
}

/*@ requires \valid(totals) && CAN_DECIDE(policy, rest) && parent != \null && READABLE_PART(name);
    assigns *totals;
    ensures GAINS(totals->allowed,
                  borrows(policy, parent, name.name, name.length, COMPANIONS, right));
    ensures KEEPS(totals->denied); */
static void count_companion(struct rule_totals *totals, const struct mb_policy *policy,
                            const struct mb_node *parent, struct mb_part name, const char *rest)
{
    /*@ loop invariant 0 <= i <= COMPANIONS && KEEPS(totals->denied) &&
            GAINS(totals->allowed, borrows(policy, parent, name.name, name.length, i, right));
        loop assigns i, *totals; */
    for (int i = 0; mb_companions[i] != NULL; i++)
        count_ending(totals, policy, parent, name, mb_companions[i], rest);
}

/*@ requires \valid(totals) && CAN_DECIDE(policy, path);
    assigns *totals;
    ensures allow: GAINS(totals->allowed, given(policy, path, right));
    ensures deny: GAINS(totals->denied, denied(policy, path, right)); */
static void count_path(struct rule_totals *totals, const struct mb_policy *policy, const char *path)
{
    const char *rest = mb_path_is_root(path) ? path + 1 : path;
    struct mb_part name;
    /*@ loop invariant readable_node(node) && valid_read_string(rest);
        loop invariant walk:
            AWAITS(totals->allowed, given_from(policy, node, rest, right),
                   given(policy, path, right)) &&
            AWAITS(totals->denied, denied_from(policy, node, rest, right),
                   denied(policy, path, right));
        loop assigns node, rest, name, *totals; */
    for (const struct mb_node *node = policy->root; node != NULL;) {
        //@ assert READABLE_NODE(node) && readable_rules(node->rules);
        //@ assert EACH_RIGHT(ONE_STEP);
        count_rules(totals, node->rules, rest);
        if (!mb_path_next(&rest, &name)) {
            note_own_node(totals, node);
            //@ ghost spell_out(MB_READ);
            if (node->marks & MB_PROCESSES)
                totals->allowed |= MB_READ;
            return;
        }
        note_above(totals, node);
        if (node->marks & MB_PRIVATE_TEMPS && *rest == '\0')
            count_companion(totals, policy, node, name, rest);
        node = mb_policy_find(policy, node, name);
    }
}

/* The rights are tested one by one so that provers can follow. */
/*@ assigns \nothing;
    ensures rights: LEAVES(\result, HAS(allowed, right), HAS(denied, right)); */
static unsigned rights_left(unsigned allowed, unsigned denied)
{
    if (denied & MB_STAT)
        return 0;
    unsigned rights = allowed & ~denied;
    //@ ghost spell_out(MB_STAT);
    if (rights & MB_READ || rights & MB_WRITE || rights & MB_EXEC)
        rights |= MB_STAT;
    return rights;
}

/* The verdict, but for its rights and its entry. A denied directory can still be passed through if
 * an exception beneath it leaves a right: `deny stat /a except /a/b` must not hide the way to b. */
/*@ requires \valid_read(totals);
    assigns \nothing; */
static struct mb_verdict apply_denies(const struct rule_totals *totals)
{
    struct mb_verdict verdict = totals->verdict;
    verdict.denied = totals->denied & MB_STAT ? MB_ALL_RIGHTS : totals->denied;
    if (totals->denied & MB_STAT)
        verdict.link = false;
    if (verdict.denied & MB_READ)
        verdict.openable = false;
    if (totals->denied_throughout & MB_STAT) {
        verdict.traversable = false;
        return verdict;
    }
    verdict.spared_below = verdict.denied & ~totals->denied_throughout;
    verdict.allowed_below |= totals->allowed & verdict.spared_below;
    if (totals->allowed & verdict.spared_below)
        verdict.traversable = verdict.patterned = true;
    return verdict;
}

/*@ requires \valid_read(totals);
    assigns \nothing;
    ensures LEAVES(\result.rights, HAS(totals->allowed, right), HAS(totals->denied, right)); */
static struct mb_verdict conclude(const struct rule_totals *totals)
{
    struct mb_verdict verdict = apply_denies(totals);
    verdict.rights = rights_left(totals->allowed, totals->denied);
    if (verdict.rights & MB_WRITE && (totals->parent_writable || totals->named_writable))
        verdict.entry = totals->parent_writable ? MB_ENTRY_FREE
                        : totals->linkable      ? MB_ENTRY_LINK
                                                : MB_ENTRY_SINGLE;
    if (totals->companion)
        verdict.lent = verdict.rights & ~rights_left(totals->ruled, totals->denied);
    return verdict;
}

/*@ requires CAN_DECIDE(policy, path);
    assigns \nothing;
    ensures deny_wins: EACH_RIGHT(
        denied(policy, path, right) || denied(policy, path, MB_STAT) ==>
        !HAS(\result.rights, right));
    ensures needs_rule: EACH_RIGHT(
        HAS(\result.rights, right) ==>
        given(policy, path, right) || (right == MB_STAT && SOME_USE(given(policy, path, right))));
    ensures exact:
        LEAVES(\result.rights, given(policy, path, right), denied(policy, path, right)); */
struct mb_verdict mb_decide(const struct mb_policy *policy, const char *path)
{
    struct rule_totals totals = {0};
    count_path(&totals, policy, path);
    return conclude(&totals);
}

/*@ requires CAN_DECIDE(policy, path) && READS(private_dir, marks);
    assigns \nothing;
    ensures deny_wins: EACH_RIGHT(
        denied(policy, path, right) || denied(policy, path, MB_STAT) ==>
        !HAS(\result.rights, right));
    ensures exact: LEAVES(\result.rights,
        given(policy, path, right) || private_right(policy, private_dir, right),
        denied(policy, path, right)); */
struct mb_verdict mb_decide_private(const struct mb_policy *policy,
                                    const struct mb_node *private_dir, const char *path)
{
    struct rule_totals totals = {0};
    count_path(&totals, policy, path);
    //@ ghost spell_out(MB_READ | MB_WRITE); spell_out(MB_USE);
    totals.allowed |= MB_READ | MB_WRITE;
    if (private_dir->marks & MB_TEMPORARY && policy->scratch_exec)
        totals.allowed |= MB_EXEC;
    totals.companion = false;
    totals.parent_writable = totals.verdict.node != private_dir;
    /* Nothing that a rule protects lies beneath a private name. */
    totals.verdict.immovable = false;
    return conclude(&totals);
}

void mb_decide_kind(struct mb_verdict *verdict, enum mb_kind kind)
{
    if (kind == MB_REGULAR || kind == MB_MISSING)
        return;
    verdict->rights &= ~verdict->lent;
    if (verdict->lent & MB_WRITE)
        verdict->entry = MB_ENTRY_FIXED;
}

const struct mb_rule *mb_deciding_rule(const struct mb_policy *policy, const char *path,
                                       unsigned right)
{
    struct rule_totals totals = {.asked = right}, hiding = {.asked = MB_STAT};
    count_path(&totals, policy, path);
    count_path(&hiding, policy, path);
    if (totals.denied_by != NULL || hiding.denied_by != NULL)
        return totals.denied_by != NULL ? totals.denied_by : hiding.denied_by;
    if (right != MB_STAT || totals.allowed == 0 || conclude(&totals).rights != 0)
        return totals.allowed_by;
    /* Denies took every right that would have brought MB_STAT. */
    totals = (struct rule_totals){.asked = totals.allowed};
    count_path(&totals, policy, path);
    return totals.denied_by;
}

bool mb_verdict_is_uniform(const struct mb_verdict *verdict, unsigned rights)
{
    unsigned denied_throughout = verdict->denied & ~verdict->spared_below;
    unsigned gained = verdict->allowed_below & ~denied_throughout & ~verdict->rights;
    unsigned lost = (verdict->denied_below | verdict->excepted_below) & verdict->rights;
    return !verdict->special_below && !((gained | lost) & (rights | MB_STAT));
}
