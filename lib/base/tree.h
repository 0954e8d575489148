/* Whole trees of files that a confined program may have shaped. No link is ever followed, and a
 * directory that it made unreadable is opened up first. All return 0 or -errno. */
#ifndef MB_BASE_TREE_H
#define MB_BASE_TREE_H

#include <stdbool.h>
#include <sys/types.h>

/* Removes `name` and all beneath it, at any depth. A missing name is no error. */
int mb_tree_remove(int directory, const char *name);

/* Removes whatever holds no data at or beneath `name`: empty files, special files, and directories
 * that are then empty. What it cannot examine stays. */
void mb_tree_prune(int directory, const char *name);

/* Moves a tree, by copying if it must. The source stays whole unless the copy is complete. */
int mb_tree_move(int from, const char *name, int to, const char *new_name);

/* An O_PATH descriptor of a directory that its owner can then list and change. */
int mb_tree_enter(int directory, const char *name);

/* overlayfs fails rename(2) of a lower-layer directory with EXDEV. This moves its entries one by
 * one instead, and puts them back if that fails. */
int mb_tree_carry(int from, const char *name, int to, const char *new_name);

/* As `mkdir -p`. Unlike the functions above, it follows symbolic links. */
int mb_tree_make_directories(int directory, const char *path, mode_t mode);

#endif
