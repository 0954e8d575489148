/* Finding a program's options among its arguments, for %o, %[...] and a label's `when`.
 *
 * A *spelling* is one or more of these, joined by `|`:
 *   --name  alone or as --name=VALUE
 *   -name   alone; a single letter may have its value attached
 *   +x      as -x, and also in a bundle such as -vxf
 *   ^x      as +x, and also in a first argument that has no dash, as tar and ar allow */
#ifndef MB_LANG_OPTIONS_H
#define MB_LANG_OPTIONS_H

#include "base/arena.h"

#include <stdbool.h>

bool mb_spelling_is_valid(const char *spelling);

/* In both, `argv` starts with the program's name and ends with NULL; options end at "--". */
bool mb_option_is_given(const char *spelling, const char *const *argv);
/* A bundle gives a value, the next argument, only if it ends in the letter and the option is given
 * in no plainer way. */
mb_strings mb_option_values(struct mb_arena *arena, const char *spelling, const char *const *argv);

#endif
