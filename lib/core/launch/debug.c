#include "core/launch/debug.h"

#include "base/system_dirs.h"
#include "base/text.h"
#include "core/launch/internal.h"
#include "core/policy/exec_backstop.h"
#include "core/policy/plan_landlock.h"
#include "core/vfs/image.h"

#include <fcntl.h>

bool mb_debug_is_granted(const struct mb_run_spec *spec)
{
    return mb_features_granted(&spec->selected.box.features, 0) & mb_feature_bit(MB_FEATURE_DEBUG);
}

/* With no pid namespace, an untraced process outlives a monitor that is killed. */
static const char *obstacle_without_view(const struct mb_run_spec *spec,
                                         const struct mb_limits *limits)
{
    const char *file = spec->selected.box.features.allow[MB_FEATURE_DEBUG]->file;
    if (mb_has_limit(limits, MB_LIMIT_PROCESSES) || mb_has_limit(limits, MB_LIMIT_CPU))
        return "without the view, a debugged process could escape the limit on processes or cpu";
    if (file != NULL && mb_path_beneath(file, spec->dirs.share) != NULL)
        return "without the view, a debugged process could outlive a killed mapbox; "
               "to accept that: --rule 'feature allow debug'";
    return NULL;
}

/* Only RLIMIT_NPROC stops an untraced fork bomb between two counts, and root is exempt from it. */
static const char *obstacle_in_view(const struct mb_run_spec *spec, const struct mb_limits *limits)
{
    uid_t uid = spec->user.name != NULL ? spec->user.uid : getuid();
    return uid == 0 && mb_has_limit(limits, MB_LIMIT_PROCESSES)
               ? "as root, a debugged process could escape the limit on processes; use --user"
               : NULL;
}

const char *mb_debug_obstacle(const struct mb_run_spec *spec, const struct mb_plan *plan,
                              const struct mb_limits *limits)
{
    const struct mb_box *box = &spec->selected.box;
    const struct mb_loc *deny = box->features.deny[MB_FEATURE_DEBUG];
    if (deny != NULL)
        return mb_arena_format(spec->arena, "%s:%d denies it", deny->file, deny->line);
    if (box->childbox != NULL)
        return "its children get boxes of their own, and could trace their parent";
    if (spec->request->engine == MB_ENGINE_TRACE)
        return "the trace engine must itself trace every process; leave out --engine trace";
    if (!plan->notify)
        return "the trace engine must itself trace every process";
    if (plan->landlock < MB_ABI_REFER)
        return "the kernel's Landlock is missing or too old";
    if (!mb_debug_is_granted(spec))
        return "its box does not grant it; to allow it: --rule 'feature allow debug'";
    const char *obstacle =
        plan->view ? obstacle_in_view(spec, limits) : obstacle_without_view(spec, limits);
    return obstacle != NULL ? obstacle : mb_exec_backstop_obstacle(spec->grant.policy, plan);
}

void mb_debug_say_refused(const struct mb_run *run)
{
    static bool said;
    const char *obstacle = mb_debug_obstacle(run->spec, &run->plan, &run->limits);
    if (!said)
        mb_say(stderr, "%s may not use ptrace: %s", run->spec->command.argv[0],
               obstacle != NULL ? obstacle : "it has made a context");
    said = true;
}

void mb_debug_say_leaks_unchecked(const struct mb_run *run)
{
    if (mb_notes_losses(run))
        mb_say(stderr,
               "a program that %s starts runs without leak checking, which needs ptrace: %s",
               run->spec->command.argv[0], mb_debug_obstacle(run->spec, &run->plan, &run->limits));
}

static bool checks_leaks(const char *path)
{
    MB_OWNED_FD fd = open(path, O_PATH | O_CLOEXEC);
    return fd >= 0 && mb_image_checks_leaks(fd);
}

void mb_debug_prepare(struct mb_run *run)
{
    static bool done;
    struct mb_run_spec *spec = run->spec;
    const char *obstacle = mb_debug_obstacle(run->spec, &run->plan, &run->limits);
    if (obstacle == NULL)
        mb_plan_take_back_from_landlock(&run->plan);
    if (obstacle == NULL || done)
        return;
    spec->grant.features &= ~mb_feature_bit(MB_FEATURE_DEBUG);
    /* A box with the feature is one that builds programs and runs them. */
    bool sanitized = !spec->selected.box.traits.declared && !mb_system_file(spec->command.real) &&
                     checks_leaks(spec->command.real);
    spec->grant.leaks_unchecked = !sanitized;
    if (!sanitized && !mb_debug_is_granted(spec))
        return;
    done = true;
    if (sanitized && mb_notes_losses(run))
        mb_say(stderr, "%s runs without leak checking, which needs ptrace: %s",
               spec->command.argv[0], obstacle);
    const char **entry = spec->grant.environment.items;
    while (*entry != NULL && !mb_starts_with(*entry, "LSAN_OPTIONS="))
        entry++;
    bool is_new = *entry == NULL;
    *entry = is_new ? "LSAN_OPTIONS=detect_leaks=0"
                    : mb_arena_format(spec->arena, "%s:detect_leaks=0", *entry);
    if (is_new)
        MB_PUSH(spec->arena, &spec->grant.environment, NULL);
}
