/* Telling the launcher what a program does, when it has asked to know. */
#ifndef MB_CORE_MONITOR_AUDIT_H
#define MB_CORE_MONITOR_AUDIT_H

#include "core/monitor/audit_event.h"
#include "core/monitor/path/path_walk.h"

/* Each of these passes `result` on. A negative one is a denial. Once an input is missing
 * (refusals.h), the first two turn a change or a connection that the box allows into -EPERM. */

int mb_audit_file(const struct mb_syscall_req *req, const struct mb_lookup *lookup, unsigned rights,
                  bool entry, int result);
int mb_audit_peer(const struct mb_syscall_req *req, enum mb_act act, unsigned protocol,
                  struct mb_endpoint peer, int result);
/* `reason` may be NULL. */
int mb_audit_name(const struct mb_syscall_req *req, enum mb_act act, const char *target,
                  const char *reason, int result);
/* For the outcome of following a name: ENOENT is a denial if the file is really there. */
int mb_audit_search(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                    const struct mb_lookup *lookup, int result);

/* Who does an audit event. It stays good after the stop, and in any thread. */
struct mb_audit_actor {
    const struct mb_monitor_settings *settings;
    pid_t process;
    int depth;
};
struct mb_audit_actor mb_audit_actor_of(const struct mb_syscall_req *req);
/* Sends an audit event that is filled in but for its doer. */
void mb_audit_emit(struct mb_audit_actor actor, struct mb_audit_event *event);

#endif
