/* Private to the view: what view.c needs of mirror.c. */
#ifndef MB_CORE_KERNEL_INTERNAL_H
#define MB_CORE_KERNEL_INTERNAL_H

#include "core/kernel/view.h"

/* The directory of the tmpfs that holds each mirror under its own path. */
#define MB_MIRRORS "mirrors"

/* Makes every mirror hold just what the program may see now, but for /proc. */
int mb_mirror_all(struct mb_view *view);
/* Puts /proc in, once. */
int mb_mirror_processes(struct mb_view *view);

#endif
