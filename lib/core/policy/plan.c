#include "core/policy/plan.h"

#include "base/text.h"
#include "core/syscalls/syscalls.h"

/* What a walk over the policy finds. */
struct survey {
    const char *obstacle;  /* something that mounts cannot express */
    bool managed_names;    /* names come and go in a directory that the view mirrors */
    bool nested_read_only; /* beneath something writable, where only its mount guards it */
    bool uneven_exec;      /* moving a file within a writable tree could let it run */
    unsigned writable_trees;
};

bool mb_mirrored(const struct mb_verdict *verdict)
{
    return !(verdict->rights & MB_READ) || !mb_uniform(verdict, MB_READ | MB_WRITE);
}

static bool has_deny(const struct mb_node *node)
{
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (!rule->allow)
            return true;
    return false;
}

bool mb_plain_scratch(const struct mb_verdict *verdict)
{
    const struct mb_node *node = verdict->node;
    if (node == NULL || (node->marks & MB_LAYERED) != MB_TEMPORARY || node->rules != NULL ||
        verdict->rights != 0 || verdict->denied != 0 || verdict->denied_below != node->denied_below)
        return false;
    for (const struct mb_node *child = node->first_child; child; child = child->next_sibling)
        if (has_deny(child) || child->marks & MB_MOVABLE ||
            (child->kind == MB_MISSING && child->allowed_below & MB_WRITE))
            return false;
    return true;
}

static void survey_pattern(struct survey *survey, const struct mb_node *node,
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
        survey->uneven_exec = survey->uneven_exec || nearby & MB_WRITE;
    else if (!rule->allow || changed & MB_WRITE)
        survey->obstacle = "a pattern denies, or grants writing to, names that may come later";
    else if (!(changed & MB_READ) || strstr(rule->pattern, "**") != NULL)
        survey->obstacle = "a pattern reaches to any depth, or does not grant reading";
    else if (verdict->layered || node->marks & MB_LAYERED)
        survey->nested_read_only = true;
}

static bool holds_start(const struct mb_node *node)
{
    for (const struct mb_node *child = node->first_child; child; child = child->next_sibling)
        if (holds_start(child))
            return true;
    return node->marks & MB_START;
}

static void survey_stand_in(struct survey *survey, const struct mb_policy *policy,
                            const struct mb_verdict *own)
{
    const struct mb_stand_in *stand_in = own->node->stand_in;
    if (stand_in->target == NULL)
        return;
    struct mb_verdict target = mb_decide(policy, stand_in->target);
    enum mb_kind kind = target.node != NULL ? target.node->kind : MB_MISSING;
    if (!(stand_in->modes & MB_READ) || kind == MB_MISSING ||
        (kind == MB_DIRECTORY && mb_mirrored(&target)))
        survey->obstacle =
            "a rename is for writing alone, or not to a file or tree that can be bound";
    if (holds_start(own->node))
        survey->obstacle = "the current directory, or one above it, is renamed";
    if (own->node->marks & MB_WAY)
        survey->obstacle = "a rename is of a directory on the way to something else";
    if (own->node->parent->kind == MB_MISSING)
        survey->obstacle = "a rename is of a name in a directory that does not exist";
    /* Writes go to the real file, or can replace the one that is bound. */
    if (stand_in->modes == MB_READ || target.entry != MB_ENTRY_FIXED)
        survey->managed_names = true;
    if (kind == MB_DIRECTORY && target.rights & MB_WRITE)
        survey->writable_trees++;
}

static void survey_processes(struct survey *survey, const struct mb_verdict *verdict)
{
    if (verdict->denied != 0 || verdict->rights & MB_WRITE || has_deny(verdict->node))
        survey->obstacle = "a rule changes what /proc holds";
}

