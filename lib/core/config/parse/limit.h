/* The names and amounts of limits, for `limit` lines and for --limit. */
#ifndef MB_CORE_CONFIG_PARSE_LIMIT_H
#define MB_CORE_CONFIG_PARSE_LIMIT_H

#include "core/config/parse/box.h"

const char *mb_limit_name(enum mb_limit_kind kind);

/* An amount as a user would write it, such as "0.5s" or "64M". */
const char *mb_limit_text(struct mb_arena *arena, enum mb_limit_kind kind, uint64_t amount);

/* Adds the limit that --limit NAME=VALUE gives. */
int mb_limit_add_option(struct mb_arena *arena, const char *option, struct mb_box *box,
                        struct mb_err *err);

/* Each sets its own field of `limit`. The kind comes first, since it decides the units. */
int mb_limit_parse_kind(const char *name, struct mb_loc at, struct mb_limit_line *limit,
                        struct mb_err *err);
int mb_limit_parse_value(const char *text, struct mb_loc at, struct mb_limit_line *limit,
                         struct mb_err *err);

#endif
