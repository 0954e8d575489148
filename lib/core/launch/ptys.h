/* Setting a run up for `feature allow pty`. Each does nothing for a box without the feature. */
#ifndef MB_CORE_LAUNCH_PTYS_H
#define MB_CORE_LAUNCH_PTYS_H

#include "core/launch/internal.h"

/* In the launcher: adds to the plan the calls that must be trapped. */
void mb_ptys_plan(struct mb_run *run);

/* The rest are for the supervisor. This comes first, while it is in the caller's session. */
void mb_ptys_begin(struct mb_run *run);
/* Without a view: adds to the monitor's own ruleset. Returns 0 or -errno. */
int mb_ptys_allow_monitor(const struct mb_run *run, const struct mb_landlock *landlock);
/* Once the view is built: completes it, and the program's ruleset. Returns 0 or -errno. */
int mb_ptys_finish_view(const struct mb_run *run, const struct mb_view *view,
                        const struct mb_landlock *landlock);

#endif
