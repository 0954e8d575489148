#include "core/kernel/mounts.h"

#include "base/compat_mount.h"
#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <limits.h>

enum { ATTACH_BENEATH = 0x200 }; /* from Linux 6.5 */

int mb_mount_new(const char *type, const char *const *options)
{
    MB_OWNED_FD context = mb_checked(syscall(SYS_fsopen, type, FSOPEN_CLOEXEC));
    MB_TRY(context);
    for (; options[0] != NULL; options += 2)
        MB_TRY(mb_checked(syscall(SYS_fsconfig, context,
                                  options[1] != NULL ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
                                  options[0], options[1], 0)));
    MB_TRY(mb_checked(syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)));
    return mb_checked(
        syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV));
}

int mb_mount_copy(int directory, const char *path, bool writable)
{
    const unsigned where = AT_EMPTY_PATH | AT_RECURSIVE;
    MB_OWNED_FD copy =
        mb_checked(syscall(SYS_open_tree, directory, path,
                           where | AT_SYMLINK_NOFOLLOW | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
    MB_TRY(copy);
    if (!writable)
        MB_TRY(mb_mount_setattr(copy, "", where, MOUNT_ATTR_RDONLY, 0));
    return mb_fd_give(&copy);
}

static int attach(int mount, int directory, const char *path, unsigned flags)
{
    flags |= MOVE_MOUNT_F_EMPTY_PATH | (path[0] == '\0' ? MOVE_MOUNT_T_EMPTY_PATH : 0);
    return mb_checked(syscall(SYS_move_mount, mount, "", directory, path, flags));
}

int mb_mount_attach(int mount, int directory, const char *path)
{
    return attach(mount, directory, path, 0);
}

int mb_mount_replace(int mount, int directory, const char *path)
{
    bool beneath = attach(mount, directory, path, ATTACH_BENEATH) == 0;
    MB_TRY(mb_mount_detach(directory, path));
    return beneath ? 0 : attach(mount, directory, path, 0);
}

int mb_mount_detach(int directory, const char *path)
{
    char name[PATH_MAX];
    if (snprintf(name, sizeof name, "%s/%s", mb_fd_name(directory).path, path) >= PATH_MAX)
        return -ENAMETOOLONG;
    return mb_checked(umount2(name, MNT_DETACH | UMOUNT_NOFOLLOW));
}