static void survey_node(struct survey *survey, const struct mb_policy *policy,
                        const struct mb_node *node)
{
    char path[PATH_MAX];
    if (!mb_node_path(node, path))
        return;
    struct mb_verdict verdict = mb_decide(policy, path);
    if (node->marks & MB_PROCESSES) {
        survey_processes(survey, &verdict);
        return;
    }
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (rule->except != NULL)
            survey->obstacle = "a rule stops short of the home's dot files";
        else if (rule->pattern != NULL)
            survey_pattern(survey, node, rule, &verdict);
    if (node->stand_in != NULL)
        survey_stand_in(survey, policy, &verdict);
    else if (verdict.rights != 0 && !(verdict.rights & MB_READ))
        survey->obstacle = "a rule leaves files that can be seen but not read";

    bool writable = verdict.rights & MB_WRITE, directory = node->kind == MB_DIRECTORY;
    if (node->marks & (MB_SINGLE | MB_MOVABLE | MB_SIBLINGS) ||
        (node->marks & MB_TEMPORARY && !mb_plain_scratch(&verdict)) ||
        (writable && node->kind != MB_SPECIAL && mb_mirrored(&verdict)))
        survey->managed_names = true;
    /* No mount keeps a directory above a denied name from being moved, or from becoming a link. */
    if (writable && node->denied_below != 0)
        survey->managed_names = true;
    /* A read-only mount does not keep a FIFO or a device from being written. */
    if (verdict.layered && !writable && verdict.rights != 0 &&
        (directory || node->kind == MB_SPECIAL))
        survey->nested_read_only = true;
    if (writable && directory && verdict.entry != MB_ENTRY_FREE)
        survey->writable_trees++;
    if (writable && !mb_uniform(&verdict, MB_EXEC))
        survey->uneven_exec = true;
}

static const char *machine_obstacle(const struct mb_machine *machine)
{
    if (machine->trace)
        return "--engine trace was asked for";
    if (!machine->namespaces)
        return "namespaces cannot be used here";
    /* Without Landlock, /proc/self/fd would reopen an inherited file with any right. */
    if (machine->landlock < MB_ABI_REFER)
        return "the kernel's Landlock is missing or too old";
    if (machine->inherits_directory)
        return "an inherited descriptor is a directory, which leads out of any view";
    if (machine->cwd_lost)
        return "the current directory cannot be reached by name";
    return NULL;
}

static unsigned stops_in_view(const struct survey *survey, const struct mb_machine *machine)
{
    unsigned stops = 0;
    if (survey->managed_names)
        stops |= MB_STOP_CHANGE | MB_STOP_WRITE | MB_STOP_MOVE;
    if (survey->nested_read_only)
        stops |= MB_STOP_WRITE;
    /* The kernel renames nothing from one mount to another. */
    if (survey->writable_trees > 1 || survey->uneven_exec || machine->names_sockets ||
        machine->overlaid)
        stops |= MB_STOP_MOVE;
    return stops;
}

static bool floor_can_say(const struct mb_node *node, const struct mb_rule *rule, unsigned rights)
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
static bool floor_judges_reading(const struct mb_policy *policy)
{
    if (mb_decide(policy, "/").rights != MB_STAT || mb_decide(policy, "/proc/any").rights & MB_READ)
        return false;
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (node->stand_in != NULL)
            return false;
        for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
            if (!mb_node_path(node, path) ||
                !floor_can_say(node, rule, mb_decide(policy, path).rights))
                return false;
    }
    return true;
}

struct mb_plan mb_make_plan(const struct mb_policy *policy, const struct mb_machine *machine)
{
    struct survey survey = {.obstacle = machine_obstacle(machine)};
    for (const struct mb_node *node = policy->root; node != NULL && survey.obstacle == NULL;
         node = mb_node_next(node))
        if (node->rules != NULL || node->stand_in != NULL || node->marks & ~(MB_WAY | MB_START))
            survey_node(&survey, policy, node);
    if (survey.obstacle == NULL)
        survey.obstacle = machine->view_shows;

    struct mb_plan plan = {.view = survey.obstacle == NULL,
                           .landlock = machine->landlock,
                           .why_slow = survey.obstacle};
    plan.stops = plan.view ? stops_in_view(&survey, machine) : MB_STOP_FILES;
    plan.floor_reads = !plan.view && !machine->trace && machine->landlock >= MB_ABI_REFER &&
                       floor_judges_reading(policy);
    if (plan.floor_reads)
        plan.stops &= ~(unsigned)(MB_STOP_READ | MB_STOP_LOOK | MB_STOP_LIST);
    if (machine->landlock < MB_ABI_SCOPES)
        plan.stops |= MB_STOP_SIGNAL;
    if (machine->datagrams)
        plan.stops |= MB_STOP_SEND;
    if (machine->picks_peers)
        plan.stops |= MB_STOP_ACCEPT;
    if (plan.stops & ~(unsigned)(MB_STOP_MOVE | MB_STOP_SIGNAL) || machine->passes_descriptors ||
        machine->needs_channel)
        plan.stops |= MB_STOP_CHANNEL;
    /* /proc/self/fd would open it for writing, and a shell may read its next command from it. */
    if (machine->inherits_read_end)
        plan.stops |= MB_STOP_WRITE;
    return plan;
}
