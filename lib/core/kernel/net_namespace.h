/* A network namespace that holds only the loopback interface. */
#ifndef MB_CORE_KERNEL_NET_NAMESPACE_H
#define MB_CORE_KERNEL_NET_NAMESPACE_H

#include <stdbool.h>

/* Moves the calling process into a new one, with its loopback up. Returns 0 or -errno. */
int mb_net_namespace_enter(void);

/* Was this socket made in that namespace? One that was inherited or received from outside still
 * belongs to the host's. False if the process has entered none. */
bool mb_net_namespace_holds(int socket);

/* Has the process entered one? */
bool mb_net_namespace_entered(void);

#endif
