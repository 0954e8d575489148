/* The calls of debuggers: ptrace(2), process_vm_readv(2) and writev, and CLONE_UNTRACED.
 *
 * Each passes only if its target is in the box. The id could be reused before the kernel acts, but
 * Landlock refuses these calls on any process outside the program's domain, the monitor included.
 */
#include "core/monitor/ops/operations.h"

#include "base/system_dirs.h"
#include "base/text.h"
#include "core/monitor/audit.h"
#include "core/monitor/ops/debug.h"
#include "core/vfs/image.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum { VARIABLES_MAX = 4096 };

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

bool mb_debug_would_fail_leak_check(const struct mb_monitor *monitor,
                                    const struct mb_vnode *program)
{
    return !(monitor->settings->grant->features & mb_feature_bit(MB_FEATURE_DEBUG)) &&
           !mb_system_file(program->path) && mb_image_checks_leaks(program->fd);
}

/* A task's new environment, as it lies in the task's memory. */
struct environment {
    char options[PATH_MAX];
    uint64_t entries[VARIABLES_MAX];
};

long mb_debug_turn_off_leak_check(struct mb_syscall_req *req, uint64_t envp)
{
    static const char name[] = "LSAN_OPTIONS=", off[] = "detect_leaks=0";
    static struct environment copy;
    static bool told;
    if (!told && req->monitor->settings->grant->leaks_unchecked)
        tell_launcher(req->monitor, (struct mb_notice){MB_NOTICE_LEAKS_UNCHECKED});
    told = true;

    /* The first entry will be the new options, and the last one NULL. */
    size_t count = 1;
    char text[sizeof copy.options - sizeof off - 1];
    snprintf(copy.options, sizeof copy.options, "%s%s", name, off);
    for (uint64_t entry, next = envp; next != 0; next += sizeof entry) {
        if (count == VARIABLES_MAX || mb_task_read(req, next, &entry, sizeof entry) < 0)
            return 0;
        if (entry == 0)
            break;
        if (mb_task_read_text(req, entry, text, sizeof text) < 0 || !mb_starts_with(text, name))
            copy.entries[count++] = entry;
        else if (mb_ends_with(text, off))
            return 0;
        else
            snprintf(copy.options, sizeof copy.options, "%s:%s", text, off);
    }
    copy.entries[count++] = 0;
    /* A child of vfork(2) may have a small stack, with its parent's data just below. */
    size_t size = offsetof(struct environment, entries) + count * sizeof *copy.entries;
    long address = mb_inject(req, MB_CALL(mmap, 0, size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX));
    if (address < 0)
        return address;
    copy.entries[0] = (uint64_t)address;
    MB_TRY(mb_task_write(req, (uint64_t)address, &copy, size));
    return address + (long)offsetof(struct environment, entries);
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
