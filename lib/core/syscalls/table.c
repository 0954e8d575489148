/* Every system call that a confined program can make, and what becomes of it. */
#include "core/syscalls/syscalls.h"

#include "base/compat.h"
#include "protocol/contexts.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond what libseccomp 2.5.0, or the kernel headers that it defers to, know. */
#undef __SNR_close_range
#define __SNR_close_range SYS_close_range
#undef __SNR_openat2
#define __SNR_openat2 SYS_openat2
#undef __SNR_pidfd_getfd
#define __SNR_pidfd_getfd SYS_pidfd_getfd
#undef __SNR_faccessat2
#define __SNR_faccessat2 SYS_faccessat2
#undef __SNR_landlock_restrict_self
#define __SNR_landlock_restrict_self SYS_landlock_restrict_self
#ifndef PR_SET_VMA
#define PR_SET_VMA 0x53564d41
#endif

/* clang-format off */
#define ROW(call, ...) {.nr = __SNR_##call, .name = #call, __VA_ARGS__}
#define PASS(call) ROW(call, .route = MB_PASS)
#define PASS_IF(call, ...) ROW(call, .route = MB_PASS, .tests = {__VA_ARGS__})
#define REFUSE(call, number) ROW(call, .route = MB_REFUSE, .error = (number))
/* `names` lists the call's arguments in order, in parentheses. */
#define LIST_OF(...) {__VA_ARGS__}
#define TRAP(call, which, operation, names, ...) \
    ROW(call, .route = MB_TRAP, .families = (which), .op = MB_OP_##operation, \
        .arg_names = LIST_OF names, __VA_ARGS__)
#define OTHERWISE(call, operation, names, ...) \
    ROW(call, .route = MB_OTHERWISE, .op = MB_OP_##operation, \
        .arg_names = LIST_OF names, __VA_ARGS__)
#define OTHERWISE_FAIL(call, number) OTHERWISE(call, ANSWER, (ARG_UNUSED), .error = (number))
#define IF(...) .tests = {__VA_ARGS__}

/* The kernel reads only the low half of an int, so a test must too. */
#define BITS(arg, mask, value) {MB_MASKED_EQUAL, arg, (uint32_t)(mask), (uint32_t)(value)}
#define IS(arg, value) BITS(arg, UINT32_MAX, value)
#define IS_NULL(arg) {MB_MASKED_EQUAL, arg, UINT64_MAX, 0}
#define NOT_NULL(arg) {MB_NOT_NULL, arg, 0, 0}
#define NOT_FD_SOCKET(arg) {MB_NOT_FD_SOCKET, arg, 0, 0}
#define FD_SOCKET_LOOKS_CLOSED(call, ...) PASS_IF(call, __VA_ARGS__), OTHERWISE_FAIL(call, EBADF)

#define ALWAYS MB_TRAP_ALWAYS
#define STAT MB_TRAP_STAT
#define CHANGE MB_TRAP_CHANGE
#define MOVE MB_TRAP_MOVE
#define SIGNAL MB_TRAP_SIGNAL
#define WRITE (MB_TRAP_WRITE | MB_TRAP_CHANGE)
#define NOFOLLOW .flags = AT_SYMLINK_NOFOLLOW

/* Unusual mixtures of flags, and a mode with a set-id bit, are always trapped. So are O_TRUNC with
 * O_RDONLY and truncate(2), which Landlock before ABI 3 does not check. */
#define TMPFILE_BIT (O_TMPFILE & ~O_DIRECTORY)
#define WRITING (O_ACCMODE | O_CREAT | O_TRUNC | TMPFILE_BIT)
#define PLAIN_MODE(arg) BITS(arg, S_ISUID | S_ISGID, 0)
#define OPEN_TO_WRITE(call, names, at, mask, value) \
    TRAP(call, WRITE | (((value) & (O_RDWR | O_TRUNC)) == O_RDWR ? MB_TRAP_PTMX : 0), OPEN, names, \
         IF(BITS(at, mask, value), PLAIN_MODE((at) + 1)))
#define OPEN_TO_READ(call, names, at, which, mask, value) \
    TRAP(call, MB_TRAP_READ | (which), OPEN, names, IF(BITS(at, WRITING | (mask), value)))
