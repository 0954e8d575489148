/* A file that mapbox writes about a run. */
#ifndef MB_OUTPUT_OUTPUT_H
#define MB_OUTPUT_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

/* Makes or empties it. An earlier run may have planted a link under its name, so a link is refused
 * unless it is one of the names for a descriptor. `what` is the file's job, for a message. */
int mb_open_output(const char *path, const char *what, FILE **file, struct mb_err *err);

#endif
