/* Following a name as the kernel would for the program, one judged step at a time. */
#ifndef MB_CORE_MONITOR_PATH_PATH_WALK_H
#define MB_CORE_MONITOR_PATH_PATH_WALK_H

#include "core/monitor/syscall_req.h"

enum mb_walk_flags {
    MB_FOLLOW = 1,     /* a final link */
    MB_TO_WRITE = 2,   /* as opposed to reading or looking, for a rename line that cares */
    MB_MAY_MISS = 4,   /* a missing last component is no error */
    MB_ENTRY_ONLY = 8, /* the name itself is meant, even with a final slash */
    MB_EMPTY_OK = 16,  /* an empty path means the directory argument itself */
};

struct mb_lookup {
    struct mb_vnode vnode;
    unsigned inherited; /* what an inherited descriptor on this file came with */
    bool slash;         /* the name ended in a slash */
    bool dots;          /* its last component was ".", ".." or the root */
    bool climbed;       /* by ".." */
    bool nameless; /* it was reached through a descriptor, and `vnode.path` does not lead to it */
    bool by_link;  /* the way led through one of /proc's links to an open file */
};

static inline void mb_lookup_drop(struct mb_lookup *lookup)
{
    mb_vnode_drop(&lookup->vnode);
}
#define MB_SCOPED_LOOKUP(name)                                      \
    __attribute__((cleanup(mb_lookup_drop))) struct mb_lookup name; \
    (name).vnode.fd = -1, (name).vnode.verdict.excepted = 0

static inline bool mb_lookup_exists(const struct mb_lookup *lookup)
{
    return lookup->vnode.fd >= 0;
}

/* All of these return 0 or -errno. A file that the box hides gives -ENOENT. */

int mb_path_walk(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                 struct mb_lookup *lookup);
/* The same under another policy, and so for looking only: the task must not be given the result. */
int mb_path_walk_under(const struct mb_syscall_req *req, const struct mb_policy *policy,
                       int directory, const char *path, unsigned how, struct mb_lookup *lookup);
/* ---- identify.c ---- */

/* What an open file is to the program. Takes over `fd`, which may be -errno. */
int mb_identify(const struct mb_syscall_req *req, int fd, struct mb_lookup *lookup);
/* The same for the task's descriptor `number`, or its current directory for AT_FDCWD. */
int mb_identify_number(const struct mb_syscall_req *req, int number, struct mb_lookup *lookup);
/* The program's name for that directory. `*deleted` says that the name no longer leads there. */
int mb_identify_directory(const struct mb_syscall_req *req, int number, char path[PATH_MAX],
                          bool *deleted);
/* An O_PATH descriptor that the task may have, or -errno. The kernel resolves names from a
 * directory unwatched, so under a view that is the view's own. */
int mb_identify_open_for_task(const struct mb_syscall_req *req, struct mb_lookup *lookup);
/* Probes `vnode->path`, and goes on to the file that stands in for it, if one does. */
int mb_lookup_redirected(const struct mb_vfs *vfs, struct mb_vnode *vnode, unsigned use);
/* If `path` lies within a process's own directory in /proc, that process's id; else -1. */
pid_t mb_proc_pid_of(const char *path);
/* Does it lie in the directory of a process outside the task's box, or name the fd socket? */
bool mb_identify_hidden_in_proc(const struct mb_syscall_req *req, const char *path);
/* What /proc/self or /proc/thread-self says to the task. False for any other name. */
bool mb_proc_self_link(const struct mb_task *task, struct mb_part name, char *text, size_t size);

#endif
