/* Commands, and the programs that hold them. Only `run` is part of mapbox itself. For
 * the rest it replaces itself with a program in libexec/mapbox, which keeps its pid and signals. */
#ifndef MB_CLI_ARGS_COMMAND_H
#define MB_CLI_ARGS_COMMAND_H

#include "base/arena.h"
#include "base/error.h"

#include <stdbool.h>

/* Takes the words after the command's name, with a final NULL. Returns an exit status, or a
 * negative number once `err` says what went wrong. */
typedef int mb_command_main(struct mb_arena *arena, const char *const *words, struct mb_err *err);

/* A table ends with a row of zeros. */
struct mb_subcommand {
    const char *name;
    mb_command_main *main;
};

/* The whole of a program's main(): calls `command`, and prints its error. */
int mb_program_main(char **argv, mb_command_main *command);
/* The same for a program in libexec/mapbox, whose first argument names one of `commands`. */
int mb_helper_main(char **argv, const struct mb_subcommand *commands);

/* Replaces this process with libexec/mapbox/PROGRAM of mapbox's own prefix; PATH has no say.
 * `command` may be NULL for a program that has only one. Returns only if it fails. */
int mb_helper_exec(struct mb_arena *arena, const char *program, const char *command,
                   const char *const *words, struct mb_err *err);

/* Returns 0. */
int mb_usage_print(const char *usage);
/* Fails with `what`, and the first line of `usage` as the advice. */
int mb_usage_fail(struct mb_err *err, const char *usage, const char *what);
/* For a command with no option but --help. Returns 1 with `*words` at its operands, 0 if it has
 * printed `usage`, or fails. */
int mb_usage_take_operands(struct mb_arena *arena, const char *usage, const char *const **words,
                           struct mb_err *err);
/* Is this word -h or --help? It may be NULL. */
bool mb_asks_for_help(const char *word);

#endif
