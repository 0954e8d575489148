/* The seccomp filter. It is generated from the table of system calls when mapbox is built, with
 * every family of calls trapped. At each start, the traps that the plan does not need are patched
 * into SECCOMP_RET_ALLOW. */
#ifndef MB_CORE_KERNEL_SECCOMP_H
#define MB_CORE_KERNEL_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>

/* A placeholder in the generated code for the number of the socket on which the monitor passes
 * descriptors to the program. No real descriptor can have it. */
enum { MB_NO_FD_SOCKET = 0x7fffc4a7 };

struct mb_seccomp_filter {
    unsigned short length;
    struct sock_filter code[BPF_MAXINSNS];
};

/* The filter that stops the families `traps`, and hides the descriptor `fd_socket`. */
void mb_seccomp_make(struct mb_seccomp_filter *filter, unsigned traps, int fd_socket);

/* Filters the calling thread and its future children. Returns 0 or -errno. */
int mb_seccomp_install(struct mb_seccomp_filter *filter);

/* Can process_vm_readv(2) and process_vm_writev(2) be called? An outer filter may refuse them, and
 * a kernel may lack them. Returns 0 or -errno. */
int mb_seccomp_check_memory_calls(void);

/* Might an inherited filter, such as a container's, have a listener? True unless that is ruled out.
 * The first answer is kept, so it also holds in a child that has since got mapbox's filter. */
bool mb_seccomp_may_have_outer_listener(void);

/* Can trapped calls be sent to a listener here? It takes Linux 5.19, before which a signal could
 * restart a call that the monitor had already carried out. */
bool mb_seccomp_can_notify(void);

/* As mb_seccomp_install, but trapped calls go to a listener, which is sent on `socket`. -EBUSY
 * means that an outer filter has a listener already. */
int mb_seccomp_install_notifying(struct mb_seccomp_filter *filter, bool traps_sendmsg, int socket);

#endif
