/* Putting one of a world's files, which is no directory, in its real place. */
#ifndef MB_WORLD_PLACE_H
#define MB_WORLD_PLACE_H

#include "world/changes.h"
#include "world/copy.h"

struct mb_link_source {
    const struct mb_change *source;
    int fd;
};

struct mb_placing {
    const struct mb_world *world;
    struct mb_copy_options how;
    void *linked; /* a tree of the changes that are in place and have other links in the world */
    MB_LIST(struct mb_link_source)
    opened; /* sources whose own names may be taken before they are linked */
};

void mb_place_begin(struct mb_placing *placing, const struct mb_world *world,
                    const mb_changes *changes, struct mb_copy_options how);
void mb_place_end(struct mb_placing *placing);
/* `parent` is the real directory. Returns 0 or -errno. */
int mb_place_file(struct mb_placing *placing, const struct mb_change *change, int parent);

const char *mb_place_stage_name(const struct mb_world *world);
int mb_place_open_parent(const struct mb_world *world, const char *path);

#endif
