/* What a program's usage adds to its box, beyond the values of the meta-values. */
#ifndef MB_CORE_CONFIG_LOOKUP_APPLY_USAGE_H
#define MB_CORE_CONFIG_LOOKUP_APPLY_USAGE_H

#include "core/config/lookup/label.h"
#include "core/config/parse/meta.h"

/* `facts` has a parsed command line, and `selected` a box. A refusal has status 126. */
int mb_usage_apply(struct mb_arena *arena, const struct mb_facts *facts,
                   const struct mb_cli_options *options, struct mb_selected_box *selected,
                   struct mb_err *err);

/* Makes `*parsed` a copy with the URLs that its `url-list` files hold, and with those files as ones
 * that are read. It opens them, so it serves only a command that the user typed. */
int mb_usage_read_lists(struct mb_arena *arena, const struct mb_cli_options *options,
                        const struct mb_command_line **parsed, struct mb_err *err);

#endif
