/* Text for people: escaped, and in colour only on a terminal. */
#ifndef MB_OUTPUT_PRINT_H
#define MB_OUTPUT_PRINT_H

#include "base/arena.h"

enum mb_tone { MB_PLAIN, MB_STRONG, MB_FAINT, MB_GOOD, MB_DOUBTFUL, MB_BAD };

/* Prints the message with its control characters escaped. A newline that ends `format` itself is
 * kept. There is colour only if `out` is a terminal, TERM is not dumb, and NO_COLOR is unset or
 * empty. */
MB_PRINTF(3, 4) void mb_print(FILE *out, enum mb_tone tone, const char *format, ...);

/* FILE:LINE, or the option, or the reason for a built-in rule. */
const char *mb_loc_text(struct mb_arena *arena, const struct mb_loc *at);

/* The line as written, without its indentation and with blanks for its tabs. */
const char *mb_line_text(struct mb_arena *arena, const struct mb_loc *at);

/* Prints `text` in lines of at most MB_WIDTH columns where it has blanks to break at. The first is
 * indented by `first` and the others by `rest`. */
enum { MB_WIDTH = 80 };
void mb_print_wrapped(FILE *out, int first, int rest, const char *text);

#endif
