/* The one judgement of what a box may do with a path. decide_spec.h explains the contracts. */
#include "core/policy/policy.h"

#include "core/policy/glob.h"

#include <string.h>

const char *const mb_companions[] = {".lock", "-journal", "-wal", "-shm", NULL};

/* This needs the size of the table above. */
#include "core/policy/decide_spec.h"

/* What the rules on a path's nodes add up to. The note_ functions touch no right. */
struct tally {
    unsigned allowed, denied;
    struct mb_verdict verdict; /* all but the rights */
    unsigned ruled;            /* `allowed`, without what a single file lends */
    bool parent_writable, named_writable, linkable, companion;
    unsigned asked; /* the right whose deciding rules are wanted */
    const struct mb_rule *allowed_by, *denied_by;
};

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
/*@ requires \valid(tally) && READABLE_RULE(rule);
    assigns tally->verdict; */
static void note_deeper(struct tally *tally, const struct mb_rule *rule, const char *rest)
{
    if (rule->allow) {
        tally->verdict.allowed_below |= rule->rights;
        tally->verdict.patterned = tally->verdict.way = true;
        return;
    }
    tally->verdict.denied_below |= rule->rights;
    if (rule->rights & MB_WRITE && names_as_directory(rule->pattern, rest))
        tally->verdict.in_denied_pattern = true;
}

/* The rule has an exception, which gave `match`. */
/*@ requires \valid(tally) && READABLE_RULE(rule);
    assigns tally->verdict; */
static void note_exception(struct tally *tally, const struct mb_rule *rule, unsigned match)
{
    if (match & MB_GLOB_COVERS)
        tally->verdict.excepted |= rule->rights;
    else if (match & MB_GLOB_DEEPER)
        tally->verdict.excepted_below |= rule->rights;
}

/* The rule covers the path. `match` is what its pattern gave, if it has one. */
/*@ requires \valid(tally) && READABLE_RULE(rule) && \valid_read(rest);
    assigns tally->allowed_by, tally->denied_by, tally->named_writable, tally->parent_writable; */
static void note_cover(struct tally *tally, const struct mb_rule *rule, const char *rest,
                       unsigned match)
{
    if (!rule->allow) {
        if (rule->rights & tally->asked)
            tally->denied_by = rule;
        return;
    }
    if (rule->rights & tally->asked || tally->asked == MB_STAT)
        tally->allowed_by = rule;
    if (!(rule->rights & MB_WRITE) || *rest == '\0')
        return;
    if (rule->pattern != NULL)
        tally->named_writable = true;
    if (!(match & MB_GLOB_EXACT) || parent_matches(rule->pattern, rest))
        tally->parent_writable = true;
}

/* The node is the path's own. */
/*@ requires \valid(tally) && READABLE_NODE(node);
    assigns tally->verdict, tally->named_writable, tally->linkable; */
static void note_own_node(struct tally *tally, const struct mb_node *node)
{
    const unsigned marks = node->marks;
    tally->verdict.node = node;
    tally->verdict.way |= (marks & (MB_WAY | MB_LAYERED | MB_PROCESSES)) != 0;
    tally->verdict.link = marks & MB_SHOWN_LINK;
    tally->verdict.opens = (marks & (MB_START | MB_OPENS)) != 0;
    tally->verdict.pinned = node->denied_below != 0 || marks & MB_REDIRECT_TARGET;
    tally->verdict.allowed_below |= node->allowed_below;
    tally->verdict.denied_below |= node->denied_below;
    tally->verdict.special_below = node->special_below || marks & (MB_LAYERED | MB_PROCESSES);
    tally->named_writable |= (marks & (MB_SINGLE | MB_MOVABLE)) != 0;
    tally->linkable = (marks & MB_LINKABLE) != 0;
}

/* The node is a directory above the path. */
/*@ requires \valid(tally) && READABLE_NODE(node);
    assigns tally->verdict; */
