/* A filter has two parts: tests of arguments, which the compiler assembles, and then a bitmap of
 * the calls that are allowed outright. No start pays for libseccomp, and the kernel, which compiles
 * a filter as it loads it, gets few instructions. Each test expects the call's number in the
 * accumulator, and leaves it there if it does not match. */
#include "core/kernel/allow_list.h"

#include "base/arena.h"
#include "base/compat.h"
#include "base/fd.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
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
static const struct sock_filter every_process_tests[] = {
    LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0), RETURN(FATAL),
    LOAD(nr), IF(BPF_JGE, FIRST_UNKNOWN_CALL, 1), RETURN(ABSENT),
    /* A filter cannot read clone3's flags. The C library falls back on clone. */
    ON(clone3, ABSENT),
    ALLOW_IF(prlimit64, 0, 0),
};
static const uint16_t every_process[] = {
    SYS_brk, SYS_clock_gettime, SYS_close, SYS_exit, SYS_exit_group, SYS_faccessat, SYS_faccessat2,
    SYS_fcntl, SYS_fgetxattr, SYS_fstat, SYS_fstatfs, SYS_futex, SYS_getcwd, SYS_getdents64,
    SYS_getegid, SYS_geteuid, SYS_getgid, SYS_getpid, SYS_getrandom, SYS_gettid, SYS_gettimeofday,
    SYS_getuid, SYS_getxattr, SYS_lgetxattr, SYS_lseek, SYS_madvise, SYS_mmap, SYS_mprotect,
    SYS_mremap, SYS_munmap, SYS_newfstatat, SYS_openat2, SYS_ppoll, SYS_pread64, SYS_read,
    SYS_readlinkat, SYS_recvfrom, SYS_restart_syscall, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_sched_getaffinity, SYS_sendto, SYS_statfs, SYS_statx, SYS_sysinfo,
#if defined(__x86_64__)
    SYS_access, SYS_lstat, SYS_poll, SYS_readlink, SYS_stat, SYS_time,
#endif
};

static const struct sock_filter reading_only_tests[] = {
    ON_ARG(openat, 2, BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, FATAL),
    /* A filter cannot read openat2's flags either. mb_open_path falls back on openat. */
    ON(openat2, ABSENT),
};
static const uint16_t reading_only[] = {
    SYS_openat,
};

static const struct sock_filter writing_tests[] = {
    ALLOW_IOCTL(TCGETS), ALLOW_IOCTL(TCGETS2), ALLOW_IOCTL(FICLONE),
    ALLOW_IOCTL(FS_IOC_GETFLAGS), ALLOW_IOCTL(FS_IOC_SETFLAGS),
};
static const uint16_t writing[] = {
    SYS_capget, SYS_capset, SYS_clock_nanosleep, SYS_close_range, SYS_copy_file_range, SYS_dup,
    SYS_dup3, SYS_fallocate, SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_fdatasync,
    SYS_flistxattr, SYS_flock, SYS_fremovexattr, SYS_fsetxattr, SYS_fsync, SYS_ftruncate,
    SYS_getgroups, SYS_getrusage, SYS_linkat, SYS_listxattr, SYS_llistxattr, SYS_lremovexattr,
    SYS_lsetxattr, SYS_mkdirat, SYS_mknodat, SYS_nanosleep, SYS_openat, SYS_pwrite64, SYS_recvmsg,
    SYS_removexattr, SYS_renameat, SYS_renameat2, SYS_rt_sigaction, SYS_sendfile, SYS_sendmsg,
    SYS_setxattr, SYS_shutdown, SYS_symlinkat, SYS_syncfs, SYS_tgkill, SYS_truncate, SYS_umask,
    SYS_unlinkat, SYS_utimensat, SYS_wait4, SYS_write, SYS_writev,
#if defined(__x86_64__)
    SYS_chmod, SYS_dup2, SYS_link, SYS_mkdir, SYS_rename, SYS_rmdir, SYS_symlink, SYS_unlink,
#endif
};

