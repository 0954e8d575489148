/* Contexts: worlds that single threads enter and leave.
 *
 * A program asks with prctl(MB_PRCTL_CONTEXT, ORDER, ARGUMENT), which only mapbox's monitor knows.
 * Programs that are already built make this call, so its numbers never change.
 *
 * The monitor has each simulated context kept by a process outside the walls, on a socket. That
 * helper first sends an int, 0 or -errno, and then a descriptor for the root of the context's
 * files. Any message asks it to commit, and it answers with another int. It drops the context when
 * the socket closes. */
#ifndef MB_PROTOCOL_CONTEXTS_H
#define MB_PROTOCOL_CONTEXTS_H

enum { MB_PRCTL_CONTEXT = 0x4d415058 };

enum mb_context_order {
    MB_CONTEXT_CREATE = 1, /* the argument is 0 for OFF, or 1 for SIMULATE */
    MB_CONTEXT_ENTER,
    MB_CONTEXT_LEAVE,
    MB_CONTEXT_COMMIT,
    MB_CONTEXT_DESTROY,
    MB_CONTEXT_CURRENT,
};

#endif
