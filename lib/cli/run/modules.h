/* What mapbox-wasi is told, and what it counts, whether mapbox starts it or a program in the box
 * does. */
#ifndef MB_CLI_RUN_MODULES_H
#define MB_CLI_RUN_MODULES_H

#include "core/launch/run.h"

const char *mb_module_host_path(const struct mb_run_spec *spec);

/* Its arguments from FLAGS to the last DIRECTORY; see protocol/wasm_module.h. */
mb_strings mb_module_host_words(const struct mb_run_spec *spec, unsigned flags,
                                const struct mb_limits *limits);

/* Makes the run's counter page, `spec->modules.page`. */
int mb_counter_page_make(struct mb_run_spec *spec, struct mb_err *err);

/* Before the run of a native program: lets it start modules, if its box lets it start anything. */
int mb_modules_offer(struct mb_run_spec *spec, const struct mb_limits *limits, struct mb_err *err);
/* After it: sets the count, or says on `log` that a limit on instructions had nothing to count. */
void mb_modules_conclude(const struct mb_run_spec *spec, const struct mb_limits *limits, FILE *log,
                         struct mb_result *result);
/* After any run: makes it an error of mapbox's if compiling may be why it passed its memory limit.
 */
void mb_modules_blame_compiler(const struct mb_run_spec *spec, struct mb_result *result);

#endif
