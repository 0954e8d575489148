/* Copying and comparing single files exactly. No link is followed. Functions return 0 or -errno. */
#ifndef MB_WORLD_COPY_H
#define MB_WORLD_COPY_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct mb_copying {
    bool within_world; /* the overlay's own attributes go along */
    bool durably;
    /* If set, is told of each piece that has been copied. */
    void (*advance)(void *context, uint64_t bytes);
    void *context;
};

/* Makes `name`, a copy of the file that `pinned` holds, which is no directory. */
int mb_copy_file(int pinned, int directory, const char *name, const struct mb_copying *how);
/* Gives one pinned file the owner, attributes, mode and times of another. */
int mb_copy_metadata(int from, int to, bool within_world);
/* Copies `name` in one world's directory to another's. */
int mb_copy_tree(int from, const char *name, int to);

/* Where the contents of two pinned files of one type first differ; -1 if they do not. */
int64_t mb_first_difference(int a, int b);

/* The names in a directory, sorted. */
int mb_sorted_names(struct mb_arena *arena, int directory, mb_strings *names);

#endif
