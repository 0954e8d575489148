#include "core/vfs/inherited_fds.h"

#include "base/fd.h"
#include "core/policy/effective.h"

#include <fcntl.h>

void mb_inherited_add(struct mb_arena *arena, mb_inherited_fds *inherited, int fd)
{
    MB_EACH(old, inherited)
        if (old->fd == fd)
            return;
    struct mb_inherited_fd one = {.fd = fd};
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_GETFD) != 0 || fstat(fd, &one.status) < 0)
        return;
    bool usable = !(flags & O_PATH);
    one.rights = mb_descriptor_rights(usable && (flags & O_ACCMODE) != O_WRONLY,
                                      usable && (flags & O_ACCMODE) != O_RDONLY);
    MB_PUSH(arena, inherited, one);
}

unsigned mb_inherited_rights(const mb_inherited_fds *inherited, const struct stat *status)
{
    unsigned rights = 0;
    MB_EACH(one, inherited)
        if (mb_same_file(&one->status, status))
            rights |= one->rights;
    return rights;
}

int mb_inherited_free_number(const mb_inherited_fds *list, int number)
{
    for (size_t i = 0; i < list->count;) {
        bool taken = list->items[i].fd == number;
        number -= taken;
        i = taken ? 0 : i + 1;
    }
    return number;
}
