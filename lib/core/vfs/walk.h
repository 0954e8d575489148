/* Resolving a path as path_resolution(7) describes, but one component at a time, with the box's
 * verdict on each. The kernel never follows a link for the walker, so none can lead past a check.
 * The monitor and `mapbox why` both use it, and differ only in their struct mb_walk_hooks. */
#ifndef MB_CORE_VFS_WALK_H
#define MB_CORE_VFS_WALK_H

#include "core/vfs/vfs.h"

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
    bool by_link;  /* the path led through a magic link, such as /proc/PID/fd/N */
    bool by_writable_link; /* it led through a symbolic link that the box may replace */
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

struct mb_walk;

struct mb_walk_hooks {
    /* Fills in `lookup->vnode` from its path, as mb_walk_look_up does. Returns 0 or -errno. */
    int (*look_up)(struct mb_walk *walk);
    /* Follows a link under /proc/PID, whose text need not name its file. Returns 0 with the file in
     * `lookup`, or what mb_walk_follow_text does, or -errno. */
    int (*follow_magic_link)(struct mb_walk *walk);
    /* If set, is called before the walk leaves the current name by a link or by "..". */
    void (*leave)(struct mb_walk *walk);
    bool every_component; /* call `look_up` for each, and take no shortcut */
};

/* The caller sets the fields up to `tid`. */
struct mb_walk {
    const struct mb_walk_hooks *hooks;
    const void *context; /* for the hooks */
    const struct mb_vfs *vfs;
    struct mb_lookup *lookup; /* its path is the name reached so far */
    unsigned how;             /* enum mb_walk_flags */
    pid_t process, tid;       /* what /proc/self and /proc/thread-self mean */
    int links;
    const char *rest; /* what remains to be followed, at the end of `text` */
    char text[3 * PATH_MAX];
};

/* These return 0 or -errno. A relative `path` starts from `walk->lookup->vnode.path`. */
int mb_walk_start(struct mb_walk *walk, const char *path);
int mb_walk_run(struct mb_walk *walk);

/* For the hooks. */
bool mb_walk_at_end(const struct mb_walk *walk);
/* mb_vfs_lookup of the current name, or of the file that a `rename` line puts in its place. */
int mb_walk_look_up(struct mb_walk *walk);
/* Replaces the current name, a link, with `text`. Returns 1 or -errno. */
int mb_walk_follow_text(struct mb_walk *walk, const char *text);

/* mb_vfs_lookup, which goes on to the file that a `rename` line for `use` puts in the name's place.
 */
int mb_vfs_lookup_redirected(const struct mb_vfs *vfs, struct mb_vnode *vnode, unsigned use);
/* If `path` is /proc/PID or lies beneath it, that PID; else -1. */
pid_t mb_proc_pid_of(const char *path);
/* The text of /proc's link `name` for a thread, if that is "self" or "thread-self"; else false. */
bool mb_proc_self_link(pid_t process, pid_t tid, struct mb_part name, char *text, size_t size);

#endif
