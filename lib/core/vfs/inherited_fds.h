/* The descriptors that a program inherits. It may use each as it came, and no further. */
#ifndef MB_CORE_VFS_INHERITED_FDS_H
#define MB_CORE_VFS_INHERITED_FDS_H

#include "base/arena.h"

#include <sys/stat.h>

struct mb_held {
    int fd;
    unsigned rights; /* MB_READ and MB_WRITE, as it was opened */
    struct stat status;
};
typedef MB_LIST(struct mb_held) mb_held_list;

/* Adds `fd`, if it is open, is not close-on-exec and is not there already. */
void mb_hold(struct mb_arena *arena, mb_held_list *held, int fd);

/* What the inherited descriptors on this file were opened for. */
unsigned mb_held_rights(const mb_held_list *held, const struct stat *status);

/* The highest descriptor number, up to `number`, that is not in the list. */
int mb_unheld_number(const mb_held_list *list, int number);

#endif
