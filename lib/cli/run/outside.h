/* Signs that a build will look for a file that its box hides. The first two functions return the
 * sign as a phrase, or NULL. They guess from text, and choose only the engine. */
#ifndef MB_CLI_RUN_OUTSIDE_H
#define MB_CLI_RUN_OUTSIDE_H

#include "core/launch/run.h"

/* In the build's arguments and variables, as in `make CFLAGS=-I../include`. */
const char *mb_outside_in_settings(const struct mb_run_spec *spec, const char *directory);

/* In the `text` of a makefile or script, which is overwritten; or in the symbolic links of the
 * `directory` where it runs. */
const char *mb_outside_in_makefile(const struct mb_run_spec *spec, const char *directory,
                                   char *text);

/* A directory above the build lists only what is granted, and the monitor cannot tell what a
 * listing was for. So, after the run, this names the first hidden file that a makefile's pattern
 * matches in such a directory. Returns whether there was one. */
bool mb_outside_warn_matched(const struct mb_run_spec *spec);

#endif
