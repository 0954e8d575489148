/* The second check of an execve(2). The kernel reads the path again after exec.c has judged it, and
 * another thread may have changed it. So at PTRACE_EVENT_EXEC, before the new image runs, the
 * monitor checks what was really loaded. */
#include "core/monitor/domains.h"
#include "core/monitor/ops/exec_module.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>

void mb_exec_failed(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_regs regs;
    if (task->exec != NULL && task->exec->rewritten && mb_regs_get(task->tid, &regs)) {
        MB_REG_RESULT(&task->exec->regs) = MB_REG_RESULT(&regs);
        task->exec->rewritten = false;
        struct mb_syscall_req req = {
            .monitor = monitor, .task = task, .regs = task->exec->regs, .injected = true};
        mb_exec_module_undo(&req);
        if (req.gone)
            return;
        (void)mb_regs_set(task->tid, &req.regs);
        mb_inject_end(&req);
    }
    mb_task_resume(monitor, task, PTRACE_CONT, 0);
}

/* The kernel opens the ELF interpreter (PT_INTERP) with no call that could be trapped. Unless a
 * view of this very box limits it, check that each file in /proc/TID/maps is readable in the
 * box. */
static bool maps_only_readable(const struct mb_syscall_req *req, const struct stat *image)
{
    char name[32], text[4 * PATH_MAX];
    snprintf(name, sizeof name, "%d/maps", req->task->tid);
    MB_OWNED_FD fd = mb_checked(openat(req->monitor->proc, name, O_RDONLY | O_CLOEXEC));
    size_t size = 0;
    for (ssize_t got = 1; got > 0; size += (size_t)got)
        if ((got = read(fd, text + size, sizeof text - 1 - size)) < 0)
            return false;
    if (size == sizeof text - 1)
        return false;
    text[size] = '\0';

    const char *last = "";
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL;) {
        const char *path = strchr(line, '/');
        if (path == NULL || mb_equal(path, last))
            continue;
        last = path;
        const char *inode = path;
        while (inode > line && inode[-1] == ' ')
            inode--;
        while (inode > line && inode[-1] != ' ')
            inode--;
        MB_SCOPED_LOOKUP(lookup);
        if (strtoull(inode, NULL, 10) != image->st_ino &&
            (mb_path_walk(req, AT_FDCWD, path, 0, &lookup) < 0 ||
             !(lookup.vnode.verdict.rights & (MB_READ | MB_EXEC))))
            return false;
    }
    return true;
}

static bool image_is_allowed(const struct mb_syscall_req *req)
{
    char name[32];
    struct stat image;
    snprintf(name, sizeof name, "%d/exe", req->task->tid);
    MB_OWNED_FD fd = mb_checked(openat(req->monitor->proc, name, O_PATH | O_CLOEXEC));
    if (fd < 0 || fstat(fd, &image) < 0)
        return false;
    const struct mb_exec *exec = req->task->exec;
    if (exec == NULL || !mb_same_file(&exec->image, &image)) {
        /* The path changed after it was judged. A child box was chosen for the old file, so it
         * cannot be used. Under a limit on instructions it matters which links led to a native
         * file, and that is not known. Otherwise the new file must be executable in the box. */
        MB_SCOPED_LOOKUP(lookup);
        if (req->task->domain->selected->box.childbox != NULL ||
            mb_has_limit(req->monitor->settings->limits, MB_LIMIT_INSTRUCTIONS) ||
            mb_identify(req, mb_fd_give(&fd), &lookup) < 0 || mb_permit(req, &lookup, MB_EXEC) < 0)
            return false;
    }
    return (req->monitor->settings->view != NULL && req->task->domain->outer == NULL &&
            req->monitor->contexts == NULL) ||
           maps_only_readable(req, &image);
}

void mb_exec_done(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_syscall_req req = {.monitor = monitor, .task = task, .intent = MB_EXEC};
    req.row = mb_syscall_find(SYS_execve, req.args, -1);
    bool allowed = image_is_allowed(&req);
    const struct mb_exec *exec = task->exec;
    struct mb_domain *domain = task->domain;
    if (task->process == domain->first)
        domain->launched = exec != NULL && exec->launching ? domain->launched + 1 : INT_MAX;
    if (allowed && exec != NULL && exec->domain != NULL)
        allowed = mb_domain_enter(monitor, task, exec->domain) == 0;
    mb_task_drop_exec(task);
    if (allowed)
        mb_task_resume(monitor, task, PTRACE_CONT, 0);
    else
        (void)kill(task->tid, SIGKILL);
}
