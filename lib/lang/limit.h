/* The names and amounts of limits, for `limit` lines and for --limit. */
#ifndef MB_LANG_LIMIT_H
#define MB_LANG_LIMIT_H

#include "lang/box.h"

const char *mb_limit_name(enum mb_limit_kind kind);

/* Each sets its own field of `limit`. The kind comes first, since it decides the units. */
int mb_limit_parse_kind(const char *name, struct mb_loc at, struct mb_limit_line *limit,
                        struct mb_err *err);
int mb_limit_parse_value(const char *text, struct mb_loc at, struct mb_limit_line *limit,
                         struct mb_err *err);

#endif
