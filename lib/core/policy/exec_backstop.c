#include "core/policy/exec_backstop.h"

#include "core/syscalls/syscalls.h"

/* A Landlock rule is tied to an inode, so it follows neither a pattern nor a replaced file. */
static bool runs_later_files(const struct mb_node *node, const struct mb_verdict *verdict)
{
    if (verdict->rights & (MB_READ | MB_EXEC))
        return verdict->rights & MB_EXEC &&
               (verdict->entry == MB_ENTRY_SINGLE || verdict->entry == MB_ENTRY_LINK);
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (rule->allow && rule->pattern != NULL && rule->rights & MB_EXEC)
            return true;
    return false;
}

const char *mb_exec_backstop_obstacle(const struct mb_policy *policy, const struct mb_plan *plan)
{
    if (plan->view && !(plan->traps & MB_TRAP_READ))
        return NULL;
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (node->rules == NULL || node->marks & MB_PROCESSES || !mb_node_path(node, path))
            continue;
        struct mb_verdict verdict = mb_decide(policy, path);
        bool is_tree = node->kind != MB_REGULAR && node->kind != MB_SPECIAL;
        if (is_tree && verdict.rights & (MB_READ | MB_EXEC) &&
            (verdict.denied_below | verdict.excepted_below) & (MB_READ | MB_STAT))
            return "a debugged process could run, and so read, a program that is denied within a "
                   "granted directory";
        if (!plan->view && runs_later_files(node, &verdict))
            return "without the view, a debugged process needs exec granted on whole directories, "
                   "and not on a pattern or a single output";
    }
    return NULL;
}
