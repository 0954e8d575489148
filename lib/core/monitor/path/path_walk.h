/* Resolving a path for a task: core/vfs/walk.h, from the task's own directories and descriptors. */
#ifndef MB_CORE_MONITOR_PATH_PATH_WALK_H
#define MB_CORE_MONITOR_PATH_PATH_WALK_H

#include "core/monitor/syscall_req.h"
#include "core/vfs/walk.h"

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
/* An O_PATH descriptor for the file that is safe to give to the task, or -errno. Under a view,
 * openat(2) from a directory may not be trapped, so a real directory would lead out of the view;
 * the task gets the view's copy. */
int mb_identify_open_for_task(const struct mb_syscall_req *req, struct mb_lookup *lookup);
/* Does it lie in the directory of a process outside the task's box, or name the fd socket? */
bool mb_identify_hidden_in_proc(const struct mb_syscall_req *req, const char *path);

#endif
