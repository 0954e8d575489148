/* What a watched program did or tried, for --audit and for learning. Plain data, since it crosses
 * from the monitor to the launcher. Every string in it came from the program. */
#ifndef MB_CORE_MONITOR_AUDIT_EVENT_H
#define MB_CORE_MONITOR_AUDIT_EVENT_H

#include "core/net/rules.h"
#include "core/policy/policy.h"

#include <sys/types.h>

enum mb_act {
    MB_ACT_FILE,    /* `rights` on the resolved path `target` */
    MB_ACT_CONNECT, /* to `peer` over `protocol`; `target` is a name that resolved to it, or empty
                     */
    MB_ACT_ACCEPT,  /* from `peer.address`, on the local `peer.port` */
    MB_ACT_LISTEN,  /* binding or listening on `peer.port` */
    MB_ACT_UNIX,    /* connecting to the socket file `target` */
    MB_ACT_LOOK_UP, /* of the host name `target` */
    MB_ACT_CHILD,   /* the program `target` got no box; `reason` says why */
    MB_ACT_CALL,    /* the system call `target`, which no box allows */
    MB_ACT_DISPLAY, /* using `target`: "display", "clipboard", or, with a `reason`, an X request */
};

struct mb_audit_event {
    enum mb_act act;
    bool allowed;
    pid_t process;
    char command[16]; /* the process's name */
    int depth;        /* 0 in the program's own box, 1 in a child's, and so on */

    unsigned rights;   /* MB_STAT alone, or some of MB_READ, MB_WRITE and MB_EXEC */
    enum mb_kind kind; /* what the path was just before; MB_MISSING if it is being made */
    bool entry;        /* the name itself is made, replaced or removed */
    bool private_file; /* it is a private temporary file, or in the scratch space */

    unsigned protocol;
    struct mb_endpoint peer;
    char reason[256]; /* for a denial: why no allow rule would help; empty if one would */
    char target[PATH_MAX];
    char name[PATH_MAX]; /* for a hidden file: the name that was tried, made absolute; else empty */
};

#endif
