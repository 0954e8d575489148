/* WebAssembly and Java under `mapbox run`: which program runs them, and what it counted. */
#ifndef MB_BYTECODE_DRIVER_DRIVER_H
#define MB_BYTECODE_DRIVER_DRIVER_H

#include "cli/run/run.h"

extern const struct mb_driver mb_bytecode_driver;

#endif
