/* Whether a program could tell the view from the real files. */
#ifndef MB_CLI_RUN_FIDELITY_H
#define MB_CLI_RUN_FIDELITY_H

#include "core/launch/run.h"

/* How the view would change what the program does, as a sentence. NULL if it would not, or if the
 * run needs the view all the same, for a world or for contexts. */
const char *mb_view_shows(const struct mb_run_spec *spec);

/* Does an argument of a tool with a usage name an existing file of the user's that its box does not
 * grant, as in `git apply ../fix.diff`? The monitor must then see the refusal, to report it. */
bool mb_names_hidden_file(const struct mb_run_spec *spec);

/* Where the rules come from that grant a workspace its toolchains. Like system software, those are
 * taken to stay put during a run, and their owners not to matter. */
extern const struct mb_loc mb_toolchain_rule;

#endif
