/* Signs that a build looks for a file that its box hides. */
#ifndef MB_CLI_RUN_OUTSIDE_H
#define MB_CLI_RUN_OUTSIDE_H

#include "core/launch/run.h"

/* Looks in its arguments and variables, its makefiles and scripts, and the symbolic links beside
 * those. Returns the first sign as a sentence, or NULL. It is a guess, and chooses only the engine.
 */
const char *mb_outside_find_sign(const struct mb_run_spec *spec);

/* A directory above the build lists only what is granted, and the monitor cannot tell what a
 * listing was for. So, after the run, this names the first hidden file that a makefile's pattern
 * matches in such a directory. Returns whether there was one. */
bool mb_outside_warn_matched(const struct mb_run_spec *spec);

#endif
