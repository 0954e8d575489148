/* Text as one word of a line that the user can paste. */
#ifndef MB_BASE_QUOTE_H
#define MB_BASE_QUOTE_H

#include "base/arena.h"

/* For a shell. What cannot be shown, such as a control character, needs the $'...' form. */
const char *mb_quote_for_shell(struct mb_arena *arena, const char *text);

/* For a box or a mapcap, where it is to mean just that name. */
const char *mb_quote_for_box(struct mb_arena *arena, const char *text);

#endif
