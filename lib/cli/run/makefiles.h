/* What a build's makefiles say of files outside its box. In the view mapbox cannot see a build try
 * them, and make(1) passes over a file that `-include`, $(wildcard) or $(shell) does not find. */
#ifndef MB_CLI_RUN_MAKEFILES_H
#define MB_CLI_RUN_MAKEFILES_H

#include "core/launch/run.h"

/* Why a build must run under the monitor, as a sentence: some word in its makefile
 * names a hidden file; it names the home, or may set a group; or its goal is to
 * install. NULL if there is no need. A wrong guess costs only speed. */
const char *mb_makefile_looks_outside(const struct mb_run_spec *spec);

/* After a build: a text that names each place to which a recipe copied a file that is now gone.
 * NULL if there is none. */
const char *mb_makefile_only_copies(const struct mb_run_spec *spec);

/* A build's HOME is its own directory, where `rm -r $(HOME)/src` would remove the wrong files. So
 * a makefile that names the home gets the real name, which grants nothing, unless the box sets it.
 */
void mb_makefile_pass_home(struct mb_run_spec *spec);

#endif
