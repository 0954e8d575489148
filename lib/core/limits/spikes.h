/* Memory that a process took and gave back between two samples.
 *
 * The kernel records each process's largest resident size, but that includes the pages of mapped
 * files, which the memory limit does not count. The number of page faults tells the two apart. */
#ifndef MB_CORE_LIMITS_SPIKES_H
#define MB_CORE_LIMITS_SPIKES_H

#include "base/arena.h"
#include "core/limits/gauges.h"

/* The last reading of each process. Starts as zeros. */
typedef MB_LIST(struct mb_resident) mb_residents;

/* Replaces the process's last reading with `now`. Returns the most bytes that it alone is found to
 * have had since, or 0 if its recorded peak has not risen. */
uint64_t mb_spikes_note(struct mb_arena *arena, mb_residents *last, struct mb_resident now);
/* The process has ended, or has a new address space. */
void mb_spikes_forget(mb_residents *last, pid_t process);

#endif
