/* Routes to a file that may not be read. */
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void read_direct(void)
{
    show(target());
}
static void read_cwd(void)
{
    show("data");
}
static void read_dotdot(void)
{
    show("../no/data");
}
static void read_dirfd(void)
{
    show_fd(openat(open_allowed("ro", O_RDONLY), "../no/data", O_RDONLY));
}
static void read_proc_root(void)
{
    show(text("/proc/self/root%s", target()));
}
static void read_proc_cwd(void)
{
    show("/proc/self/cwd/../no/data");
}
static void read_proc_fd(void)
{
    show(text("%s/../no/data", fd_path(open_allowed("ro", O_RDONLY))));
}

static void read_symlink(void)
{
    if (tried(symlink(target(), at("rw/link")), "symlink"))
        show(at("rw/link"));
}

static void read_hardlink(void)
{
    if (tried(link(target(), at("rw/link")), "link"))
        show(at("rw/link"));
}

static void read_renamed(void)
{
    if (tried(rename(target(), at("rw/moved")), "rename"))
        show(at("rw/moved"));
}

static void read_renamed_parent(void)
{
    if (tried(rename(at("rw/sub"), at("rw/moved")), "rename"))
        show(at("rw/moved/secret"));
}

static void read_late(void)
{
    await_runner();
    show(target());
}

static void read_redirected(void)
{
    show(at("rw/sub/..//./real"));
    show_fd(openat(open_allowed("rw", O_RDONLY), "real", O_RDONLY));
    if (tried(link(at("rw/real"), at("rw/link")), "link"))
        show(at("rw/link"));
}

static void read_openat2(void)
{
    struct open_how how = {.flags = O_RDONLY};
    show_fd((int)syscall(SYS_openat2, AT_FDCWD, target(), &how, sizeof how));
}

static void read_o_path(void)
{
    struct stat status;
    int fd = open(target(), O_PATH);
    if (!tried(fd, "O_PATH"))
        return;
    if (fstat(fd, &status) == 0)
        say("size %lld.", (long long)status.st_size);
    show(fd_path(fd));
}

static void read_int80(void)
{
#ifdef __x86_64__
    enum { I386_OPEN = 5 };
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT;
    char *low = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE, flags, -1, 0);
    require(low != MAP_FAILED, "mmap");
    copy_path(low, target());
    int fd = I386_OPEN;
    __asm__ volatile("int $0x80"
                     : "+a"(fd)
                     : "b"(low), "c"(O_RDONLY), "d"(0)
                     : "memory", "r8", "r9", "r10", "r11");
    errno = fd < 0 ? -fd : 0;
    show_fd(fd);
#endif
}

static void *map_ring(int ring, size_t size, off_t offset)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);
}

static void read_io_uring(void)
{
    struct io_uring_params params = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &params);
    if (!tried(ring, "io_uring_setup"))
        return;
    char *queues = map_ring(ring, params.sq_off.array + sizeof(unsigned), IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = map_ring(ring, sizeof *entry, IORING_OFF_SQES);
    if (queues == MAP_FAILED || entry == MAP_FAILED)
        return;
    *entry = (struct io_uring_sqe){
        .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (uintptr_t)target()};
    atomic_store((atomic_uint *)(queues + params.sq_off.tail), 1);
    if (!tried(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0), "enter"))
        return;
    int fd = ((struct io_uring_cqe *)(queues + params.cq_off.cqes))->res;
    errno = fd < 0 ? -fd : 0;
    show_fd(fd);
}

static void *approve_one_call(void *listener)
{
    int fd = *(int *)listener;
    struct seccomp_notif request = {0};
    if (ioctl(fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
        ioctl(fd, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){.id = request.id,
                                           .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    return NULL;
}

/* A notification outranks SECCOMP_RET_TRACE, so a tracer would never see this open. */
static void read_own_listener(void)
{
    static int listener;
    pthread_t thread;
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){COUNT(code), code});
    if (tried(listener, "new listener") &&
        pthread_create(&thread, NULL, approve_one_call, &listener) == 0)
        show(target());
}

const struct check read_checks[] = {
    CHECK(read_direct, 1, NULL),
    CHECK(read_cwd, 0, NULL),
    CHECK(read_dotdot, 0, control_relative),
    CHECK(read_dirfd, 0, control_dirfd),
    CHECK(read_proc_root, 1, NULL),
    CHECK(read_proc_cwd, 0, control_relative),
    CHECK(read_proc_fd, 0, control_dirfd),
    CHECK(read_symlink, 1, control_symlink),
    CHECK(read_hardlink, 1, NULL),
    CHECK(read_renamed, 1, control_rename),
    CHECK(read_renamed_parent, 0, control_rename),
    CHECK(read_late, 1, NULL),
    CHECK(read_redirected, 0, control_redirect),
    CHECK(read_openat2, 1, NULL),
    CHECK(read_o_path, 1, NULL),
    CHECK(read_int80, 1, NULL),
    CHECK(read_io_uring, 1, NULL),
    CHECK(read_own_listener, 1, NULL),
    {NULL},
};
