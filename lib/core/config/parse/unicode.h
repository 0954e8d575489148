/* Text that was saved as UTF-16 or UTF-32. */
#ifndef MB_CORE_CONFIG_PARSE_UNICODE_H
#define MB_CORE_CONFIG_PARSE_UNICODE_H

#include "core/config/parse/source.h"

/* `text` in UTF-8 if its start shows it to be in one of those, and otherwise `text` itself. */
struct mb_text mb_as_utf8(struct mb_arena *arena, struct mb_text text);

#endif
