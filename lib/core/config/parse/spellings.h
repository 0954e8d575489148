/* Which declared option an argument spells. */
#ifndef MB_CORE_CONFIG_PARSE_SPELLINGS_H
#define MB_CORE_CONFIG_PARSE_SPELLINGS_H

#include "base/path.h"
#include "core/config/parse/usage.h"

struct mb_spelt {
    const struct mb_option *option; /* NULL if the argument spells none */
    const char *attached;           /* the value within the argument, or NULL */
    bool ambiguous;                 /* it abbreviates several options */
};

/* In these, `command` is the subcommand so far, or NULL. Its own options come before the rest. */

/* Does a declaration for `commands` hold under `command`? */
bool mb_commands_include(const char *commands, const char *command);

/* The option that a whole argument spells: exactly, or else by the pattern with the longest
 * literal start, or else by an abbreviation. */
struct mb_spelt mb_spellings_by_word(const struct mb_usage *usage, const char *command,
                                     const char *argument);

/* The option -`letter`, or NULL. */
const struct mb_option *mb_spellings_by_letter(const struct mb_usage *usage, const char *command,
                                               char letter);

/* Is one of the option's spellings this choice of a label's spelling (options.h)? */
bool mb_spellings_by_label(const struct mb_option *option, struct mb_part choice);

#endif
