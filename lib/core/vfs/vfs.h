/* Where the program's names lead: to a real file, to a private one, or nowhere.
 *
 * A private file (core/policy/policy.h) is stored elsewhere than its name says:
 *
 *     the program's name    where it is stored
 *     /data/x.tmp           /data/.mapbox-TOKEN/x.tmp    beside a single file (MB_PRIVATE_TEMPS)
 *     /tmp/x                SCRATCH/tmp/x                in a temporary directory (MB_TEMPORARY)
 *
 * The first, the *storage directory*, is on the single file's own file system, so that rename(2)
 * can move a finished temporary file into place. SCRATCH is a directory that is made for the run.
 */
#ifndef MB_CORE_VFS_VFS_H
#define MB_CORE_VFS_VFS_H

#include "base/fd.h"
#include "core/policy/effective.h"
#include "core/vfs/ptys.h"

enum { MB_TOKEN_LENGTH = 16 };
#define MB_STORAGE_PREFIX ".mapbox-"
#define MB_SCRATCH_PREFIX MB_STORAGE_PREFIX "scratch-"

struct mb_vfs {
    const struct mb_policy *policy;
    /* For a child's box, its parent's; else NULL. See mb_box_verdict for `own_exec`. */
    const struct mb_vfs *outer;
    bool own_exec;
    int root;
    bool overlaid; /* what can be written lies in a world */
    /* In a context, the root of its files, but for /proc. */
    bool simulated;
    int simulated_root;
    /* The first current directory, if it cannot be reached from the root; else -1 and NULL. */
    int anchor;
    const char *anchor_path;
    /* Holds each MB_TEMPORARY directory under its own path; -1 and NULL if there is no room. */
    int scratch;
    const char *scratch_path;
    char storage_name[sizeof MB_STORAGE_PREFIX + MB_TOKEN_LENGTH];
    /* Makes the storage directory in a real one, after noting it so that its files are rescued at
     * the end. Returns 0 or -errno. */
    int (*make_storage)(void *context, const char *directory);
    void *context;
    struct mb_pty_access pty_access;
};

/* A name, and what the program finds under it. */
struct mb_vnode {
    int fd; /* O_PATH; negative if nothing is there that the program may see */
    struct stat status;
    struct mb_verdict verdict;
    /* The private directory whose file this is, or would be; NULL for a real file. */
    const struct mb_node *private_dir;
    size_t private_dir_length; /* of that directory's path */
    char path[PATH_MAX];
};

static inline void mb_vnode_drop(struct mb_vnode *vnode)
{
    mb_fd_drop(&vnode->fd);
}

/* Declares an empty vnode that is closed at the end of its scope. */
#define MB_SCOPED_VNODE(name)                                     \
    __attribute__((cleanup(mb_vnode_drop))) struct mb_vnode name; \
    (name).fd = -1

enum mb_kind mb_vfs_kind_of(mode_t mode);

/* Is this the name of any run's storage or scratch directory? No box may see one. */
bool mb_vfs_is_private_name(struct mb_part name);

/* mb_open_path for the real file of a clean path, whatever the box says. */
int mb_vfs_open_real(const struct mb_vfs *vfs, const char *path);

/* The verdict of this box and all above it, on a private file of `private_dir`, or on a real file
 * if that is NULL. */
struct mb_verdict mb_vfs_decide(const struct mb_vfs *vfs, const struct mb_node *private_dir,
                                const char *path);

/* Judges `vnode->path` and opens it, following no link. Returns 0, or -errno with a verdict all the
 * same: -ENOENT if the file is missing or hidden, -ELOOP if a directory on the way is a link. */
int mb_vfs_lookup(const struct mb_vfs *vfs, struct mb_vnode *vnode);

/* Opens the directory that really holds a looked-up vnode's name. With `create`, the storage that
 * is to hold a private file is made first. Returns an O_PATH descriptor or -errno. */
int mb_vnode_directory(const struct mb_vfs *vfs, const struct mb_vnode *vnode, bool create);

/* The same for the private files of a private directory. */
int mb_vfs_open_private_dir(const struct mb_vfs *vfs, const struct mb_vnode *directory,
                            bool create);

/* Where a looked-up vnode lies for the kernel. False if that is too long. */
bool mb_vnode_real_path(const struct mb_vfs *vfs, const struct mb_vnode *vnode,
                        char real[PATH_MAX]);

/* Turns the real path of a private file into the program's name for it. False for any other. */
bool mb_vfs_to_box_path(const struct mb_vfs *vfs, char *path);

/* Calls `visit` with each name that a directory may hold for the program, some more than once.
 * Stops at the first negative result. */
int mb_vnode_names(const struct mb_vfs *vfs, const struct mb_vnode *directory,
                   int (*visit)(void *context, const char *name), void *context);

#endif
