/* What glibc 2.31 and the headers of Linux 5.4 have, that mapbox uses, and that check-old-libc's
 * sysroot lacks. It is only compiled against, never run. */
#include <linux/ioctl.h>
#include <linux/types.h>

#define SYS_pidfd_open 434
#define SYS_clone3 435
#define __NR_pidfd_open 434
#define __NR_clone3 435

#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#define SECCOMP_RET_USER_NOTIF 0x7fc00000U
#define SECCOMP_IOW(nr, type) _IOW('!', nr, type)
#define SECCOMP_IOCTL_NOTIF_RECV _IOWR('!', 0, struct seccomp_notif)
#define SECCOMP_IOCTL_NOTIF_SEND _IOWR('!', 1, struct seccomp_notif_resp)
#define SECCOMP_IOCTL_NOTIF_ID_VALID _IOR('!', 2, __u64)
#include <linux/seccomp.h>
struct seccomp_notif {
    __u64 id;
    __u32 pid, flags;
    struct seccomp_data data;
};
struct seccomp_notif_resp {
    __u64 id;
    __s64 val;
    __s32 error;
    __u32 flags;
};

enum { PTRACE_GET_SYSCALL_INFO = 0x420e };
enum { PTRACE_SYSCALL_INFO_ENTRY = 1, PTRACE_SYSCALL_INFO_EXIT, PTRACE_SYSCALL_INFO_SECCOMP };
struct __ptrace_syscall_info {
    __u8 op;
    __u32 arch;
    __u64 instruction_pointer, stack_pointer;
    struct {
        __u64 nr;
        unsigned long args[6];
    } entry;
};

struct timespec;
int gettid(void);
long getdents64(int fd, void *buffer, unsigned long size);
int pthread_clockjoin_np(unsigned long thread, void **result, int clock,
                         const struct timespec *until);