#define OPEN(call, names, at) \
    OPEN_TO_READ(call, names, at, 0, O_CLOEXEC, 0), \
    OPEN_TO_READ(call, names, at, 0, O_CLOEXEC | O_NOCTTY, O_CLOEXEC | O_NOCTTY), \
    OPEN_TO_READ(call, names, at, 0, O_CLOEXEC | O_NOCTTY | O_DIRECTORY, O_CLOEXEC | O_DIRECTORY), \
    OPEN_TO_READ(call, names, at, MB_TRAP_LIBC_READ, O_CLOEXEC | O_NOCTTY | O_DIRECTORY, \
                 O_CLOEXEC), \
    TRAP(call, CHANGE, OPEN, names, \
         IF(BITS(at, O_CREAT | O_EXCL, O_CREAT | O_EXCL), PLAIN_MODE((at) + 1))), \
    OPEN_TO_WRITE(call, names, at, O_CREAT | O_EXCL | O_ACCMODE, O_CREAT | O_WRONLY), \
    OPEN_TO_WRITE(call, names, at, O_CREAT | O_EXCL | O_ACCMODE | O_TRUNC, O_CREAT | O_RDWR), \
    OPEN_TO_WRITE(call, names, at, O_CREAT | O_EXCL | O_ACCMODE | O_TRUNC, \
                  O_CREAT | O_RDWR | O_TRUNC), \
    OPEN_TO_WRITE(call, names, at, O_CREAT | O_EXCL | O_ACCMODE | O_TRUNC, O_CREAT), \
    OPEN_TO_WRITE(call, names, at, O_CREAT | O_ACCMODE, O_WRONLY), \
    OPEN_TO_WRITE(call, names, at, O_CREAT | O_ACCMODE, O_RDWR), \
    OTHERWISE(call, OPEN, names)

/* W_OK on a directory asks whether it takes new names, so it is trapped where making them is.
 * R_OK is trapped where reading is. */
#define ACCESS(call, names, at) \
    TRAP(call, STAT, ACCESS, names, IF(BITS(at, R_OK | W_OK, 0))), \
    TRAP(call, STAT | MB_TRAP_READ, ACCESS, names, IF(BITS(at, R_OK | W_OK, R_OK))), \
    TRAP(call, STAT | CHANGE, ACCESS, names, IF(BITS(at, W_OK, W_OK)))

/* A call that names a process: 0 is the caller, and any other must be in the box. */
#define ON_TASK(call) PASS_IF(call, IS(0, 0)), OTHERWISE(call, OWN_TASK, (ARG_PID))
#define ON_TASK_OF_KIND(call, kind) \
    PASS_IF(call, IS(0, kind), IS(1, 0)), OTHERWISE(call, OWN_TASK, (ARG_UNUSED, ARG_PID), \
              IF(IS(0, kind))), \
    OTHERWISE_FAIL(call, EPERM)
enum { IOPRIO_OF_PROCESS = 1 };

#define FCNTL(command) PASS_IF(fcntl, NOT_FD_SOCKET(0), IS(1, command))
#define IOCTL(request) PASS_IF(ioctl, IS(1, request))
#define PTY_IOCTL(request) \
    OTHERWISE(ioctl, PTY_IOCTL, (ARG_FD, ARG_COMMAND, ARG_VALUE), IF(IS(1, request)))
#define INTERFACE(request) \
    TRAP(ioctl, ALWAYS, INTERFACE, (ARG_FD, ARG_COMMAND, ARG_VALUE), IF(IS(1, request)))
#define SET_IDS(call, ...) TRAP(call, ALWAYS, SET_IDS, (__VA_ARGS__))
#define PRCTL(option) PASS_IF(prctl, IS(0, option))
#define SOCKET(call, family, type) PASS_IF(call, IS(0, family), BITS(1, 0xf, type))

#define LEAVES_THE_BOX \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | \
     CLONE_NEWNET | CLONE_UNTRACED)