static void note_above(struct tally *tally, const struct mb_node *node)
{
    if (node->marks & MB_LAYERED)
        tally->verdict.layered = true;
    if (node->marks & MB_PROCESSES || node->redirect != NULL)
        tally->verdict.diverted = true;
}

/* `rest` is what remains of the path beneath the rule's node. */
/*@ requires \valid(tally) && READABLE_RULE(rule) && valid_read_string(rest);
    assigns *tally;
    ensures allow: GAINS(tally->allowed, rule->allow && applies(rule, rest, right));
    ensures deny: GAINS(tally->denied, !rule->allow && applies(rule, rest, right)); */
static void count_rule(struct tally *tally, const struct mb_rule *rule, const char *rest)
{
    unsigned match = rule->pattern != NULL ? mb_glob(rule->pattern, rest) : MB_GLOB_COVERS;
    if (rule->except != NULL) {
        unsigned exception = mb_glob(rule->except, rest);
        if (match != 0)
            note_exception(tally, rule, exception);
        if (exception & MB_GLOB_COVERS)
            return;
    }
    if (match & MB_GLOB_DEEPER)
        note_deeper(tally, rule, rest);
    if (!(match & MB_GLOB_COVERS))
        return;
    note_cover(tally, rule, rest, match);
    if (rule->allow) {
        tally->allowed |= rule->rights;
        tally->ruled |= rule->rights;
    } else {
        tally->denied |= rule->rights;
    }
}

/*@ requires \valid(tally) && readable_rules(first) && valid_read_string(rest);
    assigns *tally;
    ensures GAINS(tally->allowed, allows(first, rest, right));
    ensures GAINS(tally->denied, denies(first, rest, right)); */
static void count_rules(struct tally *tally, const struct mb_rule *first, const char *rest)
{
    /*@ loop invariant walk: readable_rules(rule) &&
            AWAITS(tally->allowed, allows(rule, rest, right), allows(first, rest, right)) &&
            AWAITS(tally->denied, denies(rule, rest, right), denies(first, rest, right));
        loop assigns rule, *tally; */
    for (const struct mb_rule *rule = first; rule != NULL; rule = rule->next)
        count_rule(tally, rule, rest);
}

/* The path is a companion of the single file that has these rules. */
/*@ requires \valid(tally) && readable_rules(first) && valid_read_string(rest);
    assigns *tally;
    ensures lent: GAINS(tally->allowed, offers(first, right) && right != MB_EXEC);
    ensures KEEPS(tally->denied); */
static void count_lent(struct tally *tally, const struct mb_rule *first, const char *rest)
{
    unsigned offered = 0;
    /*@ loop invariant readable_rules(rule) && KEEPS(tally->allowed) && KEEPS(tally->denied) &&
            EACH_RIGHT(HAS(offered, right) || offers(rule, right) <==> offers(first, right));
        loop assigns rule, offered, *tally; */
    for (const struct mb_rule *rule = first; rule != NULL; rule = rule->next) {
        //@ assert READABLE_RULE(rule);
        if (rule->allow && rule->pattern == NULL) {
            note_cover(tally, rule, rest, MB_GLOB_COVERS);
            offered |= rule->rights;
        }
    }
    tally->named_writable = tally->companion = true;
    tally->allowed |= offered & ~(unsigned)MB_EXEC;
}

/* NAME.lock and its like get what the rules on NAME allow, short of running. */
/*@ requires \valid(tally) && CAN_DECIDE(policy, rest) && parent != \null;
    requires READABLE_PART(name) && valid_read_string(ending);
    assigns *tally;
    ensures GAINS(tally->allowed,
                  borrows_by(policy, parent, name.name, name.length, ending, right));
    ensures KEEPS(tally->denied); */
static void count_ending(struct tally *tally, const struct mb_policy *policy,
                         const struct mb_node *parent, struct mb_part name, const char *ending,
                         const char *rest)
{
    size_t size = strlen(ending);
    if (name.length <= size || strncmp(name.name + (name.length - size), ending, size) != 0)
        return;
    const struct mb_node *single =
        mb_policy_find(policy, parent, (struct mb_part){name.name, name.length - size});
    if (single != NULL && single->marks & MB_SINGLE)
        count_lent(tally, single->rules, rest);
}

