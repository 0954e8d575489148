/* What the socket handlers share. */
#ifndef MB_CORE_MONITOR_NET_INTERNAL_H
#define MB_CORE_MONITOR_NET_INTERNAL_H

#include "core/monitor/ops/operations.h"

#include <sys/socket.h>

/* The monitor's copy of a task's socket. */
struct mb_socket {
    int fd, family, type;
    int udp_family; /* what the program takes a private UDP socket for; else 0 */
};

static inline void mb_socket_drop(struct mb_socket *socket)
{
    mb_fd_drop(&socket->fd);
}
#define MB_SCOPED_SOCKET(name) \
    __attribute__((cleanup(mb_socket_drop))) struct mb_socket name = {.fd = -1}

struct mb_socket_address {
    struct sockaddr_storage raw;
    socklen_t size;
};

/* The index of the loopback interface, in every network namespace. */
enum { MB_LOOPBACK_INDEX = 1 };

static inline bool mb_socket_is_inet(int family)
{
    return family == AF_INET || family == AF_INET6;
}

/* All of these return 0 or -errno. */

static inline int mb_socket_own_address(int socket, struct mb_socket_address *address)
{
    *address = (struct mb_socket_address){.size = sizeof address->raw};
    return mb_checked(getsockname(socket, (struct sockaddr *)&address->raw, &address->size));
}

/* ---- sockets.c ---- */

/* Gets a copy of the task's socket ARG_FD. */
int mb_socket_get(struct mb_syscall_req *req, struct mb_socket *socket);
/* The kernel's name for that socket's protocol, such as "TCP" or "UNIX-STREAM"; empty if it is no
 * socket. It is read from /proc, since mb_socket_get may inject a call, which rules out
 * MB_LET_PASS. */
struct mb_socket_protocol {
    char name[16];
};
struct mb_socket_protocol mb_socket_protocol(const struct mb_syscall_req *req);
/* May a call with these `flags` block on this `fd`? */
bool mb_socket_waits(const struct mb_blocking_call *blocking);
/* One message of a call: where its header is in the task, and the flags to move it with. */
struct mb_message {
    uint64_t header;
    int flags;
};
/* Calls `move` for the call's message. For the rest of a batch of datagrams it adds MSG_DONTWAIT,
 * and stops at the first that is not moved. Returns the call's result. */
long mb_socket_move_messages(struct mb_syscall_req *req,
                             long (*move)(struct mb_syscall_req *req, struct mb_message message));
/* What `move` returns once it has moved `size` bytes, or failed with that -errno. */
long mb_socket_message_result(const struct mb_syscall_req *req, uint64_t header, long size);
int mb_socket_address_read(const struct mb_syscall_req *req, uint64_t pointer, uint64_t size,
                           struct mb_socket_address *address);
/* Returns an address through the call's ARG_ADDRESS and ARG_ADDRESS_SIZE, as accept(2) does. */
int mb_socket_address_write(const struct mb_syscall_req *req,
                            const struct mb_socket_address *address);
/* May the socket send to this address? The kernel takes 0.0.0.0 and :: to mean this host, so they
 * are first rewritten to that. */
int mb_socket_permit_destination(const struct mb_syscall_req *req, const struct mb_socket *socket,
                                 struct mb_socket_address *address);

/* ---- dns_proxy.c ----
 *
 * A box that may look names up does so over what it takes for a UDP socket. That is one end of a
 * socket pair, and a thread of the monitor answers at the other. */

/* A new such socket, or -errno. */
int mb_dns_proxy_open(const struct mb_syscall_req *req, bool non_blocking);
/* Puts one in the place of the task's UDP socket ARG_FD, of which `socket` is the copy. */
int mb_dns_proxy_replace(struct mb_syscall_req *req, const struct mb_socket *socket);
bool mb_dns_proxy_has_socket(const struct mb_socket *socket,
                             const struct mb_socket_address *address);
bool mb_dns_proxy_has_address(const struct mb_syscall_req *req,
                              const struct mb_socket_address *address);
/* What such a socket gets for naming any other address. */
int mb_dns_proxy_refuse(const struct mb_syscall_req *req, const struct mb_socket_address *address);

/* ---- interfaces.c ---- */

/* What stands in for a NETLINK_ROUTE socket, or -errno. */
int mb_interfaces_open(const struct mb_syscall_req *req, bool non_blocking);
int mb_interfaces_bind(int socket, const struct mb_socket_address *address);
/* The netlink address of the socket with this inode. False if it is no such stand-in. */
bool mb_interfaces_address(ino_t inode, struct mb_socket_address *address);

/* ---- unix.c ---- */

/* Opens the socket file that `address` names, if the box may connect to it. */
int mb_unix_find(const struct mb_syscall_req *req, const struct mb_socket_address *address);
int mb_unix_bind(struct mb_syscall_req *req, int socket, const struct mb_socket_address *address);

/* ---- peers.c ---- */

/* If the monitor bound a socket to `address`, replaces that with the name that the program gave. */
void mb_peer_restore_name(const struct mb_monitor *monitor, struct mb_socket_address *address);
/* Before listen(2) on a unix socket, and before connect(2) to the socket file `file`. */
void mb_peer_note(const struct mb_syscall_req *req, int socket);
void mb_peer_note_client(const struct mb_syscall_req *req, const struct mb_socket *socket,
                         int file);

/* ---- private_udp.c ---- */

/* A new such socket, or -errno. */
int mb_private_udp_open(int family, int type);
/* For a unix datagram socket: the `udp_family` of struct mb_socket. */
int mb_private_udp_family(int socket);
/* Keeps IPV6_V6ONLY and the options that ask for control messages, and ignores the rest. */
int mb_private_udp_set_option(const struct mb_socket *socket, int level, int name, bool on);
/* Appends those control messages for a datagram from `from`. `msg_control` holds `room` bytes. */
void mb_private_udp_add_control(const struct mb_monitor *monitor, const struct mb_socket *socket,
                                const struct mb_socket_address *from, struct msghdr *message,
                                size_t room);
int mb_private_udp_bind(const struct mb_syscall_req *req, const struct mb_socket *socket,
                        const struct mb_socket_address *address);
/* Opens the socket file that `address` leads to, and gives `socket` a port if it has none.
 * -ECONNREFUSED means that nobody has that port. */
int mb_private_udp_find(const struct mb_syscall_req *req, const struct mb_socket *socket,
                        struct mb_socket_address *address);
/* Replaces the kernel's `address` with what UDP would report, as the socket's `own` or a peer's. */
void mb_private_udp_restore_name(const struct mb_monitor *monitor, const struct mb_socket *socket,
                                 bool own, struct mb_socket_address *address);

/* ---- display.c ---- */

/* An O_PATH descriptor of a socket on which the X11 filter accepts one connection from this task,
 * or -errno. The task's box and each box above it must allow the display; likewise the clipboard.
 */
int mb_display_listener(const struct mb_syscall_req *req);

/* ---- linger.c ---- */

/* setsockopt for SO_LINGER. */
long mb_linger_set(struct mb_syscall_req *req);

#endif
