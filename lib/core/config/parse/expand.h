/* Filling in meta-values. Whatever comes from an argument is literal. */
#ifndef MB_CORE_CONFIG_PARSE_EXPAND_H
#define MB_CORE_CONFIG_PARSE_EXPAND_H

#include "core/config/parse/meta.h"

/* Adds the values of `argument` to `items`, in time linear in the program's arguments. */
int mb_argument_expand(struct mb_arena *arena, const struct mb_argument *argument,
                       const struct mb_facts *facts, mb_items *items, struct mb_err *err);

bool mb_argument_uses(const struct mb_argument *argument, enum mb_meta meta);

#endif
