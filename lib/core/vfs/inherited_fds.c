#include "core/vfs/inherited_fds.h"

#include "base/fd.h"
#include "core/policy/rights.h"

#include <fcntl.h>

void mb_inherited_add(struct mb_arena *arena, mb_inherited_fds *inherited, int fd)
{
    MB_EACH(old, inherited)
        if (old->fd == fd)
            return;
    struct mb_inherited_fd one = {.fd = fd, .rights = MB_STAT};
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_GETFD) != 0 || fstat(fd, &one.status) < 0)
        return;
    if (!(flags & O_PATH) && (flags & O_ACCMODE) != O_WRONLY)
        one.rights |= MB_READ;
    if (!(flags & O_PATH) && (flags & O_ACCMODE) != O_RDONLY)
        one.rights |= MB_WRITE;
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
