/* The directory in TMPDIR that holds the copies of submissions. */
#ifndef MAPBOX_CHECK_WORK_DIR_H
#define MAPBOX_CHECK_WORK_DIR_H

#include "base/arena.h"

/* Makes one, and removes those that killed runs left. Returns a descriptor, whose flock(2) tells
 * other runs that the directory is in use. */
int make_work_dir(struct mb_arena *arena, const char **path, struct mb_err *err);

#endif
