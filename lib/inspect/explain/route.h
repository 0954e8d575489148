/* Where a name would lead the program, through links and rename lines, before it has started.
 * Unlike the monitor, this goes on past what is missing or hidden, so as to name the target. */
#ifndef MB_INSPECT_EXPLAIN_ROUTE_H
#define MB_INSPECT_EXPLAIN_ROUTE_H

#include "core/launch/run.h"
#include "core/vfs/vfs.h"

struct mb_passage {
    const char *asked; /* the name, made absolute */
    const char *path;  /* where it leads */
    struct mb_verdict verdict;
    const struct mb_node *layer; /* whose private file it would be; NULL for a real one */
    enum mb_kind kind;           /* of the real file, which the program may be unable to see */
    struct stat status;
    const char *barrier;                /* the first link or directory that is hidden; or NULL */
    const struct mb_redirect *redirect; /* the last that was met; or NULL */
    int descriptor;                     /* the N of /dev/fd/N; else -1 */
    bool foreign;                       /* it lies in /proc, under a process outside the box */
};

/* `use` is MB_READ or MB_WRITE. Follows a final link too. */
int mb_route_find(const struct mb_run_spec *spec, const struct mb_policy *policy, const char *name,
                  unsigned use, struct mb_passage *route, struct mb_err *err);

#endif
