/* The uid_map and gid_map of a new user namespace, in which each id stands for itself. Both
 * functions return 0 or -errno. */
#ifndef MB_CORE_KERNEL_ID_MAP_H
#define MB_CORE_KERNEL_ID_MAP_H

#include <sys/types.h>

/* For the namespace that `child` was cloned into. Root maps every id, and others their own two. */
int mb_id_map_write(pid_t child);

/* Moves the calling process into a new namespace that maps its own two ids. */
int mb_id_map_unshare(void);

#endif
