/* What the monitor does for each kind of stopped call. */
#ifndef MB_CORE_MONITOR_OPS_OPERATIONS_H
#define MB_CORE_MONITOR_OPS_OPERATIONS_H

#include "core/monitor/syscall_req.h"

/* open.c */
mb_operation mb_do_open;
/* look.c */
mb_operation mb_do_stat, mb_do_statx, mb_do_statfs, mb_do_access, mb_do_readlink, mb_do_getxattr,
    mb_do_watch, mb_do_chdir, mb_do_getcwd;
/* list.c */
mb_operation mb_do_list;
/* change.c */
mb_operation mb_do_mkdir, mb_do_mknod, mb_do_symlink, mb_do_remove;
/* move.c */
mb_operation mb_do_rename, mb_do_link;
/* metadata.c */
mb_operation mb_do_truncate, mb_do_allocate, mb_do_chmod, mb_do_chown, mb_do_times, mb_do_setxattr,
    mb_do_setflags;
/* process.c */
mb_operation mb_do_kill, mb_do_own_task, mb_do_affinity, mb_do_set_owner, mb_do_set_async,
    mb_do_close_range;
/* contexts.c */
mb_operation mb_do_context;
/* own_filter.c */
mb_operation mb_do_own_filter;
/* sockets.c, connect.c, serve.c, send.c */
mb_operation mb_do_socket, mb_do_set_option, mb_do_connect, mb_do_bind, mb_do_listen, mb_do_accept,
    mb_do_sendto, mb_do_sendmsg;

/* exec.c */
mb_operation mb_do_exec;
/* Checks the new image of a task before it runs, and resumes or kills the task. */
void mb_exec_done(struct mb_monitor *monitor, struct mb_task *task);
/* Resumes a task whose rewritten exec has failed. */
void mb_exec_failed(struct mb_monitor *monitor, struct mb_task *task);

#endif
