/* The seccomp filters of mapbox's own processes. They bound what a bug in one can do with the
 * hostile bytes that it reads. The program's filter is seccomp.h.
 *
 * A call that is not listed kills the process with SIGSYS, so a forgotten one cannot pass unseen.
 * Calls that are newer than the lists get ENOSYS, on which a newer C library falls back. So does
 * every unlisted call if the user has preloaded a library. */
#ifndef MB_CORE_KERNEL_ALLOW_LIST_H
#define MB_CORE_KERNEL_ALLOW_LIST_H

#include <stdbool.h>

/* Every process may also allocate, read files, and use the sockets that it has. None may exec. */
enum mb_calls {
    MB_CALLS_WRITE = 1,   /* change files, and pass descriptors */
    MB_CALLS_MONITOR = 2, /* serve tasks that are traced already; make threads and sockets */
    MB_CALLS_MOUNT = 4,   /* mount and unmount */
    MB_CALLS_SET_UP = 8,  /* fork, make namespaces, and confine itself further */
    /* getaddrinfo(3) loads the machine's NSS modules, whose calls nobody can list. So with this,
     * a call that is not listed gets ENOSYS, and the process lives. */
    MB_CALLS_RESOLVE = 16,
    MB_CALLS_PTY = 256,  /* set pseudo-terminals up */
    MB_CALLS_SYSV = 512, /* make, inspect and remove System V IPC objects */
};

/* Sets no_new_privs, and limits the calling thread and those that it starts to the `groups` of enum
 * mb_calls. Returns 0 or -errno. */
int mb_allow_list_install(unsigned groups);

/* A library that the user has preloaded runs in this process too, and nobody can list its calls. */
bool mb_has_preloaded_library(void);

#endif
