#ifndef MB_BYTECODE_DRIVER_DIRECTORIES_H
#define MB_BYTECODE_DRIVER_DIRECTORIES_H

#include "core/launch/run.h"

/* WASI's preopened directories for a module in this box, "." first. */
mb_strings mb_module_directories(const struct mb_run_spec *spec);

#endif
