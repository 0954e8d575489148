/* The one table of system calls. It generates the seccomp filter and mapbox-syscalls(7), and tells
 * the monitor what a trapped call means. A call that has no row gets ENOSYS. */
#ifndef MB_CORE_SYSCALLS_SYSCALLS_H
#define MB_CORE_SYSCALLS_SYSCALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The families of calls that a plan can trap, which means send to the monitor. */
enum mb_family {
    MB_TRAP_ALWAYS = 1 << 0,
    MB_TRAP_READ = 1 << 1,      /* opening without writing */
    MB_TRAP_STAT = 1 << 2,      /* stat, access, readlink, chdir and their like */
    MB_TRAP_LIST = 1 << 3,      /* reading a directory's entries */
    MB_TRAP_WRITE = 1 << 4,     /* opening, for writing, a name that may exist already */
    MB_TRAP_CHANGE = 1 << 5,    /* making and removing names */
    MB_TRAP_MOVE = 1 << 6,      /* renaming and linking */
    MB_TRAP_SIGNAL = 1 << 7,    /* sending signals, now or when a descriptor is ready */
    MB_TRAP_SEND = 1 << 8,      /* sending a message that may name its destination */
    MB_TRAP_FD_SOCKET = 1 << 9, /* closing descriptors wholesale, the monitor's among them */
    MB_TRAP_ACCEPT = 1 << 10,   /* taking a connection from a listener */
    MB_TRAP_XATTR_WATCH =
        1 << 11, /* reading attributes and watching, which Landlock does not judge */
    MB_TRAP_LIBC_READ = 1 << 12, /* those of MB_TRAP_READ with the flags that getpwnam(3) uses */
    MB_TRAP_PTMX = 1 << 13,      /* opening with O_RDWR and no O_TRUNC, as /dev/ptmx is opened */
    MB_TRAP_RECEIVE = 1 << 14,   /* receiving a message with the name of its sender */
    MB_TRAP_FILES = MB_TRAP_READ | MB_TRAP_STAT | MB_TRAP_XATTR_WATCH | MB_TRAP_LIST |
                    MB_TRAP_WRITE | MB_TRAP_CHANGE | MB_TRAP_MOVE,
};

/* The handler that the monitor runs for a trapped call. */
enum mb_op {
    MB_OP_ANSWER, /* nothing: the call ends with the row's errno */
    MB_OP_OPEN,
    MB_OP_STAT,
    MB_OP_STATX,
    MB_OP_STATFS,
    MB_OP_ACCESS,
    MB_OP_READLINK,
    MB_OP_GETXATTR,
    MB_OP_LISTXATTR,
    MB_OP_WATCH,
    MB_OP_CHDIR,
    MB_OP_GETCWD,
    MB_OP_LIST,
    MB_OP_MKDIR,
    MB_OP_MKNOD,
    MB_OP_SYMLINK,
    MB_OP_REMOVE,
    MB_OP_RENAME,
    MB_OP_LINK,
    MB_OP_TRUNCATE,
    MB_OP_ALLOCATE,
    MB_OP_CHMOD,
    MB_OP_CHOWN,
    MB_OP_UTIME,
    MB_OP_UTIMES,
    MB_OP_UTIMENS,
    MB_OP_SETXATTR,
    MB_OP_REMOVEXATTR,
    MB_OP_SETFLAGS,
    MB_OP_EXEC,
    MB_OP_KILL,
    MB_OP_OWN_TASK,
    MB_OP_AFFINITY,
    MB_OP_SET_IDS,
    MB_OP_SET_OWNER,
    MB_OP_SET_ASYNC,
    MB_OP_OWN_FILTER,
    MB_OP_PTRACE,
    MB_OP_PROCESS_VM,
    MB_OP_SET_PTRACER,
    MB_OP_UNTRACED_CLONE,
    MB_OP_CONTEXT,
    MB_OP_CLOSE_RANGE,
    MB_OP_PTY_IOCTL,
    MB_OP_SYSV_GET,
    MB_OP_SYSV_USE,
    MB_OP_SYSV_CONTROL,
    MB_OP_MQ_OPEN,
    MB_OP_MQ_UNLINK,
    MB_OP_SOCKET,
    MB_OP_CONNECT,
    MB_OP_BIND,
    MB_OP_LISTEN,
    MB_OP_ACCEPT,
    MB_OP_SOCKET_NAME,
    MB_OP_INTERFACE,
    MB_OP_SET_OPTION,
    MB_OP_GET_OPTION,
    MB_OP_SENDTO,
    MB_OP_SENDMSG,
    MB_OP_RECEIVE,
    MB_OP_COUNT
};

