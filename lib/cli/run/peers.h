/* Advice for a program that failed after its box refused it a host. */
#ifndef MB_CLI_RUN_PEERS_H
#define MB_CLI_RUN_PEERS_H

#include "core/launch/run.h"

/* Gives, in one line, the --net options that would allow what was refused. */
void mb_peers_say_refused(const struct mb_run_spec *spec, const struct mb_result *result,
                          FILE *log);

#endif
