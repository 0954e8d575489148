#ifndef MB_METERED_DIRECTORIES_H
#define MB_METERED_DIRECTORIES_H

#include "run/run.h"

/* WASI's preopened directories for a module in this box, "." first. */
mb_strings mb_module_directories(const struct mb_prospect *prospect);

#endif
