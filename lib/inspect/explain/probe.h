/* What the kernel lets this user do, found out by trying it in a child. */
#ifndef MB_INSPECT_EXPLAIN_PROBE_H
#define MB_INSPECT_EXPLAIN_PROBE_H

#include "base/error.h"

enum mb_view_step {
    MB_STEP_NONE, /* none failed */
    MB_STEP_NAMESPACES,
    MB_STEP_IDENTITY,
    MB_STEP_MOUNT,
    MB_STEP_PROCESSES,
};

struct mb_view_probe {
    enum mb_view_step failed;
    int cause;
};

/* Takes the first steps of a view, in namespaces that end with the child. */
struct mb_view_probe mb_probe_view(void);
/* Such as "cannot mount in a namespace". */
const char *mb_view_step_text(enum mb_view_step step);

/* Each returns 0 or -errno. */
int mb_probe_ptrace(void);
int mb_probe_seccomp(void);

#endif
