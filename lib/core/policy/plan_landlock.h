/* The part of the planner for a run that has no view. Pure. */
#ifndef MB_CORE_POLICY_PLAN_LANDLOCK_H
#define MB_CORE_POLICY_PLAN_LANDLOCK_H

#include "core/policy/plan.h"

/* Landlock hides no name. So only if the box tolerates that, or may stat every file anyway, this
 * takes the families of calls that then need no monitor out of a plan that traps them all. */
void mb_plan_leave_to_landlock(const struct mb_policy *policy, struct mb_plan *plan);

#endif
