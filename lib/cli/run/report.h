/* --report: how a run ended, and what it used, as JSON. */
#ifndef MB_CLI_RUN_REPORT_H
#define MB_CLI_RUN_REPORT_H

#include "cli/run/options.h"

/* Empties the file, if one is asked for, and keeps the program from it. */
int mb_report_open(struct mb_arena *arena, struct mb_run_options *options, struct mb_err *err);

/* `failure` is what the run returned, and is returned again; if it is negative, `err` takes the
 * place of `result`. */
int mb_report_write(const struct mb_run_options *options, const struct mb_run_spec *spec,
                    int failure, const struct mb_result *result, struct mb_err *err);

#endif
