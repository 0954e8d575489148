/* Moving a task from one box, or one filter, to a stricter one.
 *
 * Only the task itself can load a filter. Until it has, it *owes* that, and is resumed so as to
 * stop at the entry to its very next call. */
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
/* From now on, every file call of this box stops. */
void mb_domain_tighten(struct mb_monitor *monitor, struct mb_domain *domain);
/* Has a task that is entering a call pay what it owes, then make that call. Kills it on failure. */
void mb_domain_install_filter(struct mb_monitor *monitor, struct mb_task *task);

#endif