static const struct sock_filter monitoring_tests[] = {
    ON_ARG(ptrace, 0, BPF_JEQ, PTRACE_ATTACH, FATAL),
    ON_ARG(ptrace, 0, BPF_JEQ, PTRACE_SEIZE, FATAL),
    ON_ARG(ptrace, 0, BPF_JEQ, PTRACE_TRACEME, FATAL),
    ON_ARG(clone, 0, BPF_JSET, CLONE_THREAD, SECCOMP_RET_ALLOW),
    ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_RECV), ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_SEND),
    ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_ADDFD), ALLOW_IOCTL(SECCOMP_IOCTL_NOTIF_ID_VALID),
    ALLOW_IOCTL(NOTIF_SET_FLAGS), ALLOW_IOCTL(FIOASYNC), ALLOW_IOCTL(FIONREAD),
    ALLOW_IOCTL(TIOCGPGRP), ALLOW_IOCTL(SIOCGIFINDEX), ALLOW_IOCTL(SIOCGIFNAME),
    ALLOW_IOCTL(SIOCGIFCONF), ALLOW_IOCTL(SIOCGIFFLAGS), ALLOW_IOCTL(SIOCGIFADDR),
    ALLOW_IOCTL(SIOCGIFNETMASK), ALLOW_IOCTL(SIOCGIFBRDADDR), ALLOW_IOCTL(SIOCGIFHWADDR),
    ALLOW_IOCTL(SIOCGIFMTU),
};
static const uint16_t monitoring[] = {
    SYS_accept4, SYS_bind, SYS_chdir, SYS_clock_getres, SYS_connect, SYS_eventfd2, SYS_fchdir,
    SYS_getcpu, SYS_getpeername, SYS_getpgid, SYS_getsid, SYS_getsockname, SYS_getsockopt,
    SYS_inotify_add_watch, SYS_kill, SYS_listen, SYS_memfd_create, SYS_kcmp, SYS_pidfd_getfd, SYS_pidfd_open,
    SYS_pipe2, SYS_prlimit64, SYS_process_vm_readv, SYS_process_vm_writev, SYS_ptrace, SYS_rseq,
    SYS_rt_sigpending, SYS_sched_setaffinity, SYS_sched_yield, SYS_set_robust_list, SYS_setsockopt,
    SYS_signalfd4, SYS_socket, SYS_socketpair, SYS_timer_create, SYS_timer_settime, SYS_waitid,
#if defined(__x86_64__)
    SYS_getpgrp,
#endif
};

static const struct sock_filter pty_tests[] = {
    ALLOW_IOCTL(TIOCGPTN), ALLOW_IOCTL(TIOCSPTLCK), ALLOW_IOCTL(TIOCGPTLCK),
    ALLOW_IOCTL(TIOCGPTPEER), ALLOW_IOCTL(TIOCPKT), ALLOW_IOCTL(TIOCGPKT), ALLOW_IOCTL(TIOCSIG),
};

static const uint16_t sysv[] = {
    SYS_msgctl, SYS_msgget, SYS_semctl, SYS_semget, SYS_shmctl, SYS_shmget,
};

static const uint16_t mounting[] = {
    SYS_mount_setattr, SYS_move_mount, SYS_open_tree, SYS_umount2,
};

static const uint16_t setting_up[] = {
    SYS_chdir, SYS_clone, SYS_fsconfig, SYS_fsmount, SYS_fsopen, SYS_landlock_add_rule,
    SYS_landlock_create_ruleset, SYS_landlock_restrict_self, SYS_mount, SYS_prctl, SYS_seccomp,
    SYS_set_robust_list, SYS_socketpair, SYS_unshare,
};

static const uint16_t resolving[] = {
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_pselect6, SYS_readv, SYS_sendmmsg,
    SYS_timerfd_create, SYS_timerfd_settime, SYS_uname,
#if defined(__x86_64__)
    SYS_epoll_wait,
#endif
};

/* fakeroot(1) asks its daemon about each file, and exits if it cannot. */
static const uint16_t preloaded[] = {
    SYS_msgget, SYS_msgrcv, SYS_msgsnd, SYS_semget, SYS_semop, SYS_semtimedop,
};
/* clang-format on */