/* What an argument means. Handlers ask for arguments by these names, so that one handler serves
 * calls that order theirs differently, such as stat(2) and newfstatat(2). */
enum __attribute__((packed)) mb_arg {
    ARG_UNUSED,
    ARG_DIRFD,
    ARG_PATH,
    ARG_NEW_DIRFD, /* with ARG_NEW_PATH, the second name in rename(2) and link(2) */
    ARG_NEW_PATH,
    ARG_FD, /* the file or socket, in a call that takes no path */
    ARG_FLAGS,
    ARG_MODE,
    ARG_FIRST_FD,
    ARG_LAST_FD,
    ARG_COMMAND,
    ARG_VALUE, /* what goes with ARG_COMMAND or ARG_OPTION */
    ARG_BUFFER,
    ARG_MASK,
    ARG_SIZE,
    ARG_NAME, /* of an extended attribute or a message queue */
    ARG_XATTR_FLAGS,
    ARG_INOTIFY_FD,
    ARG_TARGET, /* a symbolic link's text */
    ARG_UID,
    ARG_GID,
    ARG_TIMES,
    ARG_FILTER, /* a struct sock_fprog */
    ARG_ARGV,
    ARG_ENVP,
    ARG_PID,
    ARG_SIGNAL,
    ARG_IPC_KEY,
    ARG_IPC_ID,
    ARG_FAMILY,
    ARG_TYPE,
    ARG_PROTOCOL,
    ARG_FD_PAIR,
    ARG_ADDRESS,
    ARG_ADDRESS_SIZE, /* a pointer to it, where the call returns an address */
    ARG_BACKLOG,
    ARG_MESSAGE,
    ARG_COUNT,
    ARG_LEVEL,
    ARG_OPTION,
};

enum mb_compare { MB_NO_TEST, MB_MASKED_EQUAL, MB_NOT_NULL, MB_NOT_FD_SOCKET };

struct mb_test {
    enum mb_compare compare;
    unsigned arg;
    uint64_t mask, value;
};

enum mb_route {
    MB_REFUSE,    /* the filter answers with `error` */
    MB_PASS,      /* the kernel does it */
    MB_TRAP,      /* trapped if the plan traps one of its `families`; else it passes */
    MB_OTHERWISE, /* trapped whenever no earlier row of the call applies */
};

enum { MB_TESTS_MAX = 3, MB_ARGS = 6, MB_SYSCALL_NR_LIMIT = 1024 };

/* The rows of one call stand together and, but for MB_OTHERWISE, never apply at once. */
struct mb_syscall_row {
    int nr;        /* negative if this architecture lacks the call */
    char name[32]; /* a pointer would have the loader write to each page of the table */
    enum mb_route route;
    unsigned families;
    enum mb_op op;
    enum mb_arg arg_names[MB_ARGS];
    int flags; /* implied by the call's name */
    int error;
    struct mb_test tests[MB_TESTS_MAX];
};

extern const struct mb_syscall_row mb_syscall_table[];
extern const size_t mb_syscall_count;

/* The row that applies to a call, or NULL. `fd_socket` is the monitor's descriptor in the program.
 */
const struct mb_syscall_row *mb_syscall_find(long nr, const uint64_t args[MB_ARGS], int fd_socket);

/* Is a call of this row trapped, under a plan that traps the families `traps`? */
bool mb_syscall_is_trapped(const struct mb_syscall_row *row, unsigned traps);

#endif
