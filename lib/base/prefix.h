/* mapbox's own program, for those of its parts that start it. */
#ifndef MB_BASE_PREFIX_H
#define MB_BASE_PREFIX_H

#include "base/path.h"

#include <unistd.h>

/* `prefix` holds share/mapbox. In a build tree the program lies there too, and not in bin. */
static inline const char *mb_mapbox_under(struct mb_arena *arena, const char *prefix)
{
    const char *installed = mb_path_join(arena, prefix, "bin/mapbox");
    const char *built = mb_path_join(arena, prefix, "mapbox");
    return access(installed, X_OK) == 0 || access(built, X_OK) < 0 ? installed : built;
}

#endif
