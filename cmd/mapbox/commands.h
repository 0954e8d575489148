/* The commands. Each takes the words after its name, with a final NULL, and returns an exit status,
 * or a negative number once `err` says what went wrong. */
#ifndef MAPBOX_COMMANDS_H
#define MAPBOX_COMMANDS_H

#include "core/launch/run.h"

typedef int command_main(struct mb_arena *arena, const char *const *words, struct mb_err *err);
command_main run_main, cgi_main, explain_main, why_main, learn_main, lint_main, classes_main,
    init_main, doctor_main, world_main, compare_main, check_main, serve_main;

/* What read_options returns after printing the help that was asked for. */
enum { OPTIONS_HELPED = 1 };

/* Reads `mapbox run`'s options, up to PROGRAM. `usage` opens the command's help. */
int read_options(struct mb_arena *arena, const char *const *words, const char *usage,
                 struct mb_request *request, struct mb_err *err);

/* Does this option of `mapbox run` take the next word as its value? */
bool precedes_its_value(const char *word);

/* `word` may be NULL. */
bool asks_for_help(const char *word);
/* Returns 0. */
int print_usage(const char *usage);
/* Fails with `what`, and the first line of `usage` as the advice. */
int fail_usage(struct mb_err *err, const char *usage, const char *what);

#endif
