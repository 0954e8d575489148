/* The calls of debuggers: ptrace(2), process_vm_readv(2) and writev, and CLONE_UNTRACED.
 *
 * Each passes only if its target is in the box. The id could be reused before the kernel acts, but
 * Landlock refuses these calls on any process outside the program's domain, the monitor included.
 */
#include "core/monitor/ops/operations.h"

#include "base/system_dirs.h"
#include "core/monitor/audit.h"
#include "core/monitor/ops/debug.h"
#include "core/vfs/image.h"

#include <fcntl.h>
#include <sys/socket.h>

/* A thread in a context has a filter that returns SECCOMP_RET_TRACE, so its tracer would be its
 * monitor. */
static bool may_debug(const struct mb_monitor *monitor)
{
    return monitor->settings->grant->features & mb_feature_bit(MB_FEATURE_DEBUG) &&
           monitor->contexts == NULL;
}

static long refuse(const struct mb_syscall_req *req)
{
    return mb_audit_name(req, MB_ACT_CALL, req->row->name, NULL, -EPERM);
}

static void tell_launcher(const struct mb_monitor *monitor, struct mb_notice notice)
{
    (void)send(monitor->settings->launcher, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static long refuse_and_say(const struct mb_syscall_req *req)
{
    tell_launcher(req->monitor, (struct mb_notice){MB_NOTICE_DEBUG_REFUSED});
    return refuse(req);
}

void mb_debug_note_exec(const struct mb_monitor *monitor, const struct mb_task *task)
{
    static bool told;
    if (told || !monitor->settings->grant->leaks_unchecked)
        return;
    char name[32], path[PATH_MAX] = "";
    snprintf(name, sizeof name, "%d/exe", task->tid);
    if (readlinkat(monitor->proc, name, path, sizeof path - 1) < 0 || mb_system_file(path))
        return;
    MB_OWNED_FD program = openat(monitor->proc, name, O_PATH | O_CLOEXEC);
    told = program >= 0 && mb_image_checks_leaks(program);
    if (told)
        tell_launcher(monitor, (struct mb_notice){MB_NOTICE_LEAKS_UNCHECKED});
}

/* From now on the box may hold untraced tasks, `task` or its children among them. */
static int begin_debugging(struct mb_monitor *monitor, const struct mb_task *task)
{
    monitor->debugging = true;
    return mb_sampler_expect_untraced(monitor->settings->sampler, task->tid);
}

/* Starts to detach from every thread of the task's process. */
static void release_process(struct mb_monitor *monitor, const struct mb_task *task)
{
    if (task->process == monitor->first_domain.first)
        monitor->first_domain.launched = INT_MAX;
    for (struct mb_task *thread = NULL; (thread = mb_task_next(monitor, thread)) != NULL;) {
        if (thread->process != task->process || thread->domain == NULL)
            continue;
        thread->releasing = true;
        (void)ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    }
}

static long trace_me(struct mb_syscall_req *req)
{
    if (mb_task_status(req->monitor, req->task->tid, "PPid", 10) == getpid())
        return refuse(req);
    if (req->task->untraced)
        return MB_LET_PASS;
    MB_TRY(begin_debugging(req->monitor, req->task));
    /* The interrupt makes the kernel repeat the call, by when the task is untraced. */
    release_process(req->monitor, req->task);
    return MB_RESTART_ALWAYS;
}

static long attach(struct mb_syscall_req *req, pid_t tid)
{
    struct mb_task *target = mb_task_find(req->monitor, tid);
    if (!mb_task_is_own(req->monitor, tid))
        return -ESRCH;
    if (target == NULL)
        return MB_LET_PASS;
    /* The kernel refuses these too. A zombie, which has no VmSize, would never stop. */
    if (target->process == req->task->process || target->awaited || target->domain == NULL ||
        mb_task_status(req->monitor, tid, "VmSize", 10) < 0)
        return -EPERM;
    MB_TRY(begin_debugging(req->monitor, target));
    target->awaited = true;
    target->attach_notification = req->notification;
    release_process(req->monitor, target);
    return MB_RESUMED;
}

long mb_op_ptrace(struct mb_syscall_req *req)
{
    uint64_t request = mb_syscall_arg(req, ARG_COMMAND);
    if (!may_debug(req->monitor))
        return refuse_and_say(req);
    if (request == PTRACE_TRACEME)
        return trace_me(req);
    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
        return attach(req, (pid_t)mb_syscall_arg(req, ARG_PID));
    /* The kernel takes any other request only from the target's tracer. */
    return MB_LET_PASS;
}

long mb_op_process_vm(struct mb_syscall_req *req)
{
    return may_debug(req->monitor) ? mb_op_own_task(req) : refuse(req);
}

long mb_op_set_ptracer(struct mb_syscall_req *req)
{
    return may_debug(req->monitor) ? MB_LET_PASS : -EINVAL;
}

/* LeakSanitizer starts its tracer in this way. */
long mb_op_untraced_clone(struct mb_syscall_req *req)
{
    if (!may_debug(req->monitor))
        return refuse_and_say(req);
    MB_TRY(begin_debugging(req->monitor, req->task));
    req->task->shares_files |= (mb_syscall_flags(req) & CLONE_FILES) != 0;
    return MB_LET_PASS;
}
