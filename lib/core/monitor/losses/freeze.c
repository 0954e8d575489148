#include "core/monitor/losses/freeze.h"

#include "base/text.h"
#include "core/monitor/path/path_walk.h"

#include <fcntl.h>

static int find_open_for_update(void *context, const struct dirent *entry)
{
    const struct mb_syscall_req *req = context;
    struct mb_task_link link =
        mb_task_link(req->task, mb_text_decimal(entry->d_name, strlen(entry->d_name)));
    struct stat mode, file;
    int proc = req->monitor->proc;
    /* The link's own mode says what the file was opened for. */
    if (fstatat(proc, link.path, &mode, AT_SYMLINK_NOFOLLOW) < 0 ||
        (mode.st_mode & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR) ||
        fstatat(proc, link.path, &file, 0) < 0 || !S_ISREG(file.st_mode) ||
        mb_inherited_rights(&req->task->domain->grant->inherited, &file) != 0)
        return 0;
    MB_SCOPED_LOOKUP(lookup);
    int fd = mb_checked(openat(proc, link.path, O_PATH | O_CLOEXEC));
    return mb_identify(req, fd, &lookup) == 0 && !lookup.nameless &&
                   lookup.vnode.private_dir == NULL
               ? -EBUSY
               : 0;
}

static void kill_program(const struct mb_syscall_req *req)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    settings->losses->killed = true;
    (void)kill(req->task->process, SIGKILL);
    /* Its children may outlast it, and its id is then free for another process. */
    if (mb_task_find(req->monitor, settings->program) != NULL)
        (void)kill(settings->program, SIGKILL);
}

/* Refusing changes lets a program clean up and exit. But write(2) is not trapped, so one that has a
 * real file open with O_RDWR, as a database has, is killed instead. */
void mb_freeze_start(const struct mb_syscall_req *req)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    /* Atomic, since reader threads (trace/readers.h) can get here at the same time. */
    if (settings->attended ||
        __atomic_exchange_n(&settings->losses->frozen, true, __ATOMIC_RELAXED))
        return;
    char path[32];
    snprintf(path, sizeof path, "%d/fd", req->task->tid);
    MB_OWNED_FD files = openat(req->monitor->proc, path, O_PATH | O_CLOEXEC);
    if (!settings->losses->updates || files < 0 ||
        mb_dir_list(files, find_open_for_update, (void *)req) != -EBUSY)
        return;
    kill_program(req);
}

/* A client that is refused a connection would try again for minutes. */
int mb_freeze_permit_connect(const struct mb_syscall_req *req)
{
    if (!req->monitor->settings->losses->frozen)
        return 0;
    kill_program(req);
    return -EPERM;
}

int mb_freeze_permit_change(const struct mb_syscall_req *req)
{
    struct mb_losses *losses = req->monitor->settings->losses;
    losses->halted |= losses->frozen;
    return losses->frozen ? -EPERM : 0;
}
