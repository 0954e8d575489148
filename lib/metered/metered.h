/* WebAssembly and Java under `mapbox run`: which program runs them, and what it counted. */
#ifndef MB_METERED_METERED_H
#define MB_METERED_METERED_H

#include "run/run.h"

extern const struct mb_metering mb_metering;

#endif
