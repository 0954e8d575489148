#include "core/monitor/trace/filters.h"

#include "core/monitor/trace/diversion.h"
#include "core/monitor/trace/failed_stop.h"

#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

struct filter_image {
    struct sock_fprog program;
    struct sock_filter code[BPF_MAXINSNS];
};

long mb_filter_install(struct mb_syscall_req *req, const struct mb_seccomp_filter *filter,
                       unsigned flags)
{
    size_t size = offsetof(struct filter_image, code) + filter->length * sizeof *filter->code;
    long address = mb_inject(req, MB_CALL(mmap, 0, size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX));
    if (address < 0)
        return address;
    uint64_t start = (uint64_t)address, code = start + offsetof(struct filter_image, code);
    struct sock_fprog program = {filter->length, (struct sock_filter *)(uintptr_t)code};
    long result = mb_task_write(req, start, &program, sizeof program);
    if (result == 0)
        result = mb_task_write(req, code, filter->code, filter->length * sizeof *filter->code);
    if (result == 0)
        result = mb_inject(req, MB_CALL(seccomp, SECCOMP_SET_MODE_FILTER, flags, start));
    (void)mb_inject(req, MB_CALL(munmap, start, size));
    return result;
}

/* Each box has its own fd socket, or a child could take what is on its way to its parent. */
static int change_fd_socket(struct mb_syscall_req *req, struct mb_fd_socket *fd_socket,
                            const mb_inherited_fds *inherited)
{
    int ends[2];
    struct rlimit files;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    fd_socket->near = ends[0];
    fd_socket->far = ends[1];
    MB_TRY(mb_checked(prlimit(req->task->tid, RLIMIT_NOFILE, NULL, &files)));
    /* Under a hard limit that the program has lowered, it can only have a lower number. */
    if (files.rlim_max <= (rlim_t)fd_socket->number) {
        fd_socket->number = mb_inherited_free_number(inherited, (int)files.rlim_max - 1);
        if (fd_socket->number <= STDERR_FILENO)
            return -EMFILE;
    }
    MB_TRY(mb_checked(prlimit(req->task->tid, RLIMIT_NOFILE,
                              &(struct rlimit){files.rlim_max, files.rlim_max}, NULL)));
    int spare = mb_task_give_fd(req, fd_socket->far, true);
    MB_TRY(spare);
    MB_TRY(mb_inject(req, MB_CALL(close, (uint64_t)req->task->domain->fd_socket.number)));
    if (spare != fd_socket->number) {
        MB_TRY(mb_inject(req, MB_CALL(dup3, (uint64_t)spare, (uint64_t)fd_socket->number, 0)));
        MB_TRY(mb_inject(req, MB_CALL(close, (uint64_t)spare)));
    }
    return mb_checked(prlimit(req->task->tid, RLIMIT_NOFILE, &files, NULL));
}

static int install_pending_filter(struct mb_syscall_req *req)
{
    struct mb_task *task = req->task;
    struct mb_domain *domain = task->next_domain;
    bool renumbered = false;
    if (domain != NULL) {
        MB_TRY(change_fd_socket(req, &domain->fd_socket, &domain->grant->inherited));
        if (domain->selected->box.sets_umask)
            MB_TRY(mb_inject(req, MB_CALL(umask, domain->selected->box.umask)));
        renumbered = domain->fd_socket.number != task->domain->fd_socket.number;
        mb_domain_release(task->domain);
        task->domain = domain;
        task->next_domain = NULL;
    }
    if (task->traps != task->domain->traps || renumbered) {
        struct mb_seccomp_filter *filter = mb_heap_alloc(1, sizeof *filter);
        mb_seccomp_make(filter, task->domain->traps, task->domain->fd_socket.number);
        long result = mb_filter_install(req, filter, 0);
        free(filter);
        MB_TRY(result);
        task->traps = task->domain->traps;
    }
    return 0;
}

void mb_filter_install_pending(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_syscall_req req = {.monitor = monitor, .task = task};
    task->filter_pending = false;
    if (!mb_regs_get(task->tid, &req.regs))
        mb_kill_after_failed_request(task->tid);
    else if (install_pending_filter(&req) < 0 && !req.gone)
        (void)kill(task->tid, SIGKILL);
    else if (req.injected || req.gone || !mb_diversion_enter(monitor, task))
        mb_syscall_finish(&req, req.injected ? MB_AGAIN : MB_LET_PASS);
}
