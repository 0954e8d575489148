/* --audit: each denial once, with the rule that would allow it. */
#ifndef MB_CLI_RUN_AUDIT_H
#define MB_CLI_RUN_AUDIT_H

#include "cli/run/options.h"

/* A view would hide denials from the monitor. So under --audit, --engine view gives way to an
 * engine that sees every file call, and one line says so. */
void mb_audit_choose_engine(struct mb_run_options *options);

/* Under --audit, opens its file and has the run report each denial. */
int mb_audit_start(struct mb_arena *arena, struct mb_run_options *options, struct mb_err *err);

/* After a run that failed, with stderr on a terminal, says how to find out whether the box was why.
 */
void mb_audit_suggest(const struct mb_run_options *options, int status);

/* Tells the audit, if there is one, which run it is to advise on. */
void mb_audit_set_run(const struct mb_run_spec *spec);

#endif
