/* The monitor checks an execve(2) before the kernel reads the path again, and cannot check a
 * debugged task afterwards. By changing the path in between, that task could load a file that it
 * may not read, and its debugger could then read it. So the kernel must itself refuse such files:
 * the view by not holding them, or else Landlock (mb_landlock_restrict_exec). Pure. */
#ifndef MB_CORE_POLICY_EXEC_BACKSTOP_H
#define MB_CORE_POLICY_EXEC_BACKSTOP_H

#include "core/policy/plan.h"

/* Why the kernel cannot do that under this plan, as the end of a sentence; NULL if it can. */
const char *mb_exec_backstop_obstacle(const struct mb_policy *policy, const struct mb_plan *plan);

#endif
