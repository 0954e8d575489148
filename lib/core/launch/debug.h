/* Whether a run's processes may debug each other, and what happens where they may not. */
#ifndef MB_CORE_LAUNCH_DEBUG_H
#define MB_CORE_LAUNCH_DEBUG_H

#include <stdbool.h>

struct mb_limits;
struct mb_plan;
struct mb_run;
struct mb_run_spec;

/* Does the box grant the feature? It may be off even so. */
bool mb_debug_is_granted(const struct mb_run_spec *spec);
/* Why the program may not debug, as the end of a sentence; NULL if it may. */
const char *mb_debug_obstacle(const struct mb_run_spec *spec, const struct mb_plan *plan,
                              const struct mb_limits *limits);

/* Once the plan is made: fits it to a program that may debug, or takes the feature out of the grant
 * if debugging cannot be made safe. LeakSanitizer traces its own process at exit, and fails it if
 * it cannot; so leak checking is then turned off in the program's environment. */
void mb_debug_prepare(struct mb_run *run);
/* In the launcher: says, once, why the monitor has refused ptrace(2). */
void mb_debug_say_refused(const struct mb_run *run);
/* In the launcher: says why a program that the monitor has seen start is not checked for leaks. */
void mb_debug_say_leaks_unchecked(const struct mb_run *run);

#endif