const struct mb_syscall_row mb_syscall_table[] = {
    /* Descriptors were judged when they were opened. */
    PASS(read), PASS(write), PASS(readv), PASS(writev), PASS(pread64), PASS(pwrite64), PASS(preadv),
    PASS(pwritev), PASS(preadv2), PASS(pwritev2), PASS(lseek), PASS(sendfile), PASS(splice),
    PASS(tee), PASS(vmsplice), PASS(copy_file_range), PASS(fsync), PASS(fdatasync), PASS(sync),
    PASS(syncfs), PASS(sync_file_range), PASS(ftruncate), PASS(fadvise64),
    PASS(readahead), PASS(flock), PASS(fstatfs), PASS(fchdir), PASS(fgetxattr), PASS(flistxattr),
    PASS(pipe), PASS(pipe2), PASS(eventfd), PASS(eventfd2), PASS(signalfd), PASS(signalfd4),
    PASS(memfd_create), PASS(inotify_init), PASS(inotify_init1), PASS(inotify_rm_watch),
    PASS(timerfd_create), PASS(timerfd_settime), PASS(timerfd_gettime), PASS(select),
    PASS(pselect6), PASS(poll), PASS(ppoll), PASS(epoll_create), PASS(epoll_create1),
    PASS(epoll_ctl), PASS(epoll_wait), PASS(epoll_pwait), PASS(io_setup), PASS(io_destroy),
    PASS(io_submit), PASS(io_cancel), PASS(io_getevents), PASS(io_pgetevents),
    {.nr = SYS_epoll_pwait2, .name = "epoll_pwait2", .route = MB_PASS},
    /* RLIMIT_FSIZE does not count space that is allocated with FALLOC_FL_KEEP_SIZE. */
    PASS_IF(fallocate, BITS(1, ~FALLOC_FL_ZERO_RANGE, 0)),
    PASS_IF(fallocate, IS(1, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)),
    OTHERWISE(fallocate, ALLOCATE, (ARG_UNUSED)),

    /* The monitor passes descriptors over the fd socket, which the program must not close or
     * replace. So calls on that number fail with EBADF, as if it were closed. */
    FD_SOCKET_LOOKS_CLOSED(close, NOT_FD_SOCKET(0)),
    FD_SOCKET_LOOKS_CLOSED(fstat, NOT_FD_SOCKET(0)),
    FD_SOCKET_LOOKS_CLOSED(dup, NOT_FD_SOCKET(0)),
    FD_SOCKET_LOOKS_CLOSED(dup2, NOT_FD_SOCKET(1)),
    FD_SOCKET_LOOKS_CLOSED(dup3, NOT_FD_SOCKET(1)),
    TRAP(close_range, MB_TRAP_FD_SOCKET, CLOSE_RANGE, (ARG_FIRST_FD, ARG_LAST_FD, ARG_FLAGS)),

    FCNTL(F_DUPFD), FCNTL(F_DUPFD_CLOEXEC), FCNTL(F_GETFD), FCNTL(F_SETFD), FCNTL(F_GETFL),
    FCNTL(F_GETLK), FCNTL(F_SETLK), FCNTL(F_SETLKW), FCNTL(F_OFD_GETLK), FCNTL(F_OFD_SETLK),
    FCNTL(F_OFD_SETLKW), FCNTL(F_GETOWN), FCNTL(F_GETOWN_EX), FCNTL(F_GETSIG), FCNTL(F_SETSIG),
    FCNTL(F_GETLEASE), FCNTL(F_GETPIPE_SZ), FCNTL(F_SETPIPE_SZ), FCNTL(F_ADD_SEALS),
    FCNTL(F_GET_SEALS),
    PASS_IF(fcntl, NOT_FD_SOCKET(0), IS(1, F_SETFL), BITS(2, O_ASYNC, 0)),
    TRAP(fcntl, SIGNAL, SET_ASYNC, (ARG_FD, ARG_COMMAND, ARG_VALUE),
         IF(NOT_FD_SOCKET(0), IS(1, F_SETFL), BITS(2, O_ASYNC, O_ASYNC))),
    TRAP(fcntl, SIGNAL, SET_OWNER, (ARG_FD, ARG_COMMAND, ARG_VALUE), IF(NOT_FD_SOCKET(0),
         IS(1, F_SETOWN))),
    TRAP(fcntl, SIGNAL, SET_OWNER, (ARG_FD, ARG_COMMAND, ARG_VALUE), IF(NOT_FD_SOCKET(0),
         IS(1, F_SETOWN_EX))),
    OTHERWISE(fcntl, ANSWER, (ARG_UNUSED), .error = EINVAL, IF(NOT_FD_SOCKET(0))),
    OTHERWISE_FAIL(fcntl, EBADF),

    /* Not TIOCSTI or TIOCLINUX, which type into the terminal. */
    IOCTL(TCGETS), IOCTL(TCSETS), IOCTL(TCSETSW), IOCTL(TCSETSF), IOCTL(TCGETS2), IOCTL(TCSETS2),
    IOCTL(TCSETSW2), IOCTL(TCSETSF2), IOCTL(TCGETA), IOCTL(TCFLSH), IOCTL(TCXONC), IOCTL(TCSBRK),
    IOCTL(TIOCGWINSZ), IOCTL(TIOCSWINSZ), IOCTL(TIOCGPGRP), IOCTL(TIOCSPGRP), IOCTL(TIOCGSID),
    IOCTL(TIOCOUTQ), IOCTL(TIOCNOTTY), IOCTL(FIONREAD), IOCTL(FIONBIO), IOCTL(FIONCLEX),
    IOCTL(FIOQSIZE), IOCTL(FICLONE), IOCTL(FICLONERANGE), IOCTL(FS_IOC_FIEMAP),
    IOCTL(FS_IOC_GETFLAGS), IOCTL(FS_IOC_GETVERSION), IOCTL(FS_IOC_FSGETXATTR), IOCTL(BLKGETSIZE64),
    IOCTL(BLKSSZGET), IOCTL(RNDGETENTCNT), IOCTL(SIOCATMARK),
    INTERFACE(SIOCGIFINDEX), INTERFACE(SIOCGIFNAME), INTERFACE(SIOCGIFCONF),
    INTERFACE(SIOCGIFFLAGS), INTERFACE(SIOCGIFADDR), INTERFACE(SIOCGIFNETMASK),
    INTERFACE(SIOCGIFBRDADDR), INTERFACE(SIOCGIFHWADDR), INTERFACE(SIOCGIFMTU),
    PASS_IF(ioctl, IS(1, FIOCLEX), NOT_FD_SOCKET(0)),
    TRAP(ioctl, SIGNAL, SET_ASYNC, (ARG_FD, ARG_COMMAND, ARG_VALUE), IF(IS(1, FIOASYNC))),
    OTHERWISE(ioctl, SETFLAGS, (ARG_FD, ARG_UNUSED, ARG_VALUE), IF(IS(1, FS_IOC_SETFLAGS))),
    PTY_IOCTL(TIOCGPTN), PTY_IOCTL(TIOCSPTLCK), PTY_IOCTL(TIOCGPTLCK), PTY_IOCTL(TIOCGPTPEER),
    PTY_IOCTL(TIOCPKT), PTY_IOCTL(TIOCGPKT), PTY_IOCTL(TIOCSIG), PTY_IOCTL(TIOCSCTTY),
    OTHERWISE_FAIL(ioctl, ENOTTY),

    /* Opening and looking. The filter cannot see into openat2's structure. */
    OPEN(open, (ARG_PATH, ARG_FLAGS, ARG_MODE), 1),
    OPEN(openat, (ARG_DIRFD, ARG_PATH, ARG_FLAGS, ARG_MODE), 2),
    TRAP(creat, WRITE, OPEN, (ARG_PATH, ARG_MODE),
         .flags = O_WRONLY | O_CREAT | O_TRUNC, IF(PLAIN_MODE(1))),
    OTHERWISE(creat, OPEN, (ARG_PATH, ARG_MODE), .flags = O_WRONLY | O_CREAT | O_TRUNC),
    REFUSE(openat2, ENOSYS),
    TRAP(stat, STAT, STAT, (ARG_PATH, ARG_BUFFER)),
    TRAP(lstat, STAT, STAT, (ARG_PATH, ARG_BUFFER), NOFOLLOW),
    /* C libraries make fstat(3) from these two, so the fd socket must look closed to them too. */
    TRAP(newfstatat, STAT, STAT, (ARG_DIRFD, ARG_PATH, ARG_BUFFER, ARG_FLAGS),
         IF(NOT_FD_SOCKET(0))),
    OTHERWISE_FAIL(newfstatat, EBADF),
    TRAP(statx, STAT, STATX, (ARG_DIRFD, ARG_PATH, ARG_FLAGS, ARG_MASK, ARG_BUFFER),
         IF(NOT_FD_SOCKET(0))),
    OTHERWISE_FAIL(statx, EBADF),
    TRAP(statfs, STAT, STATFS, (ARG_PATH, ARG_BUFFER)),
    ACCESS(access, (ARG_PATH, ARG_MODE), 1),
    ACCESS(faccessat, (ARG_DIRFD, ARG_PATH, ARG_MODE), 2),
    ACCESS(faccessat2, (ARG_DIRFD, ARG_PATH, ARG_MODE, ARG_FLAGS), 2),
    TRAP(readlink, STAT, READLINK, (ARG_PATH, ARG_BUFFER, ARG_SIZE), NOFOLLOW),
    TRAP(readlinkat, STAT, READLINK, (ARG_DIRFD, ARG_PATH, ARG_BUFFER, ARG_SIZE),
         .flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH),
    TRAP(getxattr, MB_TRAP_XATTR_WATCH, GETXATTR, (ARG_PATH, ARG_NAME, ARG_BUFFER, ARG_SIZE)),
    TRAP(lgetxattr, MB_TRAP_XATTR_WATCH, GETXATTR, (ARG_PATH, ARG_NAME, ARG_BUFFER, ARG_SIZE),
         NOFOLLOW),
    TRAP(listxattr, MB_TRAP_XATTR_WATCH, LISTXATTR, (ARG_PATH, ARG_BUFFER, ARG_SIZE)),
    TRAP(llistxattr, MB_TRAP_XATTR_WATCH, LISTXATTR, (ARG_PATH, ARG_BUFFER, ARG_SIZE), NOFOLLOW),
    TRAP(inotify_add_watch, MB_TRAP_XATTR_WATCH, WATCH, (ARG_INOTIFY_FD, ARG_PATH, ARG_MASK)),
    TRAP(chdir, STAT, CHDIR, (ARG_PATH)),
    TRAP(getcwd, STAT, GETCWD, (ARG_BUFFER, ARG_SIZE)),
    TRAP(getdents64, MB_TRAP_LIST, LIST, (ARG_FD, ARG_BUFFER, ARG_SIZE)),
    TRAP(getdents, MB_TRAP_LIST, LIST, (ARG_FD, ARG_BUFFER, ARG_SIZE)),

    /* Making and removing names. */
    TRAP(mkdir, CHANGE, MKDIR, (ARG_PATH, ARG_MODE)),
    TRAP(mkdirat, CHANGE, MKDIR, (ARG_DIRFD, ARG_PATH, ARG_MODE)),
    TRAP(mknod, ALWAYS, MKNOD, (ARG_PATH, ARG_MODE)),
    TRAP(mknodat, ALWAYS, MKNOD, (ARG_DIRFD, ARG_PATH, ARG_MODE)),
    TRAP(symlink, CHANGE, SYMLINK, (ARG_TARGET, ARG_PATH)),
    TRAP(symlinkat, CHANGE, SYMLINK, (ARG_TARGET, ARG_DIRFD, ARG_PATH)),
    TRAP(unlink, CHANGE, REMOVE, (ARG_PATH)),
    TRAP(unlinkat, CHANGE, REMOVE, (ARG_DIRFD, ARG_PATH, ARG_FLAGS)),
    TRAP(rmdir, CHANGE, REMOVE, (ARG_PATH), .flags = AT_REMOVEDIR),
    TRAP(rename, MOVE, RENAME, (ARG_PATH, ARG_NEW_PATH)),
    TRAP(renameat, MOVE, RENAME, (ARG_DIRFD, ARG_PATH, ARG_NEW_DIRFD, ARG_NEW_PATH)),
    TRAP(renameat2, MOVE, RENAME, (ARG_DIRFD, ARG_PATH, ARG_NEW_DIRFD, ARG_NEW_PATH, ARG_FLAGS),
         IF(BITS(4, ~(RENAME_NOREPLACE | RENAME_EXCHANGE), 0))),
    OTHERWISE_FAIL(renameat2, EINVAL),
    TRAP(link, MOVE, LINK, (ARG_PATH, ARG_NEW_PATH)),
    TRAP(linkat, MOVE, LINK, (ARG_DIRFD, ARG_PATH, ARG_NEW_DIRFD, ARG_NEW_PATH, ARG_FLAGS)),
    TRAP(truncate, ALWAYS, TRUNCATE, (ARG_PATH, ARG_SIZE)),

    /* Metadata. Landlock does not check these, and /proc/self/fd leads past the view to any
     * inherited file. So they are always trapped. */
    TRAP(chmod, ALWAYS, CHMOD, (ARG_PATH, ARG_MODE)),
    TRAP(fchmod, ALWAYS, CHMOD, (ARG_FD, ARG_MODE)),
    TRAP(fchmodat, ALWAYS, CHMOD, (ARG_DIRFD, ARG_PATH, ARG_MODE)),
    TRAP(chown, ALWAYS, CHOWN, (ARG_PATH, ARG_UID, ARG_GID)),
    TRAP(lchown, ALWAYS, CHOWN, (ARG_PATH, ARG_UID, ARG_GID), NOFOLLOW),
    TRAP(fchown, ALWAYS, CHOWN, (ARG_FD, ARG_UID, ARG_GID)),
    TRAP(fchownat, ALWAYS, CHOWN, (ARG_DIRFD, ARG_PATH, ARG_UID, ARG_GID, ARG_FLAGS)),
    TRAP(utime, ALWAYS, UTIME, (ARG_PATH, ARG_TIMES)),
    TRAP(utimes, ALWAYS, UTIMES, (ARG_PATH, ARG_TIMES)),
    TRAP(futimesat, ALWAYS, UTIMES, (ARG_DIRFD, ARG_PATH, ARG_TIMES)),
    TRAP(utimensat, ALWAYS, UTIMENS, (ARG_DIRFD, ARG_PATH, ARG_TIMES, ARG_FLAGS)),
    TRAP(setxattr, ALWAYS, SETXATTR, (ARG_PATH, ARG_NAME, ARG_BUFFER, ARG_SIZE, ARG_XATTR_FLAGS)),
    TRAP(lsetxattr, ALWAYS, SETXATTR, (ARG_PATH, ARG_NAME, ARG_BUFFER, ARG_SIZE, ARG_XATTR_FLAGS),
         NOFOLLOW),
    TRAP(fsetxattr, ALWAYS, SETXATTR, (ARG_FD, ARG_NAME, ARG_BUFFER, ARG_SIZE, ARG_XATTR_FLAGS)),
    TRAP(removexattr, ALWAYS, REMOVEXATTR, (ARG_PATH, ARG_NAME)),
    TRAP(lremovexattr, ALWAYS, REMOVEXATTR, (ARG_PATH, ARG_NAME), NOFOLLOW),
    TRAP(fremovexattr, ALWAYS, REMOVEXATTR, (ARG_FD, ARG_NAME)),

    /* The program's own memory, time and identity. With no capability, it cannot change user. */
    PASS(brk), PASS(mmap), PASS(munmap), PASS(mremap), PASS(mprotect), PASS(madvise), PASS(msync),
    PASS(mincore), PASS(mlock), PASS(mlock2), PASS(munlock), PASS(mlockall), PASS(munlockall),
    PASS(pkey_alloc), PASS(pkey_free), PASS(pkey_mprotect), PASS(membarrier), PASS(mbind),
    PASS(get_mempolicy), PASS(set_mempolicy), PASS(futex), PASS(set_robust_list),
    PASS(set_tid_address), PASS(rseq), PASS(arch_prctl), PASS(clock_gettime), PASS(clock_getres),
    PASS(clock_nanosleep), PASS(nanosleep), PASS(gettimeofday), PASS(time), PASS(times),
    PASS(alarm), PASS(getitimer), PASS(setitimer), PASS(timer_create), PASS(timer_settime),
    PASS(timer_gettime), PASS(timer_getoverrun), PASS(timer_delete), PASS(getpid), PASS(getppid),
    PASS(gettid), PASS(getpgrp), PASS(getpgid), PASS(getsid), PASS(setpgid), PASS(setsid),
    PASS(getuid), PASS(geteuid), PASS(getgid), PASS(getegid), PASS(getresuid), PASS(getresgid),
    PASS(getgroups), PASS(setfsuid), PASS(setfsgid), PASS(setgroups), PASS(capget), PASS(capset),
    PASS(umask), PASS(uname), PASS(sysinfo), PASS(getrusage), PASS(getrlimit), PASS(setrlimit),
    PASS(getrandom), PASS(getcpu), PASS(sched_yield), PASS(sched_get_priority_max),
    PASS(sched_get_priority_min), PASS(restart_syscall),
    {.nr = SYS_futex_waitv, .name = "futex_waitv", .route = MB_PASS},
    SET_IDS(setuid, ARG_UID), SET_IDS(setreuid, ARG_UID, ARG_UID),
    SET_IDS(setresuid, ARG_UID, ARG_UID, ARG_UID), SET_IDS(setgid, ARG_GID),
    SET_IDS(setregid, ARG_GID, ARG_GID), SET_IDS(setresgid, ARG_GID, ARG_GID, ARG_GID),
    PASS_IF(personality, BITS(0, ~ADDR_NO_RANDOMIZE, 0)),
    PASS_IF(personality, IS(0, UINT32_MAX)),
    OTHERWISE_FAIL(personality, EPERM),

    PRCTL(PR_SET_NAME), PRCTL(PR_GET_NAME), PRCTL(PR_SET_PDEATHSIG), PRCTL(PR_GET_PDEATHSIG),
    PRCTL(PR_GET_DUMPABLE), PRCTL(PR_SET_KEEPCAPS), PRCTL(PR_GET_KEEPCAPS), PRCTL(PR_CAPBSET_READ),
    PRCTL(PR_CAPBSET_DROP), PRCTL(PR_CAP_AMBIENT), PRCTL(PR_GET_SECUREBITS), PRCTL(PR_GET_SECCOMP),
    PRCTL(PR_SET_NO_NEW_PRIVS), PRCTL(PR_GET_NO_NEW_PRIVS), PRCTL(PR_SET_TIMERSLACK),
    PRCTL(PR_GET_TIMERSLACK), PRCTL(PR_SET_THP_DISABLE), PRCTL(PR_GET_THP_DISABLE),
    PRCTL(PR_SET_CHILD_SUBREAPER), PRCTL(PR_GET_CHILD_SUBREAPER), PRCTL(PR_SET_VMA),
    PRCTL(PR_GET_SPECULATION_CTRL), PRCTL(PR_SET_SPECULATION_CTRL),
    /* The monitor could not read the memory of a process that is not dumpable. So PR_SET_DUMPABLE
     * returns 0 and does nothing. */
    ROW(prctl, .route = MB_REFUSE, .error = 0, IF(IS(0, PR_SET_DUMPABLE))),
    OTHERWISE(prctl, OWN_FILTER, (ARG_UNUSED, ARG_UNUSED, ARG_FILTER), IF(IS(0, PR_SET_SECCOMP),
              IS(1, SECCOMP_MODE_FILTER))),
    OTHERWISE(prctl, CONTEXT, (ARG_UNUSED, ARG_COMMAND, ARG_VALUE), IF(IS(0, MB_PRCTL_CONTEXT))),
    OTHERWISE(prctl, SET_PTRACER, (ARG_UNUSED), IF(IS(0, PR_SET_PTRACER))),
    OTHERWISE_FAIL(prctl, EINVAL),
    /* For mapbox's own ruleset. A program cannot create one: the monitor opens files for it, and
     * would bypass that ruleset. */
    PASS(landlock_restrict_self),
    PASS_IF(seccomp, IS(0, SECCOMP_GET_ACTION_AVAIL)),
    /* No NEW_LISTENER: the program's own listener could continue a call that the monitor never
     * saw. */
    OTHERWISE(seccomp, OWN_FILTER, (ARG_UNUSED, ARG_FLAGS, ARG_FILTER),
              IF(IS(0, SECCOMP_SET_MODE_FILTER), BITS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER, 0))),
    OTHERWISE_FAIL(seccomp, EINVAL),

    /* Processes. The filter cannot see clone3's flags; the C library falls back on ENOSYS. */
    PASS(fork), PASS(vfork), PASS(exit), PASS(exit_group), PASS(wait4), PASS(waitid),
    PASS_IF(clone, BITS(0, LEAVES_THE_BOX, 0)),
    OTHERWISE(clone, UNTRACED_CLONE, (ARG_FLAGS),
              IF(BITS(0, LEAVES_THE_BOX | CLONE_THREAD, CLONE_UNTRACED))),
    OTHERWISE_FAIL(clone, EPERM),
    REFUSE(clone3, ENOSYS),
    PASS_IF(unshare, BITS(0, ~(CLONE_FILES | CLONE_FS | CLONE_SYSVSEM), 0)),
    OTHERWISE_FAIL(unshare, EPERM),
    TRAP(execve, ALWAYS, EXEC, (ARG_PATH, ARG_ARGV, ARG_ENVP)),
    TRAP(execveat, ALWAYS, EXEC, (ARG_DIRFD, ARG_PATH, ARG_ARGV, ARG_ENVP, ARG_FLAGS)),
    ON_TASK(prlimit64), ON_TASK(sched_setscheduler), ON_TASK(sched_getscheduler),
    ON_TASK(sched_setparam), ON_TASK(sched_getparam), ON_TASK(sched_setattr),
    ON_TASK(sched_getattr), ON_TASK(sched_rr_get_interval),
    ON_TASK_OF_KIND(getpriority, PRIO_PROCESS), ON_TASK_OF_KIND(setpriority, PRIO_PROCESS),
    ON_TASK_OF_KIND(ioprio_get, IOPRIO_OF_PROCESS), ON_TASK_OF_KIND(ioprio_set, IOPRIO_OF_PROCESS),
    /* The monitor pins a task to one CPU while it resumes it, which these two must not see. */
    TRAP(sched_getaffinity, ALWAYS, AFFINITY, (ARG_PID, ARG_SIZE, ARG_BUFFER)),
    TRAP(sched_setaffinity, ALWAYS, AFFINITY, (ARG_PID, ARG_SIZE, ARG_BUFFER)),
    TRAP(pidfd_open, ALWAYS, OWN_TASK, (ARG_PID)),

    /* IPC. The calls that pass need a segment that is attached, or a queue that is open. */
    TRAP(shmget, ALWAYS, SYSV_GET, (ARG_IPC_KEY, ARG_SIZE, ARG_FLAGS)),
    TRAP(semget, ALWAYS, SYSV_GET, (ARG_IPC_KEY, ARG_SIZE, ARG_FLAGS)),
    TRAP(msgget, ALWAYS, SYSV_GET, (ARG_IPC_KEY, ARG_FLAGS)),
    TRAP(shmctl, ALWAYS, SYSV_CONTROL, (ARG_IPC_ID, ARG_COMMAND, ARG_BUFFER)),
    TRAP(semctl, ALWAYS, SYSV_CONTROL, (ARG_IPC_ID, ARG_UNUSED, ARG_COMMAND, ARG_BUFFER)),
    TRAP(msgctl, ALWAYS, SYSV_CONTROL, (ARG_IPC_ID, ARG_COMMAND, ARG_BUFFER)),
    TRAP(shmat, ALWAYS, SYSV_USE, (ARG_IPC_ID)), TRAP(semop, ALWAYS, SYSV_USE, (ARG_IPC_ID)),
    TRAP(semtimedop, ALWAYS, SYSV_USE, (ARG_IPC_ID)), TRAP(msgsnd, ALWAYS, SYSV_USE, (ARG_IPC_ID)),
    TRAP(msgrcv, ALWAYS, SYSV_USE, (ARG_IPC_ID)),
    TRAP(mq_open, ALWAYS, MQ_OPEN, (ARG_NAME, ARG_FLAGS, ARG_MODE, ARG_BUFFER)),
    TRAP(mq_unlink, ALWAYS, MQ_UNLINK, (ARG_NAME)),
    PASS(shmdt), PASS(mq_timedsend), PASS(mq_timedreceive), PASS(mq_notify), PASS(mq_getsetattr),

    /* Debuggers. */
    TRAP(ptrace, ALWAYS, PTRACE, (ARG_COMMAND, ARG_PID)),
    TRAP(process_vm_readv, ALWAYS, PROCESS_VM, (ARG_PID)),
    TRAP(process_vm_writev, ALWAYS, PROCESS_VM, (ARG_PID)),

    /* Signals. A flag would widen pidfd_send_signal to a whole process group. */
    PASS(rt_sigaction), PASS(rt_sigprocmask), PASS(rt_sigreturn), PASS(rt_sigpending),
    PASS(rt_sigsuspend), PASS(rt_sigtimedwait), PASS(sigaltstack), PASS(pause),
    TRAP(kill, SIGNAL, KILL, (ARG_PID, ARG_SIGNAL)),
    TRAP(tkill, SIGNAL, OWN_TASK, (ARG_PID)),
    TRAP(tgkill, SIGNAL, OWN_TASK, (ARG_UNUSED, ARG_PID)),
    TRAP(rt_sigqueueinfo, SIGNAL, OWN_TASK, (ARG_PID)),
    TRAP(rt_tgsigqueueinfo, SIGNAL, OWN_TASK, (ARG_UNUSED, ARG_PID)),
    PASS_IF(pidfd_send_signal, IS(3, 0)),
    OTHERWISE_FAIL(pidfd_send_signal, EINVAL),

    /* Sockets. Those that pass here can reach nobody without connect, bind or listen. */
    SOCKET(socket, AF_UNIX, SOCK_STREAM), SOCKET(socket, AF_UNIX, SOCK_SEQPACKET),
    OTHERWISE(socket, SOCKET, (ARG_FAMILY, ARG_TYPE, ARG_PROTOCOL)),
    SOCKET(socketpair, AF_UNIX, SOCK_STREAM), SOCKET(socketpair, AF_UNIX, SOCK_SEQPACKET),
    OTHERWISE(socketpair, SOCKET, (ARG_FAMILY, ARG_TYPE, ARG_PROTOCOL, ARG_FD_PAIR)),
    TRAP(connect, ALWAYS, CONNECT, (ARG_FD, ARG_ADDRESS, ARG_ADDRESS_SIZE)),
    TRAP(bind, ALWAYS, BIND, (ARG_FD, ARG_ADDRESS, ARG_ADDRESS_SIZE)),
    TRAP(listen, ALWAYS, LISTEN, (ARG_FD, ARG_BACKLOG)),
    PASS_IF(sendto, BITS(3, MSG_FASTOPEN, 0), IS_NULL(4)),
    OTHERWISE(sendto, SENDTO,
              (ARG_FD, ARG_BUFFER, ARG_SIZE, ARG_FLAGS, ARG_ADDRESS, ARG_ADDRESS_SIZE),
              IF(BITS(3, MSG_FASTOPEN, 0))),
    OTHERWISE_FAIL(sendto, EOPNOTSUPP),
    TRAP(sendmsg, MB_TRAP_SEND, SENDMSG, (ARG_FD, ARG_MESSAGE, ARG_FLAGS),
         IF(BITS(2, MSG_FASTOPEN, 0))),
    OTHERWISE_FAIL(sendmsg, EOPNOTSUPP),
    TRAP(sendmmsg, MB_TRAP_SEND, SENDMSG, (ARG_FD, ARG_MESSAGE, ARG_COUNT, ARG_FLAGS),
         IF(BITS(3, MSG_FASTOPEN, 0))),
    OTHERWISE_FAIL(sendmmsg, EOPNOTSUPP),
    TRAP(accept, MB_TRAP_ACCEPT, ACCEPT, (ARG_FD, ARG_ADDRESS, ARG_ADDRESS_SIZE)),
    TRAP(accept4, MB_TRAP_ACCEPT, ACCEPT, (ARG_FD, ARG_ADDRESS, ARG_ADDRESS_SIZE, ARG_FLAGS)),
    /* The socket level's first 24 options set buffers, time-outs and the like. But not
     * SO_LINGER, which can hold up the monitor, or SO_REUSEPORT, which a unix socket refuses. */
    PASS_IF(setsockopt, IS(1, IPPROTO_TCP)),
    PASS_IF(setsockopt, IS(1, SOL_SOCKET), BITS(2, ~0x7, 0)),
    PASS_IF(setsockopt, IS(1, SOL_SOCKET), BITS(2, ~0x3, 8)),
    PASS_IF(setsockopt, IS(1, SOL_SOCKET), IS(2, SO_PRIORITY)),
    PASS_IF(setsockopt, IS(1, SOL_SOCKET), IS(2, SO_BSDCOMPAT)),
    PASS_IF(setsockopt, IS(1, SOL_SOCKET), BITS(2, ~0x7, 0x10)),
    OTHERWISE(setsockopt, SET_OPTION, (ARG_FD, ARG_LEVEL, ARG_OPTION, ARG_VALUE, ARG_SIZE)),
    PASS_IF(recvfrom, IS_NULL(4)),
    TRAP(recvfrom, MB_TRAP_RECEIVE, RECEIVE,
         (ARG_FD, ARG_BUFFER, ARG_SIZE, ARG_FLAGS, ARG_ADDRESS, ARG_ADDRESS_SIZE), IF(NOT_NULL(4))),
    TRAP(recvmsg, MB_TRAP_RECEIVE, RECEIVE, (ARG_FD, ARG_MESSAGE, ARG_FLAGS)),
    TRAP(recvmmsg, MB_TRAP_RECEIVE, RECEIVE, (ARG_FD, ARG_MESSAGE, ARG_COUNT, ARG_FLAGS)),
    PASS(shutdown),
    /* These masks pass most options, but neither SO_PEERCRED (0x11) nor SO_PEERPIDFD (0x4d). */
    PASS_IF(getsockopt, BITS(2, 0x1, 0)), PASS_IF(getsockopt, BITS(2, 0x3, 0x3)),
    PASS_IF(getsockopt, BITS(2, 0x53, 0x1)),
    OTHERWISE(getsockopt, GET_OPTION, (ARG_FD, ARG_LEVEL, ARG_OPTION, ARG_VALUE, ARG_SIZE)),
    TRAP(getsockname, ALWAYS, SOCKET_NAME, (ARG_FD, ARG_ADDRESS, ARG_ADDRESS_SIZE)),
    TRAP(getpeername, ALWAYS, SOCKET_NAME, (ARG_FD, ARG_ADDRESS, ARG_ADDRESS_SIZE)),

    /* What a program may ask for in good faith, and expects to be told no. */
    OTHERWISE_FAIL(pidfd_getfd, EPERM), OTHERWISE_FAIL(mount, EPERM),
    OTHERWISE_FAIL(umount2, EPERM), OTHERWISE_FAIL(chroot, EPERM),
    OTHERWISE_FAIL(pivot_root, EPERM), OTHERWISE_FAIL(setns, EPERM),
    OTHERWISE_FAIL(sethostname, EPERM), OTHERWISE_FAIL(settimeofday, EPERM),
    OTHERWISE_FAIL(clock_settime, EPERM),
    /* Operations that are queued on an io_uring never meet the seccomp filter. */
    REFUSE(io_uring_setup, ENOSYS),
};
/* clang-format on */

const size_t mb_syscall_count = sizeof mb_syscall_table / sizeof mb_syscall_table[0];
