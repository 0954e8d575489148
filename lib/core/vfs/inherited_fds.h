/* The descriptors that a program inherits. It may use each as it came, and no further. */
#ifndef MB_CORE_VFS_INHERITED_FDS_H
#define MB_CORE_VFS_INHERITED_FDS_H

#include "base/arena.h"

#include <sys/stat.h>

struct mb_inherited_fd {
    int fd;
    unsigned rights; /* MB_READ and MB_WRITE, as it was opened */
    struct stat status;
};
typedef MB_LIST(struct mb_inherited_fd) mb_inherited_fds;

/* Adds `fd`, if it is open, is not close-on-exec and is not there already. */
void mb_inherited_add(struct mb_arena *arena, mb_inherited_fds *inherited, int fd);

/* What the inherited descriptors on this file were opened for. */
unsigned mb_inherited_rights(const mb_inherited_fds *inherited, const struct stat *status);

/* The highest descriptor number, up to `number`, that is not in the list. */
int mb_inherited_free_number(const mb_inherited_fds *list, int number);

#endif
