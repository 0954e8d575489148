/* The floor: Landlock, at whatever ABI the kernel has. Functions return 0 or -errno. */
#ifndef MB_CORE_KERNEL_LANDLOCK_H
#define MB_CORE_KERNEL_LANDLOCK_H

#include "core/vfs/inherited_fds.h"
#include "core/vfs/vfs.h"

/* The kernel's ABI, or 0 if it has no Landlock. */
int mb_floor_abi(void);

/* What a rule lets through, beneath a directory or on one file. */
enum mb_floor_right {
    MB_FLOOR_READ = 1,
    MB_FLOOR_LIST = 2,
    MB_FLOOR_WRITE = 4,  /* files that exist */
    MB_FLOOR_CHANGE = 8, /* names */
    MB_FLOOR_RMDIR = 16,
    MB_FLOOR_ALL = 31,
    /* Landlock asks this of every open, and climbs to the root to find it. It gives nothing, since
     * the filter stops each call that could truncate a file that is not open for writing. */
    MB_FLOOR_TRUNCATE = 32,
};

struct mb_floor {
    int ruleset; /* -1: there is no floor, and the functions below do nothing */
    int abi;
};

/* Starts a floor that refuses the `handled` rights wherever no rule gives them. One that is
 * `sealed` also refuses TCP, and signals and abstract sockets beyond its own processes. */
int mb_floor_new(struct mb_floor *floor, int abi, unsigned handled, bool sealed);
int mb_floor_allow(const struct mb_floor *floor, int fd, unsigned rights);
/* Lets each inherited file be opened again as it came. */
int mb_floor_allow_held(const struct mb_floor *floor, const mb_held_list *held);
/* Binds the calling thread and all that it starts, and closes the ruleset. */
int mb_floor_lay(struct mb_floor *floor);

/* Allows all that a monitor does for this policy, and as little else as Landlock can say. */
int mb_floor_allow_policy(const struct mb_floor *floor, const struct mb_ground *ground);
/* Allows reading just the files and trees that the policy does, as they are now. */
int mb_floor_allow_reading(const struct mb_floor *floor, const struct mb_ground *ground);
/* Allows reading one file or tree, if it exists. */
int mb_floor_allow_path(const struct mb_floor *floor, const char *path);

#endif
