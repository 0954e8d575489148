/* Names of any bytes, written so that they are read back as the same bytes. */
#ifndef MB_LEARN_QUOTE_H
#define MB_LEARN_QUOTE_H

#include "base/arena.h"

/* As literal text in a MAP-type, a mapcap or a box. The result is printable UTF-8. */
const char *mb_quote_name(struct mb_arena *arena, const char *name);
/* As one word of a shell command. What is not printable needs a shell that has $'...'. */
const char *mb_quote_shell(struct mb_arena *arena, const char *word);

#endif
