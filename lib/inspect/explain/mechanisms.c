/* Which mechanism enforces what, under the plan that a run would make. */
#include "inspect/explain/explain.h"

#include "core/launch/debug.h"
#include "core/policy/plan_landlock.h"
#include "core/syscalls/syscalls.h"
#include "inspect/explain/probe.h"

#include <string.h>

static struct mb_mechanism seccomp_filter(struct mb_arena *arena)
{
    struct mb_mechanism mechanism = {"seccomp", "filter", true};
    MB_PUSH(arena, &mechanism.duties, "refuses every system call that is not on its list");
    return mechanism;
}

static struct mb_mechanism view(struct mb_arena *arena, const struct mb_plan *plan)
{
    struct mb_mechanism mechanism = {"view", "view", plan->view, .reason = plan->why_slow};
    if (!mechanism.used)
        return mechanism;
    MB_PUSH(arena, &mechanism.duties,
            plan->shows_metadata ? "hides what lies outside the grants"
                                 : "hides every file that is not granted");
    MB_PUSH(arena, &mechanism.duties, "keeps read-only what may not be written");
    MB_PUSH(arena, &mechanism.duties, "hides other processes");
    return mechanism;
}

static struct mb_mechanism landlock(struct mb_arena *arena, const struct mb_plan *plan)
{
    struct mb_mechanism mechanism = {"Landlock", "floor", plan->landlock >= MB_ABI_REFER};
    if (!mechanism.used) {
        mechanism.reason = "the kernel's Landlock is missing or too old";
        return mechanism;
    }
    if (plan->landlock_reads)
        MB_PUSH(arena, &mechanism.duties,
                "judges what is opened for reading, since every name is visible");
    MB_PUSH(arena, &mechanism.duties,
            plan->view ? "refuses writing outside the grants"
                       : "keeps the program from going round the monitor to a file");
    if (plan->landlock >= MB_ABI_TCP)
        MB_PUSH(arena, &mechanism.duties, "refuses TCP that the monitor did not set up");
    if (!(plan->traps & MB_TRAP_SIGNAL))
        MB_PUSH(arena, &mechanism.duties, "keeps signals inside the box");
    return mechanism;
}

static struct mb_mechanism monitor(struct mb_arena *arena, const struct mb_plan *plan)
{
    static const struct {
        unsigned family;
        const char *duty;
    } families[] = {
        {MB_TRAP_READ, "judges what is opened for reading"},
        {MB_TRAP_LIBC_READ, "gives the C library the box's own account files"},
        {MB_TRAP_STAT, "judges looking at a name"},
        {MB_TRAP_LIST, "judges listing a directory"},
        {MB_TRAP_WRITE, "judges what is opened for writing"},
        {MB_TRAP_CHANGE, "judges making and removing names"},
        {MB_TRAP_MOVE, "judges renaming and linking"},
        {MB_TRAP_SIGNAL, "keeps signals inside the box"},
        {MB_TRAP_SEND, "judges where each datagram goes"},
        {MB_TRAP_RECEIVE, "names the sender of each datagram"},
        {MB_TRAP_ACCEPT, "judges each peer that connects"},
    };
    struct mb_mechanism mechanism = {"monitor", "monitor", true};
    MB_PUSH(arena, &mechanism.duties, "judges running programs, connecting and listening");
    MB_PUSH(arena, &mechanism.duties, "judges changes of mode, times and attributes");
    for (size_t i = 0; i < MB_COUNT(families); i++)
        if (plan->traps & families[i].family)
            MB_PUSH(arena, &mechanism.duties, families[i].duty);
    return mechanism;
}

void mb_explain_mechanisms(struct mb_explanation *explanation)
{
    const struct mb_run_spec *spec = explanation->spec;
    struct mb_arena *arena = spec->arena;
    struct mb_host_features features = spec->features;
    struct mb_plan *plan = &explanation->plan;
    *plan = mb_plan_make(spec->grant.policy, &features);
    struct mb_view_probe probe = plan->view ? mb_probe_view() : (struct mb_view_probe){0};
    if (probe.failed != MB_STEP_NONE) {
        features.namespaces = false;
        *plan = mb_plan_make(spec->grant.policy, &features);
        plan->why_slow = mb_arena_format(arena, "%s (%s); see mapbox doctor",
                                         mb_view_step_text(probe.failed), strerror(probe.cause));
    }
    struct mb_limits limits;
    struct mb_err err;
    if (mb_limits_of(spec, &limits, &err) >= 0 && mb_debug_obstacle(spec, plan, &limits) == NULL)
        mb_plan_take_back_from_landlock(plan);
    if (spec->request->engine == MB_ENGINE_NOTIFY)
        plan->why_slow = "--engine notify was asked for";
    else if (features.trace && spec->request->engine != MB_ENGINE_TRACE)
        plan->why_slow = "--audit must see every file call";
    explanation->mechanisms[0] = seccomp_filter(arena);
    explanation->mechanisms[1] = view(arena, plan);
    explanation->mechanisms[2] = landlock(arena, plan);
    explanation->mechanisms[3] = monitor(arena, plan);
}
