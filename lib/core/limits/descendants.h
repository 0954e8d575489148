/* The caller's descendants, from /proc. The monitor is a subreaper (PR_SET_CHILD_SUBREAPER), so
 * these are all the processes of its box, whether or not it traces them. */
#ifndef MB_CORE_LIMITS_DESCENDANTS_H
#define MB_CORE_LIMITS_DESCENDANTS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mb_descendant {
    pid_t tid, process, parent;
    uint64_t reaped_cpu_ns; /* of the children that its process has waited for */
};
typedef MB_LIST(struct mb_descendant) mb_descendants;

/* `proc` is the directory /proc. False for the caller's own threads. */
bool mb_is_descendant(int proc, pid_t tid);
/* Every thread of every descendant, zombies included. A process's threads stand together. */
mb_descendants mb_descendants_list(struct mb_arena *arena, int proc);
/* If the caller is the init of a pid namespace, kills all else in it at one stroke. Otherwise kills
 * the caller's children, whose ids cannot be reused before it reaps them; their own children then
 * pass to it. */
void mb_descendants_kill(int proc);

#endif
