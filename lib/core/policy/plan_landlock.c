#include "core/policy/plan_landlock.h"

#include "base/text.h"
#include "core/syscalls/syscalls.h"

static bool landlock_can_express(const struct mb_node *node, const struct mb_rule *rule,
                                 unsigned rights)
{
    if (!rule->allow)
        return !(rule->rights & MB_READ);
    if (rule->except != NULL)
        return false;
    if (rights & MB_READ || node->marks & MB_PROCESSES)
        return true;
    /* Landlock has no patterns, and takes running a file for reading it. */
    return !(rule->rights & (rule->pattern != NULL ? MB_READ | MB_EXEC : MB_EXEC));
}

/* The families of calls that stay trapped for the sake of one node. */
static unsigned traps_for(const struct mb_policy *policy, const struct mb_node *node)
{
    char path[PATH_MAX];
    if (!mb_node_path(node, path))
        return MB_TRAP_FILES;
    unsigned traps = 0;
    /* Landlock swaps no file. Programs read the account files and /etc/hosts through the C library,
     * so it is enough to trap the open(2) calls that look like its own. Any other gets EACCES. */
    if (node->redirect != NULL) {
        if (node->redirect->target != NULL ||
            !(mb_equal(path, "/etc/passwd") || mb_equal(path, "/etc/group") ||
              mb_equal(path, "/etc/hosts")))
            return MB_TRAP_FILES;
        traps |= MB_TRAP_LIBC_READ;
    }
    unsigned rights = mb_decide(policy, path).rights;
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next) {
        if (!rule->allow && rule->rights & MB_STAT)
            return MB_TRAP_FILES;
        if (!landlock_can_express(node, rule, rights))
            traps |= MB_TRAP_READ;
    }
    return traps;
}

void mb_plan_leave_to_landlock(const struct mb_policy *policy, struct mb_plan *plan)
{
    bool sees_all = mb_decide(policy, "/").rights == MB_STAT &&
                    !(mb_decide(policy, "/proc/any").rights & MB_READ);
    if (!policy->tolerates_metadata && !sees_all)
        return;
    unsigned needed = 0;
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node))
        if (node->rules != NULL || node->redirect != NULL)
            needed |= traps_for(policy, node);
    if (needed & MB_TRAP_STAT || (needed != 0 && !policy->tolerates_metadata))
        return;
    /* Writing stays trapped: only the monitor can make a private file under a name in /tmp. */
    plan->traps = (plan->traps & ~(unsigned)(MB_TRAP_READ | MB_TRAP_STAT | MB_TRAP_LIST)) | needed;
    plan->shows_metadata = true;
    plan->landlock_reads = !(needed & MB_TRAP_READ);
}

void mb_plan_take_back_from_landlock(struct mb_plan *plan)
{
    if (plan->view)
        return;
    plan->traps = (plan->traps & ~(unsigned)MB_TRAP_LIBC_READ) | MB_TRAP_FILES;
    plan->shows_metadata = plan->landlock_reads = false;
}