bool mb_has_preloaded_library(void)
{
    const char *names = getenv("LD_PRELOAD");
    return (names != NULL && names[0] != '\0') || access("/etc/ld.so.preload", F_OK) == 0;
}

enum { WORD_BITS = 32, WORDS = (FIRST_UNKNOWN_CALL + WORD_BITS - 1) / WORD_BITS };

static void append(struct sock_fprog *program, bool wanted, const struct sock_filter *code,
                   size_t count)
{
    if (!wanted)
        return;
    memcpy(program->filter + program->len, code, count * sizeof *code);
    program->len += (unsigned short)count;
}
#define APPEND(program, wanted, list) append(program, wanted, list, MB_COUNT(list))

static void mark(uint32_t bitmap[WORDS], bool wanted, const uint16_t *calls, size_t count)
{
    for (size_t i = 0; wanted && i < count; i++)
        if (calls[i] < FIRST_UNKNOWN_CALL)
            bitmap[calls[i] / WORD_BITS] |= 1U << calls[i] % WORD_BITS;
}
#define MARK(bitmap, wanted, list) mark(bitmap, wanted, list, MB_COUNT(list))

static void append_bitmap(struct sock_fprog *program, unsigned groups)
{
    uint32_t bitmap[WORDS] = {0};
    MARK(bitmap, true, every_process);
    MARK(bitmap, !(groups & MB_CALLS_WRITE), reading_only);
    MARK(bitmap, groups & MB_CALLS_WRITE, writing);
    MARK(bitmap, groups & MB_CALLS_MONITOR, monitoring);
    MARK(bitmap, groups & MB_CALLS_SYSV, sysv);
    MARK(bitmap, groups & MB_CALLS_MOUNT, mounting);
    MARK(bitmap, groups & MB_CALLS_SET_UP, setting_up);
    MARK(bitmap, groups & MB_CALLS_RESOLVE, resolving);
    bool has_library = mb_has_preloaded_library();
    MARK(bitmap, has_library && groups & MB_CALLS_MONITOR, preloaded);
    uint32_t otherwise = has_library || groups & MB_CALLS_RESOLVE ? ABSENT : FATAL;

    /* X becomes the call's place in its word. */
    const struct sock_filter start[] = {BPF_STMT(BPF_ALU | BPF_AND | BPF_K, WORD_BITS - 1),
                                        BPF_STMT(BPF_MISC | BPF_TAX, 0), LOAD(nr)};
    APPEND(program, true, start);
    /* The first word whose calls reach that far is loaded, and the others are jumped over. */
    for (unsigned word = 0; word < WORDS; word++) {
        const struct sock_filter choice[] = {
            BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (word + 1) * WORD_BITS, 2, 0),
            BPF_STMT(BPF_LD | BPF_IMM, bitmap[word]),
            BPF_STMT(BPF_JMP | BPF_JA, (WORDS - 1 - word) * 3)};
        APPEND(program, true, choice);
    }
    const struct sock_filter end[] = {BPF_STMT(BPF_ALU | BPF_RSH | BPF_X, 0), IF(BPF_JSET, 1, 1),
                                      RETURN(SECCOMP_RET_ALLOW), RETURN(otherwise)};
    APPEND(program, true, end);
}

int mb_allow_list_install(unsigned groups)
{
    struct sock_filter code[BPF_MAXINSNS];
    struct sock_fprog program = {0, code};
    APPEND(&program, true, every_process_tests);
    APPEND(&program, !(groups & MB_CALLS_WRITE), reading_only_tests);
    APPEND(&program, groups & MB_CALLS_WRITE, writing_tests);
    APPEND(&program, groups & MB_CALLS_MONITOR, monitoring_tests);
    APPEND(&program, groups & MB_CALLS_PTY, pty_tests);
    append_bitmap(&program, groups);
    MB_TRY(mb_checked(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L)));
    /* Before Linux 5.16 a filter also turns on slow mitigations of Spectre, unless told not to. */
    return mb_checked(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program));
}
