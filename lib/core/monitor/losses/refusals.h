/* Refusals that are losses (loss.h): the program was evidently told to use a file, and may take a
 * hidden one for an absent one, or swallow the error. Nothing here allows what the box does not. */
#ifndef MB_CORE_MONITOR_LOSSES_REFUSALS_H
#define MB_CORE_MONITOR_LOSSES_REFUSALS_H

#include "core/monitor/path/path_walk.h"

/* Takes the outcome of following a name that the program gave. */
void mb_refusal_note_walk(const struct mb_syscall_req *req, int directory, const char *path,
                          unsigned how, const struct mb_lookup *lookup, int result);

/* Takes the box's answer to a call that needs `rights` on a file. Returns it, or -EPERM for a
 * change to a real file once an input is missing. */
int mb_refusal_note_verdict(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                            unsigned rights, int result);

#endif
