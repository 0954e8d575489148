#include "core/policy/plan.h"

#include "base/text.h"
#include "core/syscalls/syscalls.h"

/* What a walk over the policy finds. */
struct findings {
    const char *obstacle;  /* something that mounts cannot express */
    bool managed_names;    /* names come and go in a directory that the view mirrors */
    bool nested_read_only; /* beneath something writable, where only its mount guards it */
    bool uneven_exec;      /* moving a file within a writable tree could let it run */
    unsigned writable_trees;
};

bool mb_plan_mirrors(const struct mb_verdict *verdict)
{
    return !(verdict->rights & MB_READ) || !mb_verdict_is_uniform(verdict, MB_READ | MB_WRITE);
}

static bool has_deny(const struct mb_node *node)
{
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (!rule->allow)
            return true;
    return false;
}

bool mb_plan_has_plain_scratch(const struct mb_verdict *verdict)
{
    const struct mb_node *node = verdict->node;
    if (node == NULL || (node->marks & MB_PRIVATE_DIR) != MB_TEMPORARY || node->rules != NULL ||
        verdict->rights != 0 || verdict->denied != 0 || verdict->denied_below != node->denied_below)
        return false;
    for (const struct mb_node *child = node->first_child; child; child = child->next_sibling)
        if (has_deny(child) || child->marks & MB_MOVABLE ||
            (child->kind == MB_MISSING && child->allowed_below & MB_WRITE))
            return false;
    return true;
}

static void scan_pattern(struct findings *findings, const struct mb_node *node,
                         const struct mb_rule *rule, const struct mb_verdict *verdict)
{
    unsigned nearby = (verdict->rights & MB_USE) | verdict->allowed_below;
    if (node->marks & MB_TEMPORARY || verdict->special_below)
        nearby |= MB_READ | MB_WRITE;
    unsigned changed = rule->allow ? rule->rights & ~verdict->rights & ~verdict->denied
                                   : rule->rights & (nearby != 0 ? nearby | MB_STAT : 0);
    if (changed == 0)
        return;
    if (changed == MB_EXEC && (!rule->allow || verdict->rights & MB_READ))
        findings->uneven_exec = findings->uneven_exec || nearby & MB_WRITE;
    else if (!rule->allow || changed & MB_WRITE)
        findings->obstacle = "a pattern denies, or grants writing to, names that may come later";
    else if (!(changed & MB_READ) || strstr(rule->pattern, "**") != NULL)
        findings->obstacle = "a pattern reaches to any depth, or does not grant reading";
    else if (verdict->in_private_dir || node->marks & MB_PRIVATE_DIR)
        findings->nested_read_only = true;
}

static bool holds_start(const struct mb_node *node)
{
    for (const struct mb_node *child = node->first_child; child; child = child->next_sibling)
        if (holds_start(child))
            return true;
    return node->marks & MB_START;
}

static void scan_redirect(struct findings *findings, const struct mb_policy *policy,
                          const struct mb_verdict *own)
{
    const struct mb_redirect *redirect = own->node->redirect;
    if (redirect->target == NULL)
        return;
    struct mb_verdict target = mb_decide(policy, redirect->target);
    enum mb_kind kind = target.node != NULL ? target.node->kind : MB_MISSING;
    if (!(redirect->modes & MB_READ) || kind == MB_MISSING ||
        (kind == MB_DIRECTORY && mb_plan_mirrors(&target)))
        findings->obstacle =
            "a rename is for writing alone, or not to a file or tree that can be bound";
    if (holds_start(own->node))
        findings->obstacle = "the current directory, or one above it, is renamed";
    if (own->node->marks & MB_TRAVERSABLE)
        findings->obstacle = "a rename is of a directory on the way to something else";
    if (own->node->parent->kind == MB_MISSING)
        findings->obstacle = "a rename is of a name in a directory that does not exist";
    /* Writes go to the real file, or can replace the one that is bound. */
    if (redirect->modes == MB_READ || target.entry != MB_ENTRY_FIXED)
        findings->managed_names = true;
    if (kind == MB_DIRECTORY && target.rights & MB_WRITE)
        findings->writable_trees++;
}

static void scan_processes(struct findings *findings, const struct mb_verdict *verdict)
{
    if (verdict->denied != 0 || verdict->rights & MB_WRITE || has_deny(verdict->node))
        findings->obstacle = "a rule changes what /proc holds";
}

