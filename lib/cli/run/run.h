/* A whole run: the launcher's steps (core/launch/run.h), and between them those that only guess,
 * advise or count instructions. */
#ifndef MB_CLI_RUN_RUN_H
#define MB_CLI_RUN_RUN_H

#include "core/launch/run.h"

/* Finds the program and its box, and makes the policy. Starts nothing. */
int mb_run_spec_make(struct mb_arena *arena, const struct mb_request *request,
                     struct mb_run_spec *spec, struct mb_err *err);
/* The same, for a caller that has called mb_run_spec_locate. */
int mb_run_spec_complete(struct mb_run_spec *spec, struct mb_err *err);

/* Runs the program. Whatever the user must hear of, besides an error or a limit, goes to `log`. All
 * signals are blocked on return. */
int mb_run(struct mb_run_spec *spec, FILE *log, struct mb_result *result, struct mb_err *err);

/* Names the limit that ended a run. */
void mb_limit_say(FILE *log, const struct mb_run_spec *spec, const struct mb_result *result);

/* Bytecode is run by a host program that counts its instructions, inside the box. A driver sets
 * that up. mapbox itself links none, and hands such a run to mapbox-bytecode. */
struct mb_driver {
    /* Once the box is chosen: may set the run spec's `start` and `counted`. */
    int (*choose)(struct mb_run_spec *spec, struct mb_err *err);
    /* Just before a counted run: may set `memory_allowance`. */
    int (*begin)(struct mb_run_spec *spec, const struct mb_limits *limits, struct mb_err *err);
    /* After it: sets the count, and `limited` and `limit` if the host ended the program. */
    void (*conclude)(const struct mb_run_spec *spec, struct mb_result *result);
};

/* A program that links a driver calls this first. */
void mb_run_use_driver(const struct mb_driver *linked);
/* Is the command a WebAssembly module or java, while this program has no driver? */
bool mb_run_lacks_driver(const struct mb_command *command);

/* A workspace's box depends on the project and on the user's settings. mapbox itself links nothing
 * that reads those, and hands such a run to mapbox-dev. */
struct mb_workspace_driver {
    /* In place of mb_run_spec_select. */
    int (*select)(struct mb_run_spec *spec, struct mb_err *err);
    /* Once the policy is made. */
    void (*amend_grant)(struct mb_run_spec *spec);
    /* After the run. */
    void (*conclude)(FILE *log);
};
void mb_run_use_workspaces(const struct mb_workspace_driver *linked);

/* The path by which to open a command that may be a module. It is the one that was typed if
 * possible, since the directories above the current one may be closed to the user. */
const char *mb_module_path(const struct mb_command *command);

#endif
