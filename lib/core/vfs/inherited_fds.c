#include "core/vfs/inherited_fds.h"

#include "base/fd.h"
#include "core/policy/rights.h"

#include <fcntl.h>

void mb_hold(struct mb_arena *arena, mb_held_list *held, int fd)
{
    MB_EACH(old, held)
        if (old->fd == fd)
            return;
    struct mb_held one = {.fd = fd, .rights = MB_STAT};
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_GETFD) != 0 || fstat(fd, &one.status) < 0)
        return;
    if (!(flags & O_PATH) && (flags & O_ACCMODE) != O_WRONLY)
        one.rights |= MB_READ;
    if (!(flags & O_PATH) && (flags & O_ACCMODE) != O_RDONLY)
        one.rights |= MB_WRITE;
    MB_PUSH(arena, held, one);
}

unsigned mb_held_rights(const mb_held_list *held, const struct stat *status)
{
    unsigned rights = 0;
    MB_EACH(one, held)
        if (mb_same_file(&one->status, status))
            rights |= one->rights;
    return rights;
}

int mb_unheld_number(const mb_held_list *list, int number)
{
    for (size_t i = 0; i < list->count;) {
        bool taken = list->items[i].fd == number;
        number -= taken;
        i = taken ? 0 : i + 1;
    }
    return number;
}
