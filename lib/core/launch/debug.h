/* Whether a run's processes may debug each other, and what happens where they may not. */
#ifndef MB_CORE_LAUNCH_DEBUG_H
#define MB_CORE_LAUNCH_DEBUG_H

struct mb_run;

/* Once the plan is made: takes the feature out of the grant if debugging cannot be made safe.
 * LeakSanitizer traces its own process at exit, and fails it if it cannot; so leak checking is then
 * turned off in the program's environment. */
void mb_debug_prepare(const struct mb_run *run);
/* In the launcher: says, once, why the monitor has refused ptrace(2). */
void mb_debug_say_refused(const struct mb_run *run);

#endif
