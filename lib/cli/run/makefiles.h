/* What a build's makefiles say of files outside its box. In the view mapbox cannot see a build try
 * them, and make(1) passes over a file that `-include`, $(wildcard) or $(shell) does not find. */
#ifndef MB_CLI_RUN_MAKEFILES_H
#define MB_CLI_RUN_MAKEFILES_H

#include "core/launch/run.h"

bool mb_is_build(const struct mb_run_spec *spec);
const char *mb_build_directory(const struct mb_run_spec *spec);

/* Returns what is remarkable in a makefile's text, which it may overwrite, or NULL. */
typedef const char *mb_makefile_finder(const struct mb_run_spec *spec, const char *directory,
                                       char *text);
/* Gives `find` each makefile and script of a build in turn, until it returns a remark. Returns that
 * after the file's name, or NULL. */
const char *mb_makefile_search(const struct mb_run_spec *spec, mb_makefile_finder *find);

/* Why a build must run under the monitor, as a sentence: it names the home, or may set a group; or
 * its goal is to install. NULL if there is no need. A wrong guess costs only speed. */
const char *mb_makefile_needs_monitor(const struct mb_run_spec *spec);

/* A build's HOME is its own directory, where `rm -r $(HOME)/src` would remove the wrong files. So
 * a makefile that names the home gets the real name, which grants nothing, unless the box sets it.
 */
void mb_makefile_pass_home(struct mb_run_spec *spec);

#endif
