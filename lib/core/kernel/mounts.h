/* The few mount operations that a view is made of. Each returns a descriptor, 0 or -errno. */
#ifndef MB_CORE_KERNEL_MOUNTS_H
#define MB_CORE_KERNEL_MOUNTS_H

#include <stdbool.h>

/* A new file system, not yet attached, whose `options` are names and values in turn, up to a
 * NULL name. A NULL value makes the name a flag. */
int mb_mount_new(const char *type, const char *const *options);

/* A copy, not yet attached, of the tree at `path`, or at `directory` itself if that is "". */
int mb_mount_copy(int directory, const char *path, bool writable);

/* Attaches `mount` on `path`, or on `directory` itself if that is "". Follows no final link. */
int mb_mount_attach(int mount, int directory, const char *path);

/* Puts `mount` in place of the one on `path`. From Linux 6.5, MOVE_MOUNT_BENEATH makes that atomic;
 * before, the bare mount point shows for a moment. */
int mb_mount_replace(int mount, int directory, const char *path);

int mb_mount_detach(int directory, const char *path);

#endif
