/* The names in an archive, as they are made on disk. */
#ifndef MAPBOX_UNPACK_NAMES_H
#define MAPBOX_UNPACK_NAMES_H

#include "base/arena.h"

#include <stdbool.h>

/* `*name` is relative, with its accents composed, and keeps a final slash. It is "" for the top
 * directory, and for what a desktop adds of its own accord. -EINVAL for a name with "..". */
int clean_name(struct mb_arena *arena, const char *stored, bool in_zip, const char **name,
               struct mb_err *err);

#endif
