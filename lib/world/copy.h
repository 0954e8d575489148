/* Copying and comparing files exactly. Files are given as O_PATH descriptors, and no symbolic link
 * is followed. Functions return 0 or -errno. */
#ifndef MB_WORLD_COPY_H
#define MB_WORLD_COPY_H

#include "base/copy.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Creates `name` as a copy of `source`, which is no directory, with its metadata. A copy that is
 * `within_world` also keeps set-id bits and overlayfs's own attributes. */
int mb_world_copy_file(int source, int directory, const char *name, bool within_world,
                       struct mb_copy_options options);
/* Gives `to` the owner, attributes, mode and times of `from`. */
int mb_world_copy_metadata(int from, int to, bool within_world);
/* Copies `name` in one world's directory to another's. */
int mb_world_copy_tree(int from, const char *name, int to);

/* The offset at which two files of one type first differ; -1 if they do not. */
int64_t mb_world_first_difference(int a, int b);

/* Makes the extended attributes and access lists the same. Returns 0 or -errno. */
int mb_world_copy_attributes(int from, int to);
/* A hash of a file's extended attributes and access lists, which is never 0. */
uint64_t mb_world_hash_attributes(int fd);

#endif
