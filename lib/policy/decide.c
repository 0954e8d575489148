/* The one judgement of what a box may do with a path. */
#include "policy/policy.h"

#include "base/text.h"
#include "policy/glob.h"

const char *const mb_companions[] = {".lock", "-journal", "-wal", "-shm", NULL};

/* What the rules on a path's nodes add up to. */
struct tally {
    struct mb_verdict verdict;
    unsigned allowed;
    bool parent_writable, named_writable;
    unsigned asked; /* the right whose deciding rules are wanted */
    const struct mb_rule *allowed_by, *denied_by;
};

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

/* `rest` is what remains of the path beneath the rule's node. */
static void count_rule(struct tally *tally, const struct mb_rule *rule, const char *rest)
{
    struct mb_verdict *verdict = &tally->verdict;
    unsigned match = MB_GLOB_COVERS | (*rest == '\0' ? MB_GLOB_EXACT : 0);
    if (rule->pattern != NULL)
        match = mb_glob(rule->pattern, rest);

    if (match & MB_GLOB_DEEPER) {
        *(rule->allow ? &verdict->allowed_below : &verdict->denied_below) |= rule->rights;
        if (!rule->allow && rule->rights & MB_WRITE && names_as_directory(rule->pattern, rest))
            verdict->in_denied_pattern = true;
        verdict->patterned = verdict->patterned || rule->allow;
        verdict->way = verdict->way || rule->allow;
    }
    if (!(match & MB_GLOB_COVERS))
        return;
    *(rule->allow ? &tally->allowed : &verdict->denied) |= rule->rights;
    if (rule->allow && rule->rights & MB_WRITE) {
        tally->named_writable = tally->named_writable || (rule->pattern != NULL && *rest != '\0');
        tally->parent_writable = tally->parent_writable || !(match & MB_GLOB_EXACT);
    }
    if (rule->rights & tally->asked || (rule->allow && tally->asked == MB_STAT))
        *(rule->allow ? &tally->allowed_by : &tally->denied_by) = rule;
}

/* `**` matches a directory and each thing in it exactly, so exactness says nothing of the parent.
 */
static bool parent_matches(const struct mb_rule *rule, const char *rest)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", rest);
    mb_path_pop(parent);
    return *rest != '\0' && mb_glob(rule->pattern, parent) & MB_GLOB_COVERS;
}

static void count_node(struct tally *tally, const struct mb_node *node, const char *rest)
{
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next) {
        count_rule(tally, rule, rest);
        if (rule->pattern != NULL && rule->allow && rule->rights & MB_WRITE &&
            tally->allowed & MB_WRITE && parent_matches(rule, rest))
            tally->parent_writable = true;
    }
}

/* NAME.lock and its like get what the rules on NAME allow, short of running. */
static void count_companion(struct tally *tally, const struct mb_policy *policy,
                            const struct mb_node *parent, struct mb_part name, const char *rest)
{
    for (const char *const *ending = mb_companions; *ending != NULL; ending++) {
        size_t size = strlen(*ending);
        if (name.length <= size || memcmp(name.name + name.length - size, *ending, size) != 0)
            continue;
        const struct mb_node *single =
            mb_policy_find(policy, parent, (struct mb_part){name.name, name.length - size});
        if (single == NULL || !(single->marks & MB_SINGLE))
            continue;
        unsigned before = tally->allowed;
        for (const struct mb_rule *rule = single->rules; rule != NULL; rule = rule->next)
            if (rule->allow && rule->pattern == NULL)
                count_rule(tally, rule, rest);
        tally->allowed &= before | ~(unsigned)MB_EXEC;
        tally->named_writable = tally->named_writable || *rest == '\0';
    }
}

