/* From a trapped system call to its handler in ops/ or net/. */
#include "core/monitor/dispatch.h"

#include "core/monitor/audit.h"
#include "core/monitor/ops/operations.h"

#include <string.h>

static long do_answer(struct mb_syscall_req *req)
{
    int error = req->row->error;
    return error == EPERM ? mb_audit_name(req, MB_ACT_CALL, req->row->name, NULL, -error) : -error;
}

static const struct {
    mb_operation *run;
    enum mb_stat_kind stats;
} operations[MB_OP_COUNT] = {
    [MB_OP_ANSWER] = {do_answer},
    [MB_OP_OPEN] = {mb_do_open, MB_STATS_OPEN},
    [MB_OP_STAT] = {mb_do_stat, MB_STATS_STAT},
    [MB_OP_STATX] = {mb_do_statx, MB_STATS_STAT},
    [MB_OP_STATFS] = {mb_do_statfs, MB_STATS_STAT},
    [MB_OP_ACCESS] = {mb_do_access, MB_STATS_STAT},
    [MB_OP_READLINK] = {mb_do_readlink, MB_STATS_STAT},
    [MB_OP_GETXATTR] = {mb_do_getxattr, MB_STATS_STAT},
    [MB_OP_LISTXATTR] = {mb_do_getxattr, MB_STATS_STAT},
    [MB_OP_WATCH] = {mb_do_watch, MB_STATS_STAT},
    [MB_OP_CHDIR] = {mb_do_chdir, MB_STATS_STAT},
    [MB_OP_GETCWD] = {mb_do_getcwd, MB_STATS_STAT},
    [MB_OP_LIST] = {mb_do_list, MB_STATS_LIST},
    [MB_OP_MKDIR] = {mb_do_mkdir, MB_STATS_CHANGE},
    [MB_OP_MKNOD] = {mb_do_mknod, MB_STATS_CHANGE},
    [MB_OP_SYMLINK] = {mb_do_symlink, MB_STATS_CHANGE},
    [MB_OP_REMOVE] = {mb_do_remove, MB_STATS_CHANGE},
    [MB_OP_RENAME] = {mb_do_rename, MB_STATS_CHANGE},
    [MB_OP_LINK] = {mb_do_link, MB_STATS_CHANGE},
    [MB_OP_TRUNCATE] = {mb_do_truncate, MB_STATS_CHANGE},
    [MB_OP_ALLOCATE] = {mb_do_allocate},
    [MB_OP_CHMOD] = {mb_do_chmod, MB_STATS_META},
    [MB_OP_CHOWN] = {mb_do_chown, MB_STATS_META},
    [MB_OP_UTIME] = {mb_do_times, MB_STATS_META},
    [MB_OP_UTIMES] = {mb_do_times, MB_STATS_META},
    [MB_OP_UTIMENS] = {mb_do_times, MB_STATS_META},
    [MB_OP_SETXATTR] = {mb_do_setxattr, MB_STATS_META},
    [MB_OP_REMOVEXATTR] = {mb_do_setxattr, MB_STATS_META},
    [MB_OP_SETFLAGS] = {mb_do_setflags, MB_STATS_META},
    [MB_OP_EXEC] = {mb_do_exec, MB_STATS_EXEC},
    [MB_OP_KILL] = {mb_do_kill},
    [MB_OP_OWN_TASK] = {mb_do_own_task},
    [MB_OP_AFFINITY] = {mb_do_affinity},
    [MB_OP_SET_OWNER] = {mb_do_set_owner},
    [MB_OP_SET_ASYNC] = {mb_do_set_async},
    [MB_OP_OWN_FILTER] = {mb_do_own_filter},
    [MB_OP_CONTEXT] = {mb_do_context},
    [MB_OP_CLOSE_RANGE] = {mb_do_close_range},
    [MB_OP_SOCKET] = {mb_do_socket},
    [MB_OP_CONNECT] = {mb_do_connect},
    [MB_OP_BIND] = {mb_do_bind},
    [MB_OP_LISTEN] = {mb_do_listen},
    [MB_OP_ACCEPT] = {mb_do_accept},
    [MB_OP_SET_OPTION] = {mb_do_set_option},
    [MB_OP_SENDTO] = {mb_do_sendto},
    [MB_OP_SENDMSG] = {mb_do_sendmsg},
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

void mb_dispatch_syscall(struct mb_monitor *monitor, struct mb_task *task,
                         const struct mb_event *event)
{
    struct mb_syscall_req req = {.monitor = monitor, .task = task};
    if (!read_syscall(&req, event))
        return;

    /* A filter of the program's own can stop any call, and unconfined that gives ENOSYS. */
    req.row = mb_syscall_find(req.regs.nr, req.args, task->domain->fd_socket.number);
    bool known = req.row != NULL && mb_syscall_is_trapped(req.row, task->domain->traps);
    enum mb_stat_kind stats = known ? operations[req.row->op].stats : MB_STATS_OTHER;
    monitor->settings->stats[stats]++;
    req.intent = stats == MB_STATS_STAT ? MB_STAT : stats == MB_STATS_EXEC ? MB_EXEC : MB_WRITE;
    if (req.row == NULL && req.regs.nr >= 0) {
        char number[32];
        snprintf(number, sizeof number, "number %d", req.regs.nr);
        (void)mb_audit_name(&req, MB_ACT_CALL, number, NULL, -ENOSYS);
    }
    mb_syscall_finish(&req, known ? operations[req.row->op].run(&req) : -ENOSYS);
}
