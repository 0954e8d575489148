/* The options --ro, --rw, --hide, --net and --env, which stand for box lines. */
#ifndef MB_CLI_RUN_SHORTHANDS_H
#define MB_CLI_RUN_SHORTHANDS_H

#include "core/config/lookup/label.h"

/* The line that --net adds besides its connect line. */
#define MB_NET_FILES_RULE "path allow read $_NETWORK_READ_FILES"

/* One of them as it was typed, such as {"net", "example.com:443"}. */
struct mb_shorthand {
    const char *name, *value;
};
typedef MB_LIST(struct mb_shorthand) mb_shorthands;

/* Adds its lines to the options' rules. Fails for a bad value, or a name that is no shorthand. */
int mb_shorthand_apply(struct mb_arena *arena, struct mb_shorthand shorthand,
                       struct mb_cli_options *options, struct mb_err *err);

/* The shortest option that adds `rule` to a box, quoted for a shell. `may_exec` is that of the
 * selected box, since it decides what --ro and --rw grant. */
const char *mb_shortest_option(struct mb_arena *arena, const char *rule, bool may_exec);

#endif
