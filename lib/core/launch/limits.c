/* Which limits a run has, and the two that the kernel keeps. */
#include "core/launch/internal.h"

#include <sys/resource.h>

int mb_limits_of(const struct mb_run_spec *spec, struct mb_limits *limits, struct mb_err *err)
{
    *limits = (struct mb_limits){0};
    MB_EACH(line, &spec->selected.box.limits) {
        if (line->kind == MB_LIMIT_INSTRUCTIONS && !spec->counted) {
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
    return mb_checked(
        setrlimit(resource, &(struct rlimit){most < now.rlim_cur ? most : now.rlim_cur, most}));
}

int mb_limits_impose(const struct mb_limits *limits)
{
    MB_TRY(lower(limits, MB_LIMIT_FILES, RLIMIT_NOFILE));
    return lower(limits, MB_LIMIT_FILESIZE, RLIMIT_FSIZE);
}
