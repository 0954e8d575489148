/* Which limits a run has, and those that the kernel keeps. */
#include "core/launch/internal.h"

#include "base/text.h"

#include <sys/prctl.h>
#include <sys/resource.h>

bool mb_run_may_exec(const struct mb_run_spec *spec)
{
    MB_EACH(line, &spec->selected.box.paths)
        if (line->allow && line->rights & MB_EXEC)
            return true;
    return false;
}

/* A native program has the limit only for the modules that it starts, and is trusted with their
 * count. One that is named as a module is not what the user took it for. */
static bool can_count(const struct mb_run_spec *spec)
{
    return spec->counted ||
           (mb_run_may_exec(spec) && !mb_ends_with(spec->command.argv[0], ".wasm"));
}

int mb_limits_of(const struct mb_run_spec *spec, struct mb_limits *limits, struct mb_err *err)
{
    *limits = (struct mb_limits){0};
    MB_EACH(line, &spec->selected.box.limits) {
        if (line->kind == MB_LIMIT_INSTRUCTIONS && !can_count(spec)) {
            (void)mb_fail(err, *line->at, "the instructions of a native program cannot be counted");
            return mb_hint(err, "limit its cpu time instead, or build it for WebAssembly");
        }
        mb_add_limit(limits, line->kind, line->value);
    }
    *limits = mb_limits_over(limits, &spec->request->default_limits);
    return 0;
}

static int lower(const struct mb_limits *limits, enum mb_limit_kind kind, int resource)
{
    struct rlimit now;
    if (!mb_has_limit(limits, kind))
        return 0;
    MB_TRY(mb_checked(getrlimit(resource, &now)));
    rlim_t most = limits->most[kind] < now.rlim_max ? limits->most[kind] : now.rlim_max;
    /* Few programs raise their own soft limit on the stack, so it is raised for them. */
    bool keeps_soft = now.rlim_cur < most && kind != MB_LIMIT_STACK;
    return mb_checked(
        setrlimit(resource, &(struct rlimit){keeps_soft ? now.rlim_cur : most, most}));
}

int mb_limits_impose(const struct mb_limits *limits)
{
    /* With transparent huge pages, what a program is charged would depend on the machine's
     * settings, and one fault would no longer be one page (see spikes.h). */
    if (mb_has_limit(limits, MB_LIMIT_MEMORY))
        (void)prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    MB_TRY(lower(limits, MB_LIMIT_STACK, RLIMIT_STACK));
    MB_TRY(lower(limits, MB_LIMIT_FILES, RLIMIT_NOFILE));
    return lower(limits, MB_LIMIT_FILESIZE, RLIMIT_FSIZE);
}
