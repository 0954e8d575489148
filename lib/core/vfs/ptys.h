/* The names of the pseudo-terminals that a run has made (`feature allow pty`).
 *
 * No rule grants /dev/pts/N, because the kernel gives N to an outsider once the box has closed it.
 * The name leads to the inode that the monitor has held since it made the pseudo-terminal. Closing
 * the master unlinks that inode, and it never opens another terminal. */
#ifndef MB_CORE_VFS_PTYS_H
#define MB_CORE_VFS_PTYS_H

#include "core/vfs/inherited_fds.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MB_PTMX "/dev/ptmx"
#define MB_PTS "/dev/pts"

struct mb_pty {
    unsigned number;
    int slave; /* O_PATH; -1 once the monitor has seen that the master is closed */
    struct stat status;
    uint64_t owner;        /* the serial number of the box that made it */
    uint64_t domains_made; /* the highest serial number at that time */
};

struct mb_ptys {
    struct mb_arena arena;
    MB_LIST(struct mb_pty) list;
    pid_t caller_session;
};

/* One box's share of them. The first box, whose serial number is 0, sees all. A child's box sees
 * those that it made, and those on which it inherited a descriptor. */
struct mb_pty_access {
    struct mb_ptys *ptys; /* NULL if the run lacks the feature */
    bool may_make;
    uint64_t serial;
    const mb_inherited_fds *inherited;
};

struct mb_vfs;
struct mb_vnode;

/* Is its master still open? */
bool mb_pty_is_open(const struct mb_pty *pty);

/* If `vnode->path` is MB_PTMX or a slave that the box sees, adds the rights to its verdict and
 * returns an O_PATH descriptor, or -errno. Any other name gives -ENOENT. */
int mb_pty_look_up(const struct mb_vfs *vfs, struct mb_vnode *vnode);

/* Calls `visit` with the name of each slave in MB_PTS. Stops at the first negative result. */
int mb_pty_names(const struct mb_ptys *ptys, int (*visit)(void *context, const char *name),
                 void *context);

#endif
