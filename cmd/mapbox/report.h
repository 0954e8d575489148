/* --report: how a run ended, and what it used, as JSON. */
#ifndef MAPBOX_REPORT_H
#define MAPBOX_REPORT_H

#include "core/launch/run.h"

/* Empties the file, if one is asked for, and keeps the program from it. */
int start_report(struct mb_arena *arena, struct mb_request *request, struct mb_err *err);

/* `failure` is what the run returned, and is returned again; if it is negative, `err` takes the
 * place of `result`. */
int write_report(const struct mb_request *request, const struct mb_run_spec *spec, int failure,
                 const struct mb_result *result, struct mb_err *err);

#endif
