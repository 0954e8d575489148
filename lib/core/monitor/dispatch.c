/* From a trapped system call to its handler in ops/ or net/. */
#include "core/monitor/dispatch.h"

#include "core/monitor/audit.h"
#include "core/monitor/ops/operations.h"

#include <string.h>

static long answer_with_errno(struct mb_syscall_req *req)
{
    int error = req->row->error;
    return error == EPERM ? mb_audit_name(req, MB_ACT_CALL, req->row->name, NULL, -error) : -error;
}

static const struct {
    mb_operation *run;
    enum mb_stat_kind stats;
} handlers[MB_OP_COUNT] = {
    [MB_OP_ANSWER] = {answer_with_errno},
    [MB_OP_OPEN] = {mb_op_open, MB_STATS_OPEN},
    [MB_OP_STAT] = {mb_op_stat, MB_STATS_STAT},
    [MB_OP_STATX] = {mb_op_statx, MB_STATS_STAT},
    [MB_OP_STATFS] = {mb_op_statfs, MB_STATS_STAT},
    [MB_OP_ACCESS] = {mb_op_access, MB_STATS_STAT},
    [MB_OP_READLINK] = {mb_op_readlink, MB_STATS_STAT},
    [MB_OP_GETXATTR] = {mb_op_getxattr, MB_STATS_STAT},
    [MB_OP_LISTXATTR] = {mb_op_getxattr, MB_STATS_STAT},
    [MB_OP_WATCH] = {mb_op_watch, MB_STATS_STAT},
    [MB_OP_CHDIR] = {mb_op_chdir, MB_STATS_STAT},
    [MB_OP_GETCWD] = {mb_op_getcwd, MB_STATS_STAT},
    [MB_OP_LIST] = {mb_op_list, MB_STATS_LIST},
    [MB_OP_MKDIR] = {mb_op_mkdir, MB_STATS_CHANGE},
    [MB_OP_MKNOD] = {mb_op_mknod, MB_STATS_CHANGE},
    [MB_OP_SYMLINK] = {mb_op_symlink, MB_STATS_CHANGE},
    [MB_OP_REMOVE] = {mb_op_remove, MB_STATS_CHANGE},
    [MB_OP_RENAME] = {mb_op_rename, MB_STATS_CHANGE},
    [MB_OP_LINK] = {mb_op_link, MB_STATS_CHANGE},
    [MB_OP_TRUNCATE] = {mb_op_truncate, MB_STATS_CHANGE},
    [MB_OP_ALLOCATE] = {mb_op_allocate},
    [MB_OP_CHMOD] = {mb_op_chmod, MB_STATS_META},
    [MB_OP_CHOWN] = {mb_op_chown, MB_STATS_META},
    [MB_OP_UTIME] = {mb_op_times, MB_STATS_META},
    [MB_OP_UTIMES] = {mb_op_times, MB_STATS_META},
    [MB_OP_UTIMENS] = {mb_op_times, MB_STATS_META},
    [MB_OP_SETXATTR] = {mb_op_setxattr, MB_STATS_META},
    [MB_OP_REMOVEXATTR] = {mb_op_setxattr, MB_STATS_META},
    [MB_OP_SETFLAGS] = {mb_op_setflags, MB_STATS_META},
    [MB_OP_EXEC] = {mb_op_exec, MB_STATS_EXEC},
    [MB_OP_KILL] = {mb_op_kill},
    [MB_OP_OWN_TASK] = {mb_op_own_task},
    [MB_OP_AFFINITY] = {mb_op_affinity},
    [MB_OP_SET_IDS] = {mb_op_set_ids},
    [MB_OP_SET_OWNER] = {mb_op_set_owner},
    [MB_OP_SET_ASYNC] = {mb_op_set_async},
    [MB_OP_OWN_FILTER] = {mb_op_own_filter},
    [MB_OP_PTRACE] = {mb_op_ptrace},
    [MB_OP_PROCESS_VM] = {mb_op_process_vm},
    [MB_OP_SET_PTRACER] = {mb_op_set_ptracer},
    [MB_OP_UNTRACED_CLONE] = {mb_op_untraced_clone},
    [MB_OP_CONTEXT] = {mb_op_context},
    [MB_OP_PTY_IOCTL] = {mb_op_pty_ioctl},
    [MB_OP_SYSV_GET] = {mb_op_sysv_get},
    [MB_OP_SYSV_USE] = {mb_op_sysv_use},
    [MB_OP_SYSV_CONTROL] = {mb_op_sysv_control},
    [MB_OP_MQ_OPEN] = {mb_op_mq_open},
    [MB_OP_MQ_UNLINK] = {mb_op_mq_unlink},
    [MB_OP_CLOSE_RANGE] = {mb_op_close_range},
    [MB_OP_SOCKET] = {mb_op_socket},
    [MB_OP_CONNECT] = {mb_op_connect},
    [MB_OP_BIND] = {mb_op_bind},
    [MB_OP_LISTEN] = {mb_op_listen},
    [MB_OP_ACCEPT] = {mb_op_accept},
    [MB_OP_SOCKET_NAME] = {mb_op_socket_name},
    [MB_OP_INTERFACE] = {mb_op_interface},
    [MB_OP_SET_OPTION] = {mb_op_set_option},
    [MB_OP_GET_OPTION] = {mb_op_get_option},
    [MB_OP_SENDTO] = {mb_op_sendto},
    [MB_OP_SENDMSG] = {mb_op_sendmsg},
    [MB_OP_RECEIVE] = {mb_op_receive},
};

