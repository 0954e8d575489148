/* The Landlock ruleset: Landlock, at whatever ABI the kernel has. Functions return 0 or -errno. */
#ifndef MB_CORE_KERNEL_LANDLOCK_H
#define MB_CORE_KERNEL_LANDLOCK_H

#include "core/vfs/inherited_fds.h"
#include "core/vfs/vfs.h"

/* The kernel's ABI, or 0 if it has no Landlock. */
int mb_landlock_abi(void);

/* What a rule lets through, beneath a directory or on one file. */
enum mb_landlock_right {
    MB_LANDLOCK_READ = 1,
    MB_LANDLOCK_LIST = 2,
    MB_LANDLOCK_WRITE = 4,  /* files that exist */
    MB_LANDLOCK_CHANGE = 8, /* names */
    MB_LANDLOCK_RMDIR = 16,
    MB_LANDLOCK_ALL = 31,
    /* Landlock asks this of every open, and climbs to the root to find it. It gives nothing, since
     * the filter stops each call that could truncate a file that is not open for writing. */
    MB_LANDLOCK_TRUNCATE = 32,
};

struct mb_landlock {
    int ruleset; /* -1: there is no Landlock ruleset, and the functions below do nothing */
    int abi;
};

/* Starts a Landlock ruleset that refuses the `handled` rights wherever no rule gives them. One that
 * is `isolated` also refuses TCP, and signals and abstract sockets beyond its own processes. */
int mb_landlock_new(struct mb_landlock *landlock, int abi, unsigned handled, bool isolated);
int mb_landlock_allow(const struct mb_landlock *landlock, int fd, unsigned rights);
/* Lets each inherited file be opened again as it came. */
int mb_landlock_allow_inherited(const struct mb_landlock *landlock,
                                const mb_inherited_fds *inherited);
/* Binds the calling thread and all that it starts, and closes the ruleset. */
int mb_landlock_restrict(struct mb_landlock *landlock);

/* Keeps the calling thread, and all that it starts, from tracing or signalling any other process,
 * and without `sockets` from TCP and others' abstract sockets. It can still mount. Does nothing
 * before ABI 7. */
int mb_landlock_isolate(int abi, bool sockets);

/* Allows all that a monitor does for this policy, and as little else as Landlock can say. */
int mb_landlock_allow_policy(const struct mb_landlock *landlock, const struct mb_vfs *vfs);
/* Allows reading just the files and trees that the policy does, as they are now. */
int mb_landlock_allow_reading(const struct mb_landlock *landlock, const struct mb_vfs *vfs);
/* Allows reading one file or tree, if it exists. */
int mb_landlock_allow_path(const struct mb_landlock *landlock, const char *path);

#endif
