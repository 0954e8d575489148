/* setsockopt(2), for the options that the seccomp filter does not pass by itself. */
#include "core/monitor/net/internal.h"

#include "base/compat.h"
#include "base/text.h"

#include <netinet/udp.h>

/* Left out are the options that replace a socket's BPF filter, route its packets through another
 * host, or join a multicast group. TCP's options and the oldest of SOL_SOCKET are never trapped. */
static bool is_allowed_option(int level, int name)
{
    /* clang-format off */
    static const struct { int level, name; } options[] = {
#define S(name) {SOL_SOCKET, SO_##name}
#define V4(name) {SOL_IP, IP_##name}
#define V6(name) {SOL_IPV6, IPV6_##name}
        S(BINDTODEVICE), S(TIMESTAMP), S(TIMESTAMPNS), S(TIMESTAMPING), S(SNDBUFFORCE),
        S(RCVBUFFORCE), S(PASSSEC), S(MARK), S(RXQ_OVFL), S(PEEK_OFF), S(BUSY_POLL),
        S(MAX_PACING_RATE), S(INCOMING_CPU), S(ZEROCOPY), S(REUSEPORT),
        V4(TOS), V4(TTL), V4(MINTTL), V4(PKTINFO), V4(MTU_DISCOVER), V4(RECVERR), V4(RECVTTL),
        V4(RECVTOS), V4(RECVORIGDSTADDR), V4(FREEBIND), V4(BIND_ADDRESS_NO_PORT),
        V4(MULTICAST_IF), V4(MULTICAST_TTL), V4(MULTICAST_LOOP), V4(MULTICAST_ALL),
        V6(V6ONLY), V6(TCLASS), V6(UNICAST_HOPS), V6(RECVPKTINFO), V6(MTU_DISCOVER), V6(MTU),
        V6(RECVERR), V6(RECVHOPLIMIT), V6(RECVTCLASS), V6(RECVORIGDSTADDR), V6(DONTFRAG),
        V6(FREEBIND), V6(MULTICAST_IF), V6(MULTICAST_HOPS), V6(MULTICAST_LOOP), V6(MULTICAST_ALL),
        {SOL_UDP, UDP_CORK}, {SOL_UDP, UDP_SEGMENT}, {SOL_UDP, UDP_GRO},
    };
    /* clang-format on */
    for (size_t i = 0; i < MB_COUNT(options); i++)
        if (options[i].level == level && options[i].name == name)
            return true;
    return false;
}

long mb_op_set_option(struct mb_syscall_req *req)
{
    int level = (int)mb_syscall_arg(req, ARG_LEVEL), name = (int)mb_syscall_arg(req, ARG_OPTION),
        value = 0;
    if (level == SOL_SOCKET && name == SO_LINGER)
        return mb_linger_set(req);
    if (!is_allowed_option(level, name))
        return -ENOPROTOOPT;
    if ((level == SOL_SOCKET && name != SO_REUSEPORT) ||
        !mb_equal(mb_socket_protocol(req).name, "UNIX"))
        return MB_LET_PASS;
    /* The socket may stand in for a UDP one. Programs give up on the kernel's EOPNOTSUPP, so it
     * ignores the options that it safely can. */
    if (level == SOL_UDP || (level == SOL_IP && name == IP_RECVORIGDSTADDR) ||
        (level == SOL_IPV6 && name == IPV6_RECVORIGDSTADDR))
        return -ENOPROTOOPT;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    size_t size = (socklen_t)mb_syscall_arg(req, ARG_SIZE) < sizeof value ? 1 : sizeof value;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &value, size));
    return socket.udp_family != 0 ? mb_private_udp_set_option(&socket, level, name, value != 0) : 0;
}