static void scan_node(struct findings *findings, const struct mb_policy *policy,
                      const struct mb_node *node)
{
    char path[PATH_MAX];
    if (!mb_node_path(node, path))
        return;
    struct mb_verdict verdict = mb_decide(policy, path);
    if (node->marks & MB_PROCESSES) {
        scan_processes(findings, &verdict);
        return;
    }
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (rule->except != NULL)
            findings->obstacle = rule->allow ? "a rule stops short of the home's dot files"
                                             : "a deny has an exception";
        else if (rule->pattern != NULL)
            scan_pattern(findings, node, rule, &verdict);
    if (node->redirect != NULL)
        scan_redirect(findings, policy, &verdict);
    else if (verdict.rights != 0 && !(verdict.rights & MB_READ))
        findings->obstacle = "a rule leaves files that can be seen but not read";

    bool writable = verdict.rights & MB_WRITE, directory = node->kind == MB_DIRECTORY;
    if (node->marks & (MB_SINGLE | MB_MOVABLE | MB_PRIVATE_TEMPS) ||
        (node->marks & MB_TEMPORARY && !mb_plan_has_plain_scratch(&verdict)) ||
        (writable && node->kind != MB_SPECIAL && mb_plan_mirrors(&verdict)))
        findings->managed_names = true;
    /* No mount keeps a directory above a denied name from being moved, or from becoming a link. */
    if (writable && node->denied_below != 0)
        findings->managed_names = true;
    /* A read-only mount does not keep a FIFO or a device from being written. */
    if (verdict.in_private_dir && !writable && verdict.rights != 0 &&
        (directory || node->kind == MB_SPECIAL))
        findings->nested_read_only = true;
    if (writable && directory && verdict.entry != MB_ENTRY_FREE)
        findings->writable_trees++;
    if (writable && !mb_verdict_is_uniform(&verdict, MB_EXEC))
        findings->uneven_exec = true;
}

static const char *host_obstacle(const struct mb_host_features *features)
{
    if (features->trace)
        return "--engine trace was asked for";
    if (!features->namespaces)
        return "namespaces cannot be used here";
    /* Without Landlock, /proc/self/fd would reopen an inherited file with any right. */
    if (features->landlock < MB_ABI_REFER)
        return "the kernel's Landlock is missing or too old";
    if (features->inherits_directory)
        return "an inherited descriptor is a directory, which leads out of any view";
    if (features->cwd_lost)
        return "the current directory cannot be reached by name";
    return NULL;
}

static unsigned traps_in_view(const struct findings *findings,
                              const struct mb_host_features *features)
{
    unsigned traps = 0;
    if (findings->managed_names)
        traps |= MB_TRAP_CHANGE | MB_TRAP_WRITE | MB_TRAP_MOVE;
    if (findings->nested_read_only)
        traps |= MB_TRAP_WRITE;
    /* The kernel renames nothing from one mount to another. */
    if (findings->writable_trees > 1 || findings->uneven_exec || features->names_sockets ||
        features->overlaid)
        traps |= MB_TRAP_MOVE;
    return traps;
}

static bool landlock_can_express(const struct mb_node *node, const struct mb_rule *rule,
                                 unsigned rights)
{
    if (rule->except != NULL)
        return false;
    if (!rule->allow)
        return !(rule->rights & (MB_READ | MB_STAT));
    if (rights & MB_READ || node->marks & MB_PROCESSES)
        return true;
    /* Landlock has no patterns, and takes running a file for reading it. */
    return !(rule->rights & (rule->pattern != NULL ? MB_READ | MB_EXEC : MB_EXEC));
}

/* Landlock hides no name and swaps no file, so the box must ask for neither. */
static bool landlock_judges_reading(const struct mb_policy *policy)
{
    if (mb_decide(policy, "/").rights != MB_STAT || mb_decide(policy, "/proc/any").rights & MB_READ)
        return false;
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (node->redirect != NULL)
            return false;
        for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
            if (!mb_node_path(node, path) ||
                !landlock_can_express(node, rule, mb_decide(policy, path).rights))
                return false;
    }
    return true;
}

struct mb_plan mb_plan_make(const struct mb_policy *policy, const struct mb_host_features *features)
{
    struct findings findings = {.obstacle = host_obstacle(features)};
    for (const struct mb_node *node = policy->root; node != NULL && findings.obstacle == NULL;
         node = mb_node_next(node))
        if (node->rules != NULL || node->redirect != NULL ||
            node->marks & ~(MB_TRAVERSABLE | MB_START))
            scan_node(&findings, policy, node);
    if (findings.obstacle == NULL)
        findings.obstacle = features->view_shows;

    struct mb_plan plan = {.view = findings.obstacle == NULL,
                           .notify = features->notifications,
                           .landlock = features->landlock,
                           .why_slow = findings.obstacle};
    plan.traps = plan.view ? traps_in_view(&findings, features) : MB_TRAP_FILES;
    plan.landlock_reads = !plan.view && !features->trace && features->landlock >= MB_ABI_REFER &&
                          landlock_judges_reading(policy);
    if (plan.landlock_reads)
        plan.traps &= ~(unsigned)(MB_TRAP_READ | MB_TRAP_STAT | MB_TRAP_LIST);
    if (features->landlock < MB_ABI_SCOPES)
        plan.traps |= MB_TRAP_SIGNAL;
    if (features->datagrams)
        plan.traps |= MB_TRAP_SEND;
    if (features->picks_peers)
        plan.traps |= MB_TRAP_ACCEPT;
    if (plan.traps & ~(unsigned)(MB_TRAP_MOVE | MB_TRAP_SIGNAL) || features->passes_descriptors ||
        features->needs_fd_socket)
        plan.traps |= MB_TRAP_FD_SOCKET;
    /* /proc/self/fd would open it for writing, and a shell may read its next command from it. */
    if (features->inherits_read_end)
        plan.traps |= MB_TRAP_WRITE;
    return plan;
}
