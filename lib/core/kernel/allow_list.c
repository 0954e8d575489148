/* The lists are BPF code that the compiler assembles: no start pays for libseccomp. Each entry
 * expects the call's number in the accumulator, and leaves it there if it does not match. */
#include "core/kernel/allow_list.h"

#include "base/arena.h"
#include "base/fd.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define IF(test, value, length) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, length)
#define ON(name, action) IF(BPF_JEQ, SYS_##name, 1), RETURN(action)
/* Tests the low 32 bits of an argument, which come first on both supported processors. */
#define ON_ARG(name, index, test, value, action) \
    IF(BPF_JEQ, SYS_##name, 4), LOAD(args[index]), IF(test, value, 1), RETURN(action), LOAD(nr)

#define ALLOW(name) ON(name, SECCOMP_RET_ALLOW)
#define ALLOW_IF(name, index, value) ON_ARG(name, index, BPF_JEQ, value, SECCOMP_RET_ALLOW)
#define ALLOW_IOCTL(request) ALLOW_IF(ioctl, 1, request)
#define ABSENT (SECCOMP_RET_ERRNO | ENOSYS)
#define FATAL SECCOMP_RET_KILL_PROCESS

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

/* Linux 6.5 added the first of these numbers. x32's calls lie above it too. */
enum { FIRST_UNKNOWN_CALL = 451 };
/* Beyond what older kernel headers know. */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)

/* clang-format off */
static const struct sock_filter every_process[] = {
    LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0), RETURN(FATAL),
    LOAD(nr), IF(BPF_JGE, FIRST_UNKNOWN_CALL, 1), RETURN(ABSENT),
    /* A filter cannot read clone3's flags. The C library falls back on clone. */
    ON(clone3, ABSENT),
    ALLOW(brk), ALLOW(clock_gettime), ALLOW(close), ALLOW(exit), ALLOW(exit_group),
    ALLOW(faccessat), ALLOW(faccessat2), ALLOW(fcntl), ALLOW(fgetxattr), ALLOW(fstat),
    ALLOW(fstatfs), ALLOW(futex), ALLOW(getcwd), ALLOW(getdents64), ALLOW(getegid), ALLOW(geteuid),
    ALLOW(getgid), ALLOW(getpid), ALLOW(getrandom), ALLOW(gettid), ALLOW(gettimeofday),
    ALLOW(getuid), ALLOW(getxattr), ALLOW(lgetxattr), ALLOW(lseek), ALLOW(madvise), ALLOW(mmap),
    ALLOW(mprotect), ALLOW(mremap), ALLOW(munmap), ALLOW(newfstatat), ALLOW(openat2), ALLOW(ppoll),
    ALLOW(pread64), ALLOW(read), ALLOW(readlinkat), ALLOW(recvfrom), ALLOW(restart_syscall),
    ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(sched_getaffinity), ALLOW(sendto),
    ALLOW(statfs), ALLOW(statx), ALLOW(sysinfo),
    ALLOW_IF(prlimit64, 0, 0),
#if defined(__x86_64__)
    ALLOW(access), ALLOW(lstat), ALLOW(poll), ALLOW(readlink), ALLOW(stat), ALLOW(time),
#endif
};

static const struct sock_filter reading_only[] = {
    ON_ARG(openat, 2, BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, FATAL),
    ALLOW(openat),
};

static const struct sock_filter writing[] = {
    ALLOW(capget), ALLOW(capset), ALLOW(clock_nanosleep), ALLOW(close_range),
    ALLOW(copy_file_range), ALLOW(dup), ALLOW(dup3), ALLOW(fallocate), ALLOW(fchmod),
    ALLOW(fchmodat), ALLOW(fchown), ALLOW(fchownat), ALLOW(fdatasync), ALLOW(flistxattr),
    ALLOW(flock), ALLOW(fremovexattr), ALLOW(fsetxattr), ALLOW(fsync), ALLOW(ftruncate),
    ALLOW(getgroups), ALLOW(getrusage), ALLOW(linkat), ALLOW(listxattr), ALLOW(llistxattr),
    ALLOW(lremovexattr), ALLOW(lsetxattr), ALLOW(mkdirat), ALLOW(mknodat), ALLOW(nanosleep),
    ALLOW(openat), ALLOW(pwrite64), ALLOW(recvmsg), ALLOW(removexattr), ALLOW(renameat),
    ALLOW(renameat2), ALLOW(rt_sigaction), ALLOW(sendfile), ALLOW(sendmsg), ALLOW(setxattr),
    ALLOW(shutdown), ALLOW(symlinkat), ALLOW(syncfs), ALLOW(tgkill), ALLOW(truncate), ALLOW(umask),
    ALLOW(unlinkat), ALLOW(utimensat), ALLOW(wait4), ALLOW(write), ALLOW(writev),
    ALLOW_IOCTL(TCGETS), ALLOW_IOCTL(TCGETS2), ALLOW_IOCTL(FICLONE),
    ALLOW_IOCTL(FS_IOC_GETFLAGS), ALLOW_IOCTL(FS_IOC_SETFLAGS),
#if defined(__x86_64__)
    ALLOW(chmod), ALLOW(dup2), ALLOW(link), ALLOW(mkdir), ALLOW(rename), ALLOW(rmdir),
    ALLOW(symlink), ALLOW(unlink),
#endif
};

