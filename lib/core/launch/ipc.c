#include "core/launch/ipc.h"

#include "core/kernel/allow_list.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

enum { MQUEUE_MAGIC = 0x19800202 };

int mb_ipc_prepare(struct mb_run *run)
{
    if (!(run->spec->grant.features & mb_feature_bit(MB_FEATURE_IPC)))
        return 0;
    void *shared =
        mmap(NULL, sizeof *run->sysv, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return mb_checked(-1);
    run->sysv = shared;
    return 0;
}

/* The monitor's checks are the same without the namespace, which also hides the objects from the
 * user's other processes. It would cut a preloaded fakeroot(1) off from its daemon. */
void mb_ipc_unshare(const struct mb_run *run)
{
    if (run->sysv != NULL)
        run->sysv->in_namespace = !mb_has_preloaded_library() && unshare(CLONE_NEWIPC) == 0;
}

int mb_ipc_make_mqueue(const struct mb_run *run, const struct mq_attr *attributes)
{
    const char *name = run->vfs.storage_name;
    MB_OWNED_FD fd =
        mb_checked(syscall(SYS_mq_open, name, O_RDWR | O_CREAT | O_EXCL, 0, attributes));
    MB_TRY(fd);
    MB_TRY(mb_checked(syscall(SYS_mq_unlink, name)));
    MB_TRY(mb_checked(fchmod(fd, S_IRUSR | S_IWUSR)));
    return mb_fd_give(&fd);
}

int mb_ipc_reopen_mqueue(int fd, int flags)
{
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) < 0 || system.f_type != MQUEUE_MAGIC || fstat(fd, &status) < 0 ||
        status.st_nlink > 0)
        return -EBADF;
    return mb_fd_reopen(fd, flags & (O_ACCMODE | O_NONBLOCK));
}
