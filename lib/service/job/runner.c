/* Where the mapbox that runs jobs is, and the limits that it gives them. */
#include "service/job/job.h"

#include "base/clock.h"
#include "base/dirs.h"
#include "base/prefix.h"

#include <errno.h>

#define MIB (UINT64_C(1) << 20)

int mb_job_runner_find(struct mb_arena *arena, struct mb_job_runner *runner, struct mb_err *err)
{
    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find_share(arena, &dirs, err));
    runner->share = dirs.share;
    runner->mapbox = mb_mapbox_under(arena, mb_dirs_prefix(arena, &dirs));
    if (access(runner->mapbox, X_OK) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot run %s", runner->mapbox);
    return 0;
}

const struct mb_limits *mb_job_default_limits(void)
{
    static const struct mb_limits limits = {(1U << MB_LIMIT_INSTRUCTIONS) - 1,
                                            {[MB_LIMIT_TIME] = 30 * MB_SECOND,
                                             [MB_LIMIT_CPU] = 10 * MB_SECOND,
                                             [MB_LIMIT_MEMORY] = 512 * MIB,
                                             [MB_LIMIT_PROCESSES] = 128,
                                             [MB_LIMIT_FILES] = 256,
                                             [MB_LIMIT_FILESIZE] = 32 * MIB,
                                             [MB_LIMIT_DISK] = 64 * MIB,
                                             [MB_LIMIT_OUTPUT] = MIB}};
    return &limits;
}