static const struct sock_filter monitoring[] = {
    ON_ARG(ptrace, 0, BPF_JEQ, PTRACE_ATTACH, FATAL),
    ON_ARG(ptrace, 0, BPF_JEQ, PTRACE_SEIZE, FATAL),
    ON_ARG(ptrace, 0, BPF_JEQ, PTRACE_TRACEME, FATAL),
    ON_ARG(clone, 0, BPF_JSET, CLONE_THREAD, SECCOMP_RET_ALLOW),
    ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_RECV), ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_SEND),
    ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_ADDFD), ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_ID_VALID),
    ALLOW_IOCTL(NOTIF_SET_FLAGS), ALLOW_IOCTL(FIOASYNC), ALLOW_IOCTL(FIONREAD),
    ALLOW_IOCTL(TIOCGPGRP),
    ALLOW(accept4), ALLOW(bind), ALLOW(chdir), ALLOW(clock_getres), ALLOW(connect), ALLOW(eventfd2),
    ALLOW(fchdir), ALLOW(getcpu), ALLOW(getpeername), ALLOW(getpgid), ALLOW(getsid),
    ALLOW(getsockname), ALLOW(getsockopt), ALLOW(inotify_add_watch), ALLOW(kill), ALLOW(listen),
    ALLOW(memfd_create), ALLOW(pidfd_getfd), ALLOW(pidfd_open), ALLOW(pipe2), ALLOW(prlimit64),
    ALLOW(process_vm_readv), ALLOW(process_vm_writev), ALLOW(ptrace), ALLOW(rseq),
    ALLOW(rt_sigpending), ALLOW(sched_setaffinity), ALLOW(sched_yield), ALLOW(set_robust_list),
    ALLOW(setsockopt), ALLOW(signalfd4), ALLOW(socket), ALLOW(socketpair), ALLOW(timer_create),
    ALLOW(timer_settime), ALLOW(waitid),
#if defined(__x86_64__)
    ALLOW(getpgrp),
#endif
};

static const struct sock_filter mounting[] = {
    ALLOW(mount_setattr), ALLOW(move_mount), ALLOW(open_tree), ALLOW(umount2),
};

static const struct sock_filter setting_up[] = {
    ALLOW(chdir), ALLOW(clone), ALLOW(fsconfig), ALLOW(fsmount), ALLOW(fsopen),
    ALLOW(landlock_add_rule), ALLOW(landlock_create_ruleset), ALLOW(landlock_restrict_self),
    ALLOW(mount), ALLOW(prctl), ALLOW(seccomp), ALLOW(set_robust_list), ALLOW(socketpair),
    ALLOW(unshare),
};

static const struct sock_filter resolving[] = {
    ALLOW(epoll_create1), ALLOW(epoll_ctl), ALLOW(epoll_pwait), ALLOW(pselect6), ALLOW(readv),
    ALLOW(sendmmsg), ALLOW(timerfd_create), ALLOW(timerfd_settime), ALLOW(uname),
#if defined(__x86_64__)
    ALLOW(epoll_wait),
#endif
};
/* clang-format on */

static void append(struct sock_fprog *program, bool wanted, const struct sock_filter *code,
                   size_t count)
{
    if (!wanted)
        return;
    memcpy(program->filter + program->len, code, count * sizeof *code);
    program->len += (unsigned short)count;
}
#define APPEND(program, wanted, list) append(program, wanted, list, MB_COUNT(list))

int mb_allow_list_install(unsigned groups)
{
    struct sock_filter code[BPF_MAXINSNS];
    struct sock_fprog program = {0, code};
    const struct sock_filter otherwise[] = {RETURN(groups & MB_CALLS_RESOLVE ? ABSENT : FATAL)};
    APPEND(&program, true, every_process);
    APPEND(&program, !(groups & MB_CALLS_WRITE), reading_only);
    APPEND(&program, groups & MB_CALLS_WRITE, writing);
    APPEND(&program, groups & MB_CALLS_MONITOR, monitoring);
    APPEND(&program, groups & MB_CALLS_MOUNT, mounting);
    APPEND(&program, groups & MB_CALLS_SET_UP, setting_up);
    APPEND(&program, groups & MB_CALLS_RESOLVE, resolving);
    APPEND(&program, true, otherwise);
    MB_TRY(mb_checked(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L)));
    /* Before Linux 5.16 a filter also turns on slow mitigations of Spectre, unless told not to. */
    return mb_checked(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program));
}
