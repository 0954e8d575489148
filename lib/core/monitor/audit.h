/* Telling the front what a program does, when it has asked to know. */
#ifndef MB_CORE_MONITOR_AUDIT_H
#define MB_CORE_MONITOR_AUDIT_H

#include "core/monitor/audit_event.h"
#include "core/monitor/path/path_walk.h"

/* Each of these passes `result` on. A negative one is a denial. Once an input is missing
 * (refusals.h), the first two turn a change or a connection that the box allows into -EPERM. */

int mb_witness_file(const struct mb_stop *stop, const struct mb_found *found, unsigned rights,
                    bool entry, int result);
int mb_witness_peer(const struct mb_stop *stop, enum mb_act act, unsigned protocol,
                    struct mb_endpoint peer, int result);
/* `reason` may be NULL. */
int mb_witness_name(const struct mb_stop *stop, enum mb_act act, const char *target,
                    const char *reason, int result);
/* For the outcome of following a name: ENOENT is a denial if the file is really there. */
int mb_witness_search(const struct mb_stop *stop, int directory, const char *path, unsigned how,
                      const struct mb_found *found, int result);

/* Who does a deed. It stays good after the stop, and in any thread. */
struct mb_doer {
    const struct mb_charge *charge;
    pid_t process;
    int depth;
};
struct mb_doer mb_doer_of(const struct mb_stop *stop);
/* Sends a deed that is filled in but for its doer. */
void mb_witness(struct mb_doer doer, struct mb_deed *deed);

#endif
