/* The handlers, one for each enum mb_op. dispatch.c has the table. */
#ifndef MB_CORE_MONITOR_OPS_OPERATIONS_H
#define MB_CORE_MONITOR_OPS_OPERATIONS_H

#include "core/monitor/syscall_req.h"

struct mb_lookup;

/* open.c */
mb_operation mb_op_open;
/* stat.c */
mb_operation mb_op_stat, mb_op_statx, mb_op_statfs, mb_op_access, mb_op_readlink, mb_op_getxattr,
    mb_op_watch, mb_op_chdir, mb_op_getcwd;
/* list.c */
mb_operation mb_op_list;
/* change.c */
mb_operation mb_op_mkdir, mb_op_mknod, mb_op_symlink, mb_op_remove;
/* move.c */
mb_operation mb_op_rename, mb_op_link;
/* metadata.c */
mb_operation mb_op_truncate, mb_op_allocate, mb_op_chmod, mb_op_chown, mb_op_times, mb_op_setxattr,
    mb_op_setflags;
/* process.c and close_range.c */
mb_operation mb_op_kill, mb_op_own_task, mb_op_affinity, mb_op_set_owner, mb_op_set_async,
    mb_op_close_range;
/* contexts.c */
mb_operation mb_op_context;
/* debug.c */
mb_operation mb_op_ptrace, mb_op_process_vm, mb_op_set_ptracer, mb_op_untraced_clone;
/* set_ids.c */
mb_operation mb_op_set_ids;
/* terminal.c */
mb_operation mb_op_pty_ioctl;
/* sysv.c and mqueue.c */
mb_operation mb_op_sysv_get, mb_op_sysv_use, mb_op_sysv_control, mb_op_mq_open, mb_op_mq_unlink;
/* 0 if the task's box has `feature allow ipc`; else -ENOSYS, as from a kernel without IPC. */
int mb_ipc_permit(const struct mb_syscall_req *req);
/* own_filter.c */
mb_operation mb_op_own_filter;
/* net/sockets.c, options.c, connect.c, listen.c and send.c */
mb_operation mb_op_socket, mb_op_set_option, mb_op_connect, mb_op_bind, mb_op_listen, mb_op_accept,
    mb_op_socket_name, mb_op_interface, mb_op_get_option, mb_op_sendto, mb_op_sendmsg,
    mb_op_receive;

/* exec.c and exec_verify.c */
mb_operation mb_op_exec;
/* Would the kernel, given `path` by the task, find the file that `lookup` holds? */
bool mb_kernel_resolves_same(const struct mb_syscall_req *req, int directory, const char *path,
                             const struct mb_lookup *lookup);
/* Checks the new image of a task before it runs, and resumes or kills the task. */
void mb_exec_done(struct mb_monitor *monitor, struct mb_task *task);
/* Resumes a task whose rewritten exec has failed. */
void mb_exec_failed(struct mb_monitor *monitor, struct mb_task *task);

#endif