static void count_own_node(struct tally *tally, const struct mb_node *node)
{
    struct mb_verdict *verdict = &tally->verdict;
    verdict->node = node;
    verdict->way = verdict->way || node->marks & (MB_WAY | MB_LAYERED | MB_PROCESSES);
    if (node->marks & MB_PROCESSES)
        tally->allowed |= MB_READ;
    verdict->link = node->marks & MB_SHOWN_LINK;
    verdict->pinned = node->denied_below != 0 || node->marks & MB_STANDS_IN;
    verdict->allowed_below |= node->allowed_below;
    verdict->denied_below |= node->denied_below;
    verdict->special_below = node->special_below || node->marks & (MB_LAYERED | MB_PROCESSES);
    tally->named_writable = tally->named_writable || node->marks & (MB_SINGLE | MB_MOVABLE);
}

static void count_path(struct tally *tally, const struct mb_policy *policy, const char *path)
{
    const char *rest = mb_equal(path, "/") ? "" : path;
    for (const struct mb_node *node = policy->root; node != NULL;) {
        count_node(tally, node, rest);
        struct mb_part name;
        if (!mb_path_next(&rest, &name)) {
            count_own_node(tally, node);
            return;
        }
        struct mb_verdict *verdict = &tally->verdict;
        verdict->layered = verdict->layered || node->marks & MB_LAYERED;
        verdict->diverted = verdict->diverted || node->marks & MB_PROCESSES || node->stand_in;
        if (node->marks & MB_SIBLINGS)
            count_companion(tally, policy, node, name, rest);
        node = mb_policy_find(policy, node, name);
    }
}

static struct mb_verdict conclude(const struct tally *tally)
{
    struct mb_verdict verdict = tally->verdict;
    if (verdict.denied & MB_STAT) {
        verdict.denied = MB_ALL_RIGHTS;
        verdict.way = verdict.link = false;
    }
    verdict.opens = verdict.node && verdict.node->marks & MB_START && !(verdict.denied & MB_READ);
    verdict.rights = tally->allowed & ~verdict.denied;
    if (verdict.rights != 0)
        verdict.rights |= MB_STAT;
    if (verdict.rights & MB_WRITE && (tally->parent_writable || tally->named_writable))
        verdict.entry = tally->parent_writable ? MB_ENTRY_FREE : MB_ENTRY_SINGLE;
    return verdict;
}

struct mb_verdict mb_decide(const struct mb_policy *policy, const char *path)
{
    struct tally tally = {0};
    count_path(&tally, policy, path);
    return conclude(&tally);
}

struct mb_verdict mb_decide_private(const struct mb_policy *policy, const struct mb_node *layer,
                                    const char *path)
{
    struct tally tally = {0};
    count_path(&tally, policy, path);
    tally.allowed |= MB_READ | MB_WRITE;
    if (layer->marks & MB_TEMPORARY && policy->scratch_exec)
        tally.allowed |= MB_EXEC;
    tally.parent_writable = tally.verdict.node != layer;
    /* Nothing that a rule protects lies beneath a private name. */
    tally.verdict.pinned = false;
    return conclude(&tally);
}

struct mb_verdict mb_cut_down(const struct mb_verdict *own, const struct mb_verdict *ceiling)
{
    struct mb_verdict verdict = *own;
    verdict.rights &= ceiling->rights;
    verdict.denied |= ceiling->denied;
    verdict.entry = own->entry < ceiling->entry ? own->entry : ceiling->entry;
    verdict.way = mb_visible(own, MB_DIRECTORY) && mb_visible(ceiling, MB_DIRECTORY);
    verdict.link = mb_visible(own, MB_SYMLINK) && mb_visible(ceiling, MB_SYMLINK);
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

bool mb_visible(const struct mb_verdict *verdict, enum mb_kind kind)
{
    return verdict->rights != 0 || (verdict->way && kind == MB_DIRECTORY) ||
           (verdict->link && kind == MB_SYMLINK);
}

bool mb_uniform(const struct mb_verdict *verdict, unsigned rights)
{
    unsigned gained = verdict->allowed_below & ~verdict->denied & ~verdict->rights;
    unsigned lost = verdict->denied_below & verdict->rights;
    return !verdict->special_below && !((gained | lost) & (rights | MB_STAT));
}
