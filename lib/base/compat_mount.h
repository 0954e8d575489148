/* The mount calls that work on descriptors, which glibc describes only from 2.36. This is apart
 * from compat.h because, before that, <sys/mount.h> and <linux/fs.h> exclude each other. */
#ifndef MB_BASE_COMPAT_MOUNT_H
#define MB_BASE_COMPAT_MOUNT_H

#include "base/compat.h"
#include "base/fd.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif
#ifndef FSOPEN_CLOEXEC
enum { FSOPEN_CLOEXEC = 1, FSMOUNT_CLOEXEC = 1 };
enum { FSCONFIG_SET_FLAG = 0, FSCONFIG_SET_STRING = 1, FSCONFIG_CMD_CREATE = 6 };
enum { OPEN_TREE_CLONE = 1, OPEN_TREE_CLOEXEC = O_CLOEXEC };
enum { MOVE_MOUNT_F_EMPTY_PATH = 0x04, MOVE_MOUNT_T_EMPTY_PATH = 0x40 };
enum { MOUNT_ATTR_RDONLY = 0x01, MOUNT_ATTR_NOSUID = 0x02, MOUNT_ATTR_NODEV = 0x04 };
enum { MOUNT_ATTR_NOATIME = 0x10, MOUNT_ATTR__ATIME = 0x70 };
#endif

/* mount_setattr(2), with the MOUNT_ATTR_ bits to set and to clear. Returns 0 or -errno. */
static inline int mb_mount_setattr(int directory, const char *path, unsigned flags, uint64_t set,
                                   uint64_t clear)
{
    struct {
        uint64_t set, clear, propagation, user_namespace;
    } attributes = {set, clear};
    return mb_checked(
        syscall(SYS_mount_setattr, directory, path, flags, &attributes, sizeof attributes));
}

#endif
