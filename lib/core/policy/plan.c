#include "core/policy/plan.h"

#include "base/text.h"
#include "core/policy/plan_landlock.h"
#include "core/syscalls/syscalls.h"

/* What a walk over the policy finds. */
struct findings {
    const char *obstacle;  /* something that mounts cannot express */
    bool managed_names;    /* names come and go in a directory that the view mirrors */
    bool denied_writes;    /* the view holds writable files that a deny protects */
    bool denied_reads;     /* it holds files that a deny keeps from being read */
    bool shows_denied;     /* and some of those have no right left, so they should be hidden */
    bool nested_read_only; /* beneath something writable, where only its mount guards it */
    bool uneven_exec;      /* moving a file within a writable tree could let it run */
    unsigned writable_trees;
};

/* A file with no right left does not exist for the program. Could denies do that to one that is at
 * or beneath the path? */
static bool denies_may_hide(const struct mb_verdict *verdict)
{
    return !(verdict->rights & MB_USE & ~verdict->denied_below);
}

bool mb_plan_mirrors(const struct mb_policy *policy, const struct mb_verdict *verdict)
{
    struct mb_verdict mounted = *verdict;
    mounted.denied_below &= ~(unsigned)MB_WRITE;
    mounted.allowed_below &= ~(verdict->spared_below & MB_WRITE);
    if (policy->tolerates_metadata || !denies_may_hide(verdict))
        mounted.denied_below &= ~(unsigned)MB_READ;
    return !(verdict->rights & MB_READ) || !mb_verdict_is_uniform(&mounted, MB_READ | MB_WRITE);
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

/* The rights that the path, or something beneath it, may have. */
static unsigned rights_nearby(const struct mb_verdict *verdict)
{
    unsigned nearby = (verdict->rights & MB_USE) | verdict->allowed_below;
    if (verdict->node->marks & MB_TEMPORARY || verdict->special_below)
        nearby |= MB_READ | MB_WRITE;
    return nearby;
}

static void scan_allow_pattern(struct findings *findings, const struct mb_rule *rule,
                               const struct mb_verdict *verdict)
{
    unsigned changed = rule->rights & ~verdict->rights & (~verdict->denied | verdict->spared_below);
    if (changed == 0)
        return;
    if (changed == MB_EXEC && verdict->rights & MB_READ)
        findings->uneven_exec = findings->uneven_exec || rights_nearby(verdict) & MB_WRITE;
    else if (changed & MB_WRITE)
        findings->obstacle = "a pattern grants writing to names that may come later";
    else if (!(changed & MB_READ) || strstr(rule->pattern, "**") != NULL)
        findings->obstacle = "a pattern reaches to any depth, or does not grant reading";
    else if (verdict->in_private_dir || verdict->node->marks & MB_PRIVATE_DIR)
        findings->nested_read_only = true;
}

static bool is_in_bound_directory(const struct mb_policy *policy, const struct mb_node *node)
{
    char path[PATH_MAX];
    while ((node = node->parent) != NULL && mb_node_path(node, path)) {
        struct mb_verdict above = mb_decide(policy, path);
        if (!mb_plan_mirrors(policy, &above))
            return true;
    }
    return false;
}

/* The view is to hold files, at or beneath the path, that a deny keeps from being read. */
static void note_denied_reads(struct findings *findings, const struct mb_policy *policy,
                              const struct mb_verdict *verdict)
{
    findings->denied_reads = true;
    /* Each directory that cannot be read would be a mirror, which cannot follow a rename. */
    if (mb_plan_mirrors(policy, verdict) && !is_in_bound_directory(policy, verdict->node))
        findings->obstacle = "a deny of reading lies outside every tree that can be bound whole";
    if (!denies_may_hide(verdict))
        return;
    findings->shows_denied = true;
    if (!policy->tolerates_metadata)
        findings->obstacle = "a deny hides names that may come later, by taking their last right";
}

/* No mount can follow a pattern or an exception, since names may come later. */
static void scan_deny_pattern(struct findings *findings, const struct mb_policy *policy,
                              const struct mb_rule *rule, const struct mb_verdict *verdict)
{
    unsigned nearby = rights_nearby(verdict);
    unsigned changed = rule->rights & (nearby != 0 ? nearby | MB_STAT : 0);
    if (changed & MB_EXEC && nearby & MB_WRITE)
        findings->uneven_exec = true;
    if (changed & MB_WRITE)
        findings->denied_writes = true;
    if (changed & MB_READ)
        note_denied_reads(findings, policy, verdict);
    if (changed & MB_STAT)
        findings->obstacle = "a deny hides names that may come later";
}

static void scan_rule(struct findings *findings, const struct mb_policy *policy,
                      const struct mb_rule *rule, const struct mb_verdict *verdict)
{
    if (rule->allow && rule->except != NULL)
        findings->obstacle = "a rule stops short of the home's dot files";
    else if (rule->allow && rule->pattern != NULL)
        scan_allow_pattern(findings, rule, verdict);
    else if (rule->pattern != NULL || rule->except != NULL)
        scan_deny_pattern(findings, policy, rule, verdict);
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
        (kind == MB_DIRECTORY && mb_plan_mirrors(policy, &target)))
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
        scan_rule(findings, policy, rule, &verdict);
    if (node->redirect != NULL)
        scan_redirect(findings, policy, &verdict);
    else if (verdict.denied & MB_READ &&
             (verdict.rights & MB_USE || is_in_bound_directory(policy, node)))
        note_denied_reads(findings, policy, &verdict);
    else if ((verdict.rights != 0 || verdict.allowed_below & verdict.spared_below) &&
             !(verdict.rights & MB_READ))
        findings->obstacle = "a rule leaves files that can be seen but not read";

    bool writable = verdict.rights & MB_WRITE, directory = node->kind == MB_DIRECTORY;
    if (node->marks & (MB_SINGLE | MB_MOVABLE | MB_PRIVATE_TEMPS) ||
        (node->marks & MB_TEMPORARY && !mb_plan_has_plain_scratch(&verdict)) ||
        (writable && node->kind != MB_SPECIAL && mb_plan_mirrors(policy, &verdict)))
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
    /* O_RDWR reads too, and a rename or a link could carry a file out from under a deny. */
    if (findings->managed_names || findings->denied_writes || findings->denied_reads)
        traps |= MB_TRAP_CHANGE | MB_TRAP_WRITE | MB_TRAP_MOVE;
    if (findings->denied_reads)
        traps |= MB_TRAP_READ | MB_TRAP_XATTR_WATCH;
    if (findings->nested_read_only)
        traps |= MB_TRAP_WRITE;
    /* The kernel renames nothing from one mount to another. */
    if (findings->writable_trees > 1 || findings->uneven_exec || features->names_sockets ||
        features->overlaid)
        traps |= MB_TRAP_MOVE;
    return traps;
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
    plan.shows_metadata = plan.view && findings.shows_denied;
    if (!plan.view && !features->trace && features->landlock >= MB_ABI_REFER)
        mb_plan_leave_to_landlock(policy, &plan);
    if (features->landlock < MB_ABI_SCOPES)
        plan.traps |= MB_TRAP_SIGNAL;
    if (features->datagrams || features->ipc)
        plan.traps |= MB_TRAP_SEND;
    plan.landlock_sends =
        features->landlock >= MB_ABI_UNIX && !features->datagrams && !features->child_boxes;
    if (features->loopback)
        plan.traps |= MB_TRAP_SEND | MB_TRAP_RECEIVE;
    plan.net_namespace = plan.view && features->loopback && !features->networked;
    if (features->picks_peers || features->loopback)
        plan.traps |= MB_TRAP_ACCEPT;
    if (plan.traps & ~(unsigned)(MB_TRAP_MOVE | MB_TRAP_SIGNAL) || features->passes_descriptors ||
        features->needs_fd_socket)
        plan.traps |= MB_TRAP_FD_SOCKET;
    /* /proc/self/fd would open it for writing, and a shell may read its next command from it. */
    if (features->inherits_read_end)
        plan.traps |= MB_TRAP_WRITE;
    return plan;
}
