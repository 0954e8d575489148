/* Finding a program's options among its arguments, for %o, %[...] and a label's `when`.
 *
 * A *spelling* is one or more of these, joined by `|`:
 *   --name  alone or as --name=VALUE
 *   -name   alone; a single letter may have its value attached
 *   +x      as -x, and also in a bundle such as -vxf
 *   ^x      as +x, and also in a first argument that has no dash, as tar and ar allow
 *   name=   an argument that starts so, as dd's do; its value is the rest
 *   @       an argument of the form @VALUE or NAME=@VALUE
 *
 * A *condition* is a spelling; or `!` and a spelling, for none of those; or a digit and `+`, for at
 * least that many operands. */
#ifndef MB_LANG_OPTIONS_H
#define MB_LANG_OPTIONS_H

#include "base/arena.h"

#include <stdbool.h>

/* True of any condition. */
bool mb_spelling_is_valid(const char *condition);
/* Whether a valid condition is a spelling, and so can have values. */
bool mb_condition_is_spelling(const char *condition);

/* In these, `argv` starts with the program's name and ends with NULL; options end at "--". */
bool mb_option_is_given(const char *condition, const char *const *argv);
/* A bundle gives a value, the next argument, only if it ends in the letter and the option is given
 * in no plainer way. */
mb_strings mb_option_values(struct mb_arena *arena, const char *spelling, const char *const *argv);
/* The arguments that are not options, "-" among them. An option's value looks like one. */
mb_strings mb_operands(struct mb_arena *arena, const char *const *argv);

#endif
