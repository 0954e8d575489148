/* Reporting a program's accesses to the launcher, for --audit and `mapbox learn`. */
#ifndef MB_CORE_MONITOR_AUDIT_H
#define MB_CORE_MONITOR_AUDIT_H

#include "core/monitor/audit_event.h"
#include "core/monitor/path/path_walk.h"

/* Each of these returns `result`; a negative one is a denial. In a frozen run (losses/freeze.h),
 * the first two return -EPERM for a change or a connection that the box allows. */

int mb_audit_file(const struct mb_syscall_req *req, const struct mb_lookup *lookup, unsigned rights,
                  bool entry, int result);
int mb_audit_peer(const struct mb_syscall_req *req, enum mb_act act, unsigned protocol,
                  struct mb_endpoint peer, int result);
/* `reason` may be NULL. */
int mb_audit_name(const struct mb_syscall_req *req, enum mb_act act, const char *target,
                  const char *reason, int result);
/* For the outcome of following a name: ENOENT is a denial if the file is really there. */
int mb_audit_walk(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                  const struct mb_lookup *lookup, int result);

/* The process that an event is about. Unlike a request, any thread may keep and use it. */
struct mb_audit_actor {
    const struct mb_monitor_settings *settings;
    pid_t process;
    int depth;
};
struct mb_audit_actor mb_audit_actor_of(const struct mb_syscall_req *req);
/* Fills in the process's id, name and depth, and sends the event. */
void mb_audit_emit(struct mb_audit_actor actor, struct mb_audit_event *event);

#endif