/*@ requires \valid(tally) && CAN_DECIDE(policy, rest) && parent != \null && READABLE_PART(name);
    assigns *tally;
    ensures GAINS(tally->allowed,
                  borrows(policy, parent, name.name, name.length, COMPANIONS, right));
    ensures KEEPS(tally->denied); */
static void count_companion(struct tally *tally, const struct mb_policy *policy,
                            const struct mb_node *parent, struct mb_part name, const char *rest)
{
    /*@ loop invariant 0 <= i <= COMPANIONS && KEEPS(tally->denied) &&
            GAINS(tally->allowed, borrows(policy, parent, name.name, name.length, i, right));
        loop assigns i, *tally; */
    for (int i = 0; mb_companions[i] != NULL; i++)
        count_ending(tally, policy, parent, name, mb_companions[i], rest);
}

/*@ requires \valid(tally) && CAN_DECIDE(policy, path);
    assigns *tally;
    ensures allow: GAINS(tally->allowed, given(policy, path, right));
    ensures deny: GAINS(tally->denied, denied(policy, path, right)); */
static void count_path(struct tally *tally, const struct mb_policy *policy, const char *path)
{
    const char *rest = mb_path_is_root(path) ? path + 1 : path;
    struct mb_part name;
    /*@ loop invariant readable_node(node) && valid_read_string(rest);
        loop invariant walk:
            AWAITS(tally->allowed, given_from(policy, node, rest, right),
                   given(policy, path, right)) &&
            AWAITS(tally->denied, denied_from(policy, node, rest, right),
                   denied(policy, path, right));
        loop assigns node, rest, name, *tally; */
    for (const struct mb_node *node = policy->root; node != NULL;) {
        //@ assert READABLE_NODE(node) && readable_rules(node->rules);
        //@ assert EACH_RIGHT(ONE_STEP);
        count_rules(tally, node->rules, rest);
        if (!mb_path_next(&rest, &name)) {
            note_own_node(tally, node);
            //@ ghost spell_out(MB_READ);
            if (node->marks & MB_PROCESSES)
                tally->allowed |= MB_READ;
            return;
        }
        note_above(tally, node);
        if (node->marks & MB_SIBLINGS && *rest == '\0')
            count_companion(tally, policy, node, name, rest);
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

/*@ requires \valid_read(tally);
    assigns \nothing;
    ensures LEAVES(\result.rights, HAS(tally->allowed, right), HAS(tally->denied, right)); */
static struct mb_verdict conclude(const struct tally *tally)
{
    struct mb_verdict verdict = tally->verdict;
    verdict.denied = tally->denied;
    if (verdict.denied & MB_STAT) {
        verdict.denied = MB_ALL_RIGHTS;
        verdict.way = verdict.link = false;
    }
    if (verdict.denied & MB_READ)
        verdict.opens = false;
    verdict.rights = rights_left(tally->allowed, tally->denied);
    if (verdict.rights & MB_WRITE && (tally->parent_writable || tally->named_writable))
        verdict.entry = tally->parent_writable ? MB_ENTRY_FREE
                        : tally->linkable      ? MB_ENTRY_LINK
                                               : MB_ENTRY_SINGLE;
    if (tally->companion)
        verdict.lent = verdict.rights & ~rights_left(tally->ruled, tally->denied);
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
    struct tally tally = {0};
    count_path(&tally, policy, path);
    return conclude(&tally);
}

/*@ requires CAN_DECIDE(policy, path) && READS(layer, marks);
    assigns \nothing;
    ensures deny_wins: EACH_RIGHT(
        denied(policy, path, right) || denied(policy, path, MB_STAT) ==>
        !HAS(\result.rights, right));
    ensures exact: LEAVES(\result.rights,
        given(policy, path, right) || private_right(policy, layer, right),
        denied(policy, path, right)); */
struct mb_verdict mb_decide_private(const struct mb_policy *policy, const struct mb_node *layer,
                                    const char *path)
{
    struct tally tally = {0};
    count_path(&tally, policy, path);
    //@ ghost spell_out(MB_READ | MB_WRITE); spell_out(MB_USE);
    tally.allowed |= MB_READ | MB_WRITE;
    if (layer->marks & MB_TEMPORARY && policy->scratch_exec)
        tally.allowed |= MB_EXEC;
    tally.companion = false;
    tally.parent_writable = tally.verdict.node != layer;
    /* Nothing that a rule protects lies beneath a private name. */
    tally.verdict.pinned = false;
    return conclude(&tally);
}

void mb_decide_kind(struct mb_verdict *verdict, enum mb_kind kind)
{
    if (kind == MB_REGULAR || kind == MB_MISSING)
        return;
    verdict->rights &= ~verdict->lent;
    if (verdict->lent & MB_WRITE)
        verdict->entry = MB_ENTRY_FIXED;
}

struct mb_verdict mb_verdict_intersect(const struct mb_verdict *own,
                                       const struct mb_verdict *ceiling)
{
    struct mb_verdict verdict = *own;
    verdict.rights &= ceiling->rights;
    verdict.denied |= ceiling->denied;
    verdict.lent |= ceiling->lent;
    verdict.excepted |= ceiling->excepted & own->rights;
    verdict.excepted_below |= ceiling->excepted_below;
    verdict.entry = own->entry < ceiling->entry ? own->entry : ceiling->entry;
    verdict.way =
        mb_verdict_is_visible(own, MB_DIRECTORY) && mb_verdict_is_visible(ceiling, MB_DIRECTORY);
    verdict.link =
        mb_verdict_is_visible(own, MB_SYMLINK) && mb_verdict_is_visible(ceiling, MB_SYMLINK);
    verdict.opens =
        (own->opens || own->rights & MB_READ) && (ceiling->opens || ceiling->rights & MB_READ);
    verdict.pinned |= ceiling->pinned;
    verdict.in_denied_pattern |= ceiling->in_denied_pattern;
    verdict.allowed_below |= ceiling->allowed_below;
    verdict.denied_below |= ceiling->denied_below;
    verdict.special_below |= ceiling->special_below;
    verdict.patterned |= ceiling->patterned || (own->rights != 0 && ceiling->way);
    verdict.layered |= ceiling->layered;
    verdict.diverted |= ceiling->diverted;
    return verdict;
}

const struct mb_rule *mb_deciding_rule(const struct mb_policy *policy, const char *path,
                                       unsigned right)
{
    struct tally tally = {.asked = right}, hiding = {.asked = MB_STAT};
    count_path(&tally, policy, path);
    count_path(&hiding, policy, path);
    if (tally.denied_by != NULL || hiding.denied_by != NULL)
        return tally.denied_by != NULL ? tally.denied_by : hiding.denied_by;
    if (right != MB_STAT || tally.allowed == 0 || conclude(&tally).rights != 0)
        return tally.allowed_by;
    /* Denies took every right that would have brought MB_STAT. */
    tally = (struct tally){.asked = tally.allowed};
    count_path(&tally, policy, path);
    return tally.denied_by;
}

bool mb_verdict_is_visible(const struct mb_verdict *verdict, enum mb_kind kind)
{
    return verdict->rights != 0 || (verdict->way && kind == MB_DIRECTORY) ||
           (verdict->link && kind == MB_SYMLINK);
}

bool mb_verdict_is_uniform(const struct mb_verdict *verdict, unsigned rights)
{
    unsigned gained = verdict->allowed_below & ~verdict->denied & ~verdict->rights;
    unsigned lost = (verdict->denied_below | verdict->excepted_below) & verdict->rights;
    return !verdict->special_below && !((gained | lost) & (rights | MB_STAT));
}
