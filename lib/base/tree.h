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

/* carry.c: renames a directory within one overlay, which cannot do that itself, entry by entry. If
 * that fails, what was moved is put back. */
int mb_tree_carry(int from, const char *name, int to, const char *new_name);

/* Makes each missing directory of `path`, which this alone may reach through links. */
int mb_tree_make_directories(int directory, const char *path, mode_t mode);

#endif
