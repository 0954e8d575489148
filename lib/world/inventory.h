/* The real names as a run found them. An overlay keeps no note of which real file it copied or
 * removed, and rename(2) of a directory changes no time of the files in it; so only a list made
 * beforehand shows that a real file came, went or was swapped during the run. */
#ifndef MB_WORLD_INVENTORY_H
#define MB_WORLD_INVENTORY_H

#include "world/changes.h"

#define MB_INVENTORY "inventory"

struct mb_inventory {
    const struct mb_world *world;
    MB_LIST(struct mb_inventory_entry) names;
};

/* Lists the roots in a file of the world's, breadth first and up to a bound. Where that file is
 * silent, the functions below go by time stamps, and err towards a conflict. */
void mb_inventory_take(const struct mb_world *world);
/* That of the run which began at `world->since`, or else an empty one. */
struct mb_inventory mb_inventory_read(const struct mb_world *world);

/* May another file than the present one have had this path at the time `copied`, or none? */
bool mb_inventory_appeared(const struct mb_inventory *inventory, const struct mb_change *change,
                           int64_t copied);
/* For a path with no real file: did the run find one there? */
bool mb_inventory_vanished(const struct mb_inventory *inventory, const struct mb_change *change);
/* Gives a real directory's base the mode and attributes that the run found it with. */
void mb_inventory_recall(const struct mb_inventory *inventory, struct mb_base *base);

#endif
