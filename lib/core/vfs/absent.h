/* A `rename` line can put a file beneath directories that do not exist. The program finds an empty
 * directory of the scratch space in place of each, until it makes a file there. */
#ifndef MB_CORE_VFS_ABSENT_H
#define MB_CORE_VFS_ABSENT_H

#include "core/vfs/vfs.h"

/* mb_vfs_open_real for a vnode that has its verdict, which also finds such a directory. */
int mb_vfs_open_or_imply(const struct mb_vfs *vfs, const struct mb_vnode *vnode);

/* mb_vfs_open_real for a directory, which is really made if it is such a one and the box may make
 * it. */
int mb_vfs_open_or_make(const struct mb_vfs *vfs, const char *path);

#endif
