/* Contexts: worlds that single threads enter and leave.
 *
 * A program asks with prctl(MB_PRCTL_CONTEXT, ORDER, ARGUMENT), which only mapbox's monitor knows.
 * Programs that are already built make this call, so its numbers never change.
 *
 * Each simulated context is kept by a helper outside the box, which the launcher starts as
 *
 *     mapbox-context STATE-DIRECTORY WRITABLE-DIRECTORY...
 *
 * with a socket to the monitor as MB_CONTEXT_SOCKET_FD. The helper first sends an int, 0 or -errno,
 * and then a descriptor for the root of the context's files. Any message asks it to commit, and it
 * answers with another int. It drops the context when the socket closes. */
#ifndef MB_PROTOCOL_CONTEXTS_H
#define MB_PROTOCOL_CONTEXTS_H

#include <stdatomic.h>
#include <stdbool.h>

enum { MB_PRCTL_CONTEXT = 0x4d415058 };

enum { MB_CONTEXT_SOCKET_FD = 0, MB_CONTEXT_USAGE_FD = 3 };

/* What all the helpers of a run use. They are outside its pid namespace, where the sampler cannot
 * see them, so each adds its own share here. MB_CONTEXT_USAGE_FD maps it, if the run is measured.
 */
struct mb_context_usage {
    atomic_uint_fast64_t cpu_ns, memory_bytes, disk_bytes;
    bool wants_disk;
};

enum mb_context_order {
    MB_CONTEXT_CREATE = 1, /* the argument is 0 for OFF, or 1 for SIMULATE */
    MB_CONTEXT_ENTER,
    MB_CONTEXT_LEAVE,
    MB_CONTEXT_COMMIT,
    MB_CONTEXT_DESTROY,
    MB_CONTEXT_CURRENT,
};

#endif
