/* Capabilities. Each function acts on the calling thread, and returns 0 or -errno. */
#ifndef MB_WALLS_POWERS_H
#define MB_WALLS_POWERS_H

#include <stdbool.h>

/* Puts the capabilities that the thread keeps in force, or out of force. */
int mb_powers_use(bool on);

/* Keeps, out of force, only what a view's mounts need. */
int mb_powers_keep_for_view(void);

/* Gives up every capability, and every way of gaining one. */
int mb_powers_drop(void);

#endif
