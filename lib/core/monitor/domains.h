/* Child boxes: giving a process a box of its own when it calls execve(2). */
#ifndef MB_CORE_MONITOR_DOMAINS_H
#define MB_CORE_MONITOR_DOMAINS_H

#include "core/monitor/ops/operations.h"
#include "core/monitor/path/path_walk.h"

/* Finds the box for a program that the task is about to exec, as `path`. `*next` becomes a domain
 * for the caller to release, or NULL if the task keeps its box. Returns 0 or -errno. */
int mb_domain_choose(const struct mb_syscall_req *req, const char *path,
                     const struct mb_lookup *program, struct mb_domain **next);
/* After that exec, and before the program runs. Returns 0 or -errno. */
int mb_domain_enter(struct mb_monitor *monitor, struct mb_task *task, struct mb_domain *domain);

#endif