static bool read_syscall(struct mb_syscall_req *req, const struct mb_event *event)
{
    if (event->notified) {
        req->notified = true;
        req->notification = event->id;
        req->regs.nr = event->syscall.nr;
        memcpy(req->args, event->syscall.args, sizeof req->args);
        return true;
    }
    if (!mb_regs_get(req->task->tid, &req->regs))
        return false;
    for (unsigned i = 0; i < MB_ARGS; i++)
        req->args[i] = *mb_reg_arg(&req->regs, i);
    return true;
}

/* A call that is newer than the libseccomp that mapbox was built with goes by its number. */
static void audit_unlisted(const struct mb_syscall_req *req)
{
    static const char names[][32] = {
#include "syscall_names.inc"
    };
    char number[32];
    size_t nr = (size_t)req->regs.nr;
    snprintf(number, sizeof number, "number %zu", nr);
    const char *name = nr < MB_COUNT(names) && names[nr][0] != '\0' ? names[nr] : number;
    (void)mb_audit_name(req, MB_ACT_CALL, name, NULL, -ENOSYS);
}

void mb_dispatch_syscall(struct mb_monitor *monitor, struct mb_task *task,
                         const struct mb_event *event)
{
    struct mb_syscall_req req = {.monitor = monitor, .task = task};
    if (!read_syscall(&req, event))
        return;

    /* The program's own seccomp filter can return SECCOMP_RET_TRACE for any call. With no tracer
     * that gives ENOSYS, so it does here too. */
    req.row = mb_syscall_find(req.regs.nr, req.args, task->domain->fd_socket.number);
    bool known = req.row != NULL && mb_syscall_is_trapped(req.row, task->domain->traps);
    enum mb_stat_kind stats = known ? handlers[req.row->op].stats : MB_STATS_OTHER;
    monitor->settings->stats[stats]++;
    req.intent = stats == MB_STATS_STAT ? MB_STAT : stats == MB_STATS_EXEC ? MB_EXEC : MB_WRITE;
    if (req.row == NULL && req.regs.nr >= 0)
        audit_unlisted(&req);
    mb_syscall_finish(&req, known ? handlers[req.row->op].run(&req) : -ENOSYS);
}
