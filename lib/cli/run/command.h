/* `mapbox run`, from its words to its exit status. */
#ifndef MB_CLI_RUN_COMMAND_H
#define MB_CLI_RUN_COMMAND_H

#include "cli/args/command.h"
#include "cli/run/options.h"

/* Hands a run in a world to mapbox-world, and one that needs a driver to mapbox-bytecode. */
mb_command_main mb_run_main;

/* Before a run: opens the files of --audit and --report. */
int mb_run_open_outputs(struct mb_arena *arena, struct mb_run_options *options, struct mb_err *err);

/* After a run, which returned `failure`: writes the report, gives advice, and ends this process as
 * the program ended. Returns only with an error. */
int mb_run_finish(const struct mb_run_options *options, const struct mb_run_spec *spec, int failure,
                  struct mb_result *result, struct mb_err *err);

#endif
