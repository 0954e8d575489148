/* From a stopped call to its operation, and back to the program. */
#include "core/monitor/audit.h"
#include "core/monitor/ops/operations.h"

#include <string.h>

static long do_answer(struct mb_stop *stop)
{
    int error = stop->row->error;
    return error == EPERM ? mb_witness_name(stop, MB_ACT_CALL, stop->row->name, NULL, -error)
                          : -error;
}

static const struct {
    mb_operation *run;
    enum mb_tally tally;
} operations[MB_OP_COUNT] = {
    [MB_OP_ANSWER] = {do_answer},
    [MB_OP_OPEN] = {mb_do_open, MB_TALLY_OPEN},
    [MB_OP_STAT] = {mb_do_stat, MB_TALLY_LOOK},
    [MB_OP_STATX] = {mb_do_statx, MB_TALLY_LOOK},
    [MB_OP_STATFS] = {mb_do_statfs, MB_TALLY_LOOK},
    [MB_OP_ACCESS] = {mb_do_access, MB_TALLY_LOOK},
    [MB_OP_READLINK] = {mb_do_readlink, MB_TALLY_LOOK},
    [MB_OP_GETXATTR] = {mb_do_getxattr, MB_TALLY_LOOK},
    [MB_OP_LISTXATTR] = {mb_do_getxattr, MB_TALLY_LOOK},
    [MB_OP_WATCH] = {mb_do_watch, MB_TALLY_LOOK},
    [MB_OP_CHDIR] = {mb_do_chdir, MB_TALLY_LOOK},
    [MB_OP_GETCWD] = {mb_do_getcwd, MB_TALLY_LOOK},
    [MB_OP_LIST] = {mb_do_list, MB_TALLY_LIST},
    [MB_OP_MKDIR] = {mb_do_mkdir, MB_TALLY_CHANGE},
    [MB_OP_MKNOD] = {mb_do_mknod, MB_TALLY_CHANGE},
    [MB_OP_SYMLINK] = {mb_do_symlink, MB_TALLY_CHANGE},
    [MB_OP_REMOVE] = {mb_do_remove, MB_TALLY_CHANGE},
    [MB_OP_RENAME] = {mb_do_rename, MB_TALLY_CHANGE},
    [MB_OP_LINK] = {mb_do_link, MB_TALLY_CHANGE},
    [MB_OP_TRUNCATE] = {mb_do_truncate, MB_TALLY_CHANGE},
    [MB_OP_ALLOCATE] = {mb_do_allocate},
    [MB_OP_CHMOD] = {mb_do_chmod, MB_TALLY_META},
    [MB_OP_CHOWN] = {mb_do_chown, MB_TALLY_META},
    [MB_OP_UTIME] = {mb_do_times, MB_TALLY_META},
    [MB_OP_UTIMES] = {mb_do_times, MB_TALLY_META},
    [MB_OP_UTIMENS] = {mb_do_times, MB_TALLY_META},
    [MB_OP_SETXATTR] = {mb_do_setxattr, MB_TALLY_META},
    [MB_OP_REMOVEXATTR] = {mb_do_setxattr, MB_TALLY_META},
    [MB_OP_SETFLAGS] = {mb_do_setflags, MB_TALLY_META},
    [MB_OP_EXEC] = {mb_do_exec, MB_TALLY_EXEC},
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

bool mb_has_arg(const struct mb_stop *stop, char letter)
{
    return strchr(stop->row->shape, letter) != NULL;
}

uint64_t mb_arg_or(const struct mb_stop *stop, char letter, uint64_t otherwise)
{
    const char *place = strchr(stop->row->shape, letter);
    return place != NULL ? stop->args[place - stop->row->shape] : otherwise;
}

void mb_finish(struct mb_stop *stop, long result)
{
    if (stop->gone || result == MB_RESUMED)
        return;
    if (result != MB_LET_PASS) {
        struct mb_regs regs = stop->regs;
        MB_REG_RESULT(&regs) = (unsigned long long)result;
        if (result == MB_AGAIN) {
            regs = stop->regs;
            MB_REG_PC(&regs) -= MB_CALL_BYTES;
            MB_REG_NUMBER(&regs) = (unsigned long long)regs.nr;
        }
        if (result != MB_RESTART && result != MB_INTERRUPTED)
            regs.nr = -1;
        /* If the call cannot be kept from running, the task must not run. */
        if (!mb_regs_set(stop->task->tid, &regs))
            (void)kill(stop->task->tid, SIGKILL);
    }
    mb_inject_end(stop);
    mb_resume(stop->monitor, stop->task, PTRACE_CONT, 0);
}

void mb_serve(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_stop stop = {.monitor = monitor, .task = task};
    if (!mb_regs_get(task->tid, &stop.regs))
        return;
    for (unsigned i = 0; i < MB_ARGS; i++)
        stop.args[i] = *mb_reg_arg(&stop.regs, i);

    /* A filter of the program's own can stop any call, and unconfined that gives ENOSYS. */
    stop.row = mb_call_row(stop.regs.nr, stop.args, task->cell->channel.number);
    bool known = stop.row != NULL && mb_call_stops(stop.row, task->cell->stops);
    enum mb_tally tally = known ? operations[stop.row->op].tally : MB_TALLY_OTHER;
    monitor->charge->tally[tally]++;
    stop.intent = tally == MB_TALLY_LOOK ? MB_STAT : tally == MB_TALLY_EXEC ? MB_EXEC : MB_WRITE;
    if (stop.row == NULL && stop.regs.nr >= 0) {
        char number[32];
        snprintf(number, sizeof number, "number %d", stop.regs.nr);
        (void)mb_witness_name(&stop, MB_ACT_CALL, number, NULL, -ENOSYS);
    }
    mb_finish(&stop, known ? operations[stop.row->op].run(&stop) : -ENOSYS);
}
