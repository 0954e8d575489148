/* Building and enforcing a Landlock ruleset, at whatever ABI the kernel has. Functions return 0 or
 * -errno. */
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
    /* At every open(2), Landlock walks up the directories until it has found a rule with this
     * right, which is slow if there is none. Granting it is safe: the seccomp filter traps each
     * call that could truncate a file that is not open for writing. */
    MB_LANDLOCK_TRUNCATE = 32,
    MB_LANDLOCK_EXEC = 64, /* only mb_landlock_restrict_exec handles it */
};

struct mb_landlock {
    int ruleset; /* -1: there is no Landlock ruleset, and the functions below do nothing */
    int abi;
};

/* Starts a ruleset that refuses the `handled` rights wherever no rule gives them. An `isolated` one
 * also refuses TCP bind(2) and connect(2), and signals and abstract sockets that lead outside its
 * own processes. */
int mb_landlock_new(struct mb_landlock *landlock, int abi, unsigned handled, bool isolated);
int mb_landlock_allow(const struct mb_landlock *landlock, int fd, unsigned rights);
/* Lets each inherited file be reopened, as /dev/fd/N, with the access that it already has. */
int mb_landlock_allow_inherited(const struct mb_landlock *landlock,
                                const mb_inherited_fds *inherited);
/* Restricts the calling thread and its future children, and closes the ruleset. */
int mb_landlock_restrict(struct mb_landlock *landlock);

/* Allows every access that the monitor may make for a program under this policy. Landlock has no
 * patterns or deny rules, so this is wider than the policy. It is narrower `in_view`, where the
 * program reads through mounts, which follow a directory that is replaced from outside. */
int mb_landlock_allow_policy(const struct mb_landlock *landlock, const struct mb_vfs *vfs,
                             bool in_view);
/* Allows reading just the files and trees that the policy does, as they are now. If it
 * tolerates metadata, also reading /proc, and listing beneath the current directory. */
int mb_landlock_allow_reading(const struct mb_landlock *landlock, const struct mb_vfs *vfs);
/* Restricts the calling thread so that execve(2) loads only files that the policy lets it read or
 * run. Reading is enough, since the ELF loader needs this right too, and will itself run any
 * readable program. mb_exec_backstop_obstacle says for which policies this is exact. */
int mb_landlock_restrict_exec(int abi, const struct mb_vfs *vfs);
/* Allows reading one file or tree, if it exists. */
int mb_landlock_allow_path(const struct mb_landlock *landlock, const char *path);

#endif
