#ifndef MB_CLI_RUN_DIRECTORIES_H
#define MB_CLI_RUN_DIRECTORIES_H

#include "core/launch/run.h"

/* WASI's preopened directories for a module in this box, "." first. `nested` says that a program
 * in the box starts it. */
mb_strings mb_module_directories(const struct mb_run_spec *spec, bool nested);

#endif
