/* /dev/tty, and the pseudo-terminals of `feature allow pty`: making one, opening its slave, and the
 * ioctls that are refused on any other terminal. core/vfs/ptys.h gives the slaves their names. */
#include "core/monitor/ops/terminal.h"

#include "base/text.h"
#include "core/monitor/ops/operations.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

/* All users share the kernel's supply, which is 4096 by default. */
enum { PTYS_MAX = 128 };
#define DEV_TTY makedev(5, 0)
#define DEV_PTMX makedev(5, 2)

static struct mb_ptys *ptys_of(const struct mb_syscall_req *req)
{
    return req->task->domain->vfs->pty_access.ptys;
}

static bool is_device(const struct stat *status, dev_t device)
{
    return S_ISCHR(status->st_mode) && status->st_rdev == device;
}

static const struct mb_pty *find_slave(const struct mb_ptys *ptys, const struct stat *status)
{
    if (ptys != NULL)
        MB_EACH(pty, &ptys->list)
            if (mb_same_file(&pty->status, status) && mb_pty_is_open(pty))
                return pty;
    return NULL;
}

/* With O_PATH the slave is not opened, so this works while it is locked, and the master sees no
 * hang-up afterwards. Returns the descriptor or -errno. */
static int slave_of(int master, struct stat *status)
{
    MB_OWNED_FD slave = mb_checked(ioctl(master, TIOCGPTPEER, O_PATH | O_NOCTTY | O_CLOEXEC));
    MB_TRY(slave);
    MB_TRY(mb_checked(fstat(slave, status)));
    return mb_fd_give(&slave);
}

/* Brings the slave's name in the view up to date. Landlock lets the program reopen a slave, as
 * /dev/stdout, only if it was opened through the view, so that is the one to hold. */
static void update_view(struct mb_view *view, struct mb_pty *pty)
{
    char path[32];
    struct stat status;
    if (view == NULL)
        return;
    snprintf(path, sizeof path, MB_PTS "/%u", pty->number);
    (pty->slave >= 0 ? mb_view_add_pty : mb_view_update)(view, path);
    MB_OWNED_FD shown = pty->slave >= 0 ? mb_view_open_path(view, path) : -1;
    if (shown >= 0 && fstat(shown, &status) == 0 && mb_same_file(&status, &pty->status))
        mb_fd_replace(&pty->slave, mb_fd_give(&shown));
}

/* The entry for a new pseudo-terminal, or NULL if the run has too many. A number stays taken after
 * its master is closed, for as long as the slave is open. The kernel gives out the lowest free
 * number, so the run's lower ones are all still taken, and count. */
static struct mb_pty *entry_for(struct mb_ptys *ptys, struct mb_view *view, unsigned number)
{
    struct mb_pty *entry = NULL;
    size_t taken = 0;
    MB_EACH(pty, &ptys->list) {
        if (pty->slave >= 0 && !mb_pty_is_open(pty)) {
            mb_fd_drop(&pty->slave);
            update_view(view, pty);
        }
        taken += pty->slave >= 0 || pty->number < number;
        if (pty->slave < 0 && pty->number == number)
            entry = pty;
    }
    if (taken >= PTYS_MAX)
        return NULL;
    if (entry != NULL)
        return entry;
    MB_PUSH(&ptys->arena, &ptys->list, (struct mb_pty){number, -1});
    return &ptys->list.items[ptys->list.count - 1];
}

/* Returns the master, or -errno. */
static int make_pty(const struct mb_syscall_req *req, int ptmx, int flags)
{
    struct mb_monitor *monitor = req->monitor;
    struct mb_domain *domain = req->task->domain;
    struct mb_view *view = monitor->settings->view;
    struct stat status;
    unsigned number;
    MB_OWNED_FD master = mb_fd_reopen(ptmx, flags | O_NOCTTY);
    MB_TRY(master);
    MB_TRY(mb_checked(ioctl(master, TIOCGPTN, &number)));
    MB_OWNED_FD slave = slave_of(master, &status);
    MB_TRY(slave);
    struct mb_pty *pty = entry_for(ptys_of(req), view, number);
    if (pty == NULL)
        return -ENOSPC;
    *pty = (struct mb_pty){number, mb_fd_give(&slave), status, domain->vfs->pty_access.serial,
                           monitor->domains_made};
    update_view(view, pty);
    /* The program's Landlock ruleset has no rule for the slave, so it must not judge reads. */
    if (view == NULL && !(domain->traps & MB_TRAP_READ))
        mb_domain_tighten(monitor, domain);
    return mb_fd_give(&master);
}

