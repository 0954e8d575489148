/* The part of the planner for a run that has no view. Pure. */
#ifndef MB_CORE_POLICY_PLAN_LANDLOCK_H
#define MB_CORE_POLICY_PLAN_LANDLOCK_H

#include "core/policy/plan.h"

/* Landlock hides no name. So only if the box tolerates that, or may stat every file anyway, this
 * takes the families of calls that then need no monitor out of a plan that traps them all. */
void mb_plan_leave_to_landlock(const struct mb_policy *policy, struct mb_plan *plan);

/* Undoes that, for a program that may debug. Such a plan relies on a second seccomp filter once the
 * program makes a private file. An untraced task cannot be given that filter, and in one that has
 * it and is then detached, every call that it traps fails with ENOSYS. */
void mb_plan_take_back_from_landlock(struct mb_plan *plan);

#endif
