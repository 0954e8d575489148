/* The home in a world that `mapbox try` made. Runs see only its `shown` paths, and may create any
 * other name, even one that the real home has. */
#ifndef MB_WORLD_HOME_H
#define MB_WORLD_HOME_H

#include "world/world.h"

/* Could the world's runs see the real file? False for a directory that only leads to one. */
bool mb_home_sees(const struct mb_world *world, const char *path);
/* Is `root` the home, with something left out of it? */
bool mb_home_is_partial(const struct mb_world *world, const char *root);

/* Adds to `shown` what the absolute `path` leads to, and each symbolic link on the way, if they
 * lie in the resolved `home`. */
void mb_home_show(struct mb_arena *arena, const char *home, const char *path, mb_strings *shown);

/* Makes the lower layer of the home's overlay: copies of the shown files, and an empty mount point
 * for each shown directory, which is added to `directories`. `directory` is the world's. Returns an
 * O_PATH descriptor or -errno. */
int mb_home_make_lower(const struct mb_world *world, int directory, mb_strings *directories);

#endif