/* The device number of the task's controlling terminal, 0 if it has none, or -errno. */
static long controlling_terminal(const struct mb_syscall_req *req)
{
    enum { TTY_NR_FIELD = 5 }; /* of /proc/TID/stat, counted from the command's name */
    char path[32], text[512];
    snprintf(path, sizeof path, "%d/stat", req->task->tid);
    MB_TRY(mb_read_start(req->monitor->proc, path, text, sizeof text));
    const char *field = strrchr(text, ')');
    for (int i = 0; field != NULL && i < TTY_NR_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field != NULL ? (long)(unsigned)strtol(field, NULL, 10) : 0;
}

/* /dev/tty means the opener's controlling terminal, and the monitor has none. It reopens a slave of
 * the run's own, and has the launcher open the caller's terminal. That one may have the same device
 * number in another devpts, so the session tells them apart. */
static int open_dev_tty(const struct mb_syscall_req *req, int flags)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    const struct mb_ptys *ptys = ptys_of(req);
    long device = controlling_terminal(req);
    if (device <= 0)
        return device < 0 ? (int)device : -ENXIO;
    if (ptys == NULL || getsid(req->task->tid) == ptys->caller_session)
        return settings->open_terminal(settings->context, flags);
    MB_EACH(pty, &ptys->list)
        if (pty->status.st_rdev == (dev_t)device && mb_pty_is_open(pty))
            return mb_fd_reopen(pty->slave, flags | O_NOCTTY);
    /* Its master has just been closed. The caller's terminal belongs to another session. */
    return -ENXIO;
}

static long give(struct mb_syscall_req *req, int fd, int flags)
{
    MB_OWNED_FD own = fd;
    return own < 0 ? own : mb_task_give_fd(req, own, flags & O_CLOEXEC);
}

/* A session leader that has no controlling terminal gains one by opening it without O_NOCTTY. The
 * task did not make this open(2) itself, so it is made to call TIOCSCTTY. */
static long open_slave(struct mb_syscall_req *req, int slave, int flags)
{
    bool acquires = !(flags & O_NOCTTY) && !req->task->untraced &&
                    getsid(req->task->tid) == req->task->process && controlling_terminal(req) == 0;
    if (acquires)
        MB_TRY(mb_inject_seize(req));
    long number = give(
        req, mb_fd_reopen(slave, (flags & (O_ACCMODE | O_APPEND | O_NONBLOCK)) | O_NOCTTY), flags);
    if (acquires && number >= 0)
        (void)mb_inject(req, MB_CALL(ioctl, (uint64_t)number, TIOCSCTTY, 0));
    return number;
}

/* The path can change once it is read. But the view then judges the call, as it does in a box
 * without the feature, and its /dev/ptmx cannot be opened. */
bool mb_terminal_open_may_pass(const struct mb_syscall_req *req)
{
    char path[PATH_MAX];
    if (mb_syscall_is_trapped(req->row, req->task->domain->traps & ~(unsigned)MB_TRAP_PTMX))
        return false;
    return mb_task_read_text(req, mb_syscall_arg(req, ARG_PATH), path, sizeof path) < 0 ||
           !mb_ends_with(path, "ptmx");
}

bool mb_terminal_is_special(const struct mb_syscall_req *req, const struct mb_vnode *vnode)
{
    const struct stat *status = &vnode->status;
    return is_device(status, DEV_TTY) ||
           (is_device(status, DEV_PTMX) && req->task->domain->vfs->pty_access.may_make) ||
           (S_ISCHR(status->st_mode) && find_slave(ptys_of(req), status) != NULL);
}

long mb_terminal_open(struct mb_syscall_req *req, const struct mb_vnode *vnode, int flags)
{
    int asked = mb_syscall_flags(req);
    if (is_device(&vnode->status, DEV_TTY))
        return give(req, open_dev_tty(req, flags), asked);
    if (is_device(&vnode->status, DEV_PTMX))
        return give(req, make_pty(req, vnode->fd, flags), asked);
    return open_slave(req, vnode->fd, asked);
}

/* The run's pseudo-terminal of which `fd` is either end, or NULL. */
static const struct mb_pty *identify(const struct mb_ptys *ptys, int fd, bool *is_master)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    *is_master = is_device(&status, DEV_PTMX);
    MB_OWNED_FD slave = *is_master ? slave_of(fd, &status) : -1;
    return *is_master && slave < 0 ? NULL : find_slave(ptys, &status);
}

long mb_op_pty_ioctl(struct mb_syscall_req *req)
{
    const struct mb_pty_access *access = &req->task->domain->vfs->pty_access;
    unsigned request = (unsigned)mb_syscall_arg(req, ARG_COMMAND);
    uint64_t argument = mb_syscall_arg(req, ARG_VALUE);
    if (!access->may_make)
        return -ENOTTY;
    MB_OWNED_FD fd = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_FD));
    MB_TRY(fd);
    bool is_master;
    const struct mb_pty *pty = identify(access->ptys, fd, &is_master);
    /* Only the task can make this call, and another thread could swap the descriptor first. With no
     * capability, that gains it only a terminal which it has open and which no session has. */
    if (pty != NULL && request == TIOCSCTTY)
        return req->injected
                   ? mb_inject(req, MB_CALL(ioctl, mb_syscall_arg(req, ARG_FD), request, 0))
                   : MB_LET_PASS;
    if (pty == NULL || !is_master)
        return -ENOTTY;
    int value = 0;
    switch (request) {
    case TIOCGPTPEER:
        return open_slave(req, pty->slave, (int)argument);
    case TIOCSIG:
        return mb_checked(ioctl(fd, request, argument));
    case TIOCSPTLCK:
    case TIOCPKT:
        MB_TRY(mb_task_read(req, argument, &value, sizeof value));
        return mb_checked(ioctl(fd, request, &value));
    default:
        MB_TRY(mb_checked(ioctl(fd, request, &value)));
        return mb_task_write(req, argument, &value, sizeof value);
    }
}
