/* Copying to and from a stopped task's memory. */
#include "core/monitor/trace/notify.h"

#include <fcntl.h>
#include <string.h>

enum { PAGE_MIN = 4096, FIRST_READ = 256 };

static struct iovec remote(uint64_t address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size};
}

/* process_vm_readv(2) fails with EFAULT below a stack's mapping, where the task's own access would
 * grow the stack. A read of /proc/TID/mem does grow it. */
static bool grow_stack_to(const struct mb_syscall_req *req, uint64_t address)
{
    char name[32], byte;
    snprintf(name, sizeof name, "%d/mem", req->task->tid);
    MB_OWNED_FD memory = openat(req->monitor->proc, name, O_RDONLY | O_CLOEXEC);
    return pread(memory, &byte, 1, (off_t)address) == 1;
}

static int copy(const struct mb_syscall_req *req, bool in, uint64_t address, void *bytes,
                size_t size)
{
    const struct iovec here = {bytes, size}, there = remote(address, size);
    for (int attempt = 0; attempt < 2 && (attempt == 0 || grow_stack_to(req, address)); attempt++) {
        ssize_t copied = in ? process_vm_readv(req->task->tid, &here, 1, &there, 1, 0)
                            : process_vm_writev(req->task->tid, &here, 1, &there, 1, 0);
        if (copied == (ssize_t)size)
            return 0;
    }
    return -EFAULT;
}

int mb_task_read(const struct mb_syscall_req *req, uint64_t address, void *out, size_t size)
{
    MB_TRY(copy(req, true, address, out, size));
    return mb_notify_check_task(req);
}

int mb_task_write(const struct mb_syscall_req *req, uint64_t address, const void *bytes,
                  size_t size)
{
    MB_TRY(mb_notify_check_task(req));
    return copy(req, false, address, (void *)bytes, size);
}

int mb_task_read_text(const struct mb_syscall_req *req, uint64_t address, char *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        /* The text may end just before a page that cannot be read. */
        size_t step = PAGE_MIN - (address + done) % PAGE_MIN;
        if (done == 0 && step > FIRST_READ)
            step = FIRST_READ;
        if (step > size - done)
            step = size - done;
        MB_TRY(mb_task_read(req, address + done, out + done, step));
        if (memchr(out + done, '\0', step) != NULL)
            return 0;
        done += step;
    }
    return -ENAMETOOLONG;
}
