/* Names of any bytes, written so that a MAP-type reads them back as the same bytes. */
#ifndef MB_INSPECT_LEARN_LITERAL_H
#define MB_INSPECT_LEARN_LITERAL_H

#include "base/arena.h"

/* As mb_quote_for_box, and good in a MAP-type too, after a meta-value, and at the end of a line. */
const char *mb_learn_type_word(struct mb_arena *arena, const char *name);

#endif
