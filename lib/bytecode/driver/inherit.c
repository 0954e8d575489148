/* Descriptors that a driver passes to the program that counts. */
#include "bytecode/driver/internal.h"

#include "base/fd.h"

#include <fcntl.h>

int mb_hand_down(struct mb_run_spec *spec, int fd)
{
    MB_TRY(mb_checked(fcntl(fd, F_SETFD, 0)));
    mb_inherited_add(spec->arena, &spec->grant.inherited, fd);
    return 0;
}
