/* Ending a trapped system call. */
#include "core/monitor/syscall_req.h"

#include "core/monitor/trace/failed_stop.h"
#include "core/monitor/trace/notify.h"

#include <string.h>

void mb_syscall_finish(struct mb_syscall_req *req, long result)
{
    if (req->gone || result == MB_RESUMED)
        return;
    /* Note a call that can really block, so that mb_notify_restart_unreceived lets a signal
     * interrupt it. Of those that the kernel makes after a trap, only these can. */
    bool blocks =
        result == MB_RESTART || (result == MB_LET_PASS && req->row != NULL &&
                                 (req->row->op == MB_OP_SENDMSG || req->row->op == MB_OP_RECEIVE ||
                                  req->row->op == MB_OP_ACCEPT));
    req->task->blocked.nr = blocks ? req->regs.nr : -1;
    memcpy(req->task->blocked.args, req->args, sizeof req->args);
    if (req->notified) {
        mb_notify_answer(req->monitor, req->notification, result);
        return;
    }
    if (result != MB_LET_PASS) {
        struct mb_regs regs = req->regs;
        MB_REG_RESULT(&regs) = (unsigned long long)result;
        if (result == MB_AGAIN) {
            regs = req->regs;
            MB_REG_PC(&regs) -= MB_CALL_BYTES;
            MB_REG_NUMBER(&regs) = (unsigned long long)regs.nr;
        }
        if (result != MB_RESTART && result != MB_INTERRUPTED && !req->keeps_number)
            regs.nr = -1;
        /* Without these registers the kernel would make the original call unchecked. */
        if (!mb_regs_set(req->task->tid, &regs))
            mb_kill_after_failed_request(req->task->tid);
    }
    mb_inject_end(req);
    mb_task_resume(req->monitor, req->task, PTRACE_CONT, 0);
}
