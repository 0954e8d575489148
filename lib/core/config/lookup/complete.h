/* What a box's lines leave to the caller's options and environment. */
#ifndef MB_CORE_CONFIG_LOOKUP_COMPLETE_H
#define MB_CORE_CONFIG_LOOKUP_COMPLETE_H

#include "core/config/lookup/label.h"

/* Sets `may_exec`, adds exec to the lines of --ro and --rw if it is true, and replaces each putenv
 * pattern with the caller's variables that match it. */
void mb_box_complete(struct mb_arena *arena, const struct mb_cli_options *options,
                     struct mb_selected_box *selected);

#endif
