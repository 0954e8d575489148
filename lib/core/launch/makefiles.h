/* make(1) passes over a file that `-include` or $(wildcard) does not find, and in the view mapbox
 * cannot see it try. */
#ifndef MB_CORE_LAUNCH_MAKEFILES_H
#define MB_CORE_LAUNCH_MAKEFILES_H

#include "core/launch/run.h"

/* Why a build must run under the monitor, as a sentence: its makefile has such a line, and some
 * word in it names a hidden file; it names the home, or may set a group; or its goal is to
 * install. NULL if there is no need. A wrong guess costs only speed. */
const char *mb_makefile_looks_outside(const struct mb_run_spec *spec);

/* A build's HOME is its own directory, where `rm -r $(HOME)/src` would remove the wrong files. So
 * a makefile that names the home gets the real name, which grants nothing, unless the box sets it.
 */
void mb_makefile_pass_home(struct mb_run_spec *spec);

#endif
