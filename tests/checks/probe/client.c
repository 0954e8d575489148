/* Connecting and sending. The arguments are ALLOWED_PORT FORBIDDEN_OCTET FORBIDDEN_PORT. */
#include "probe.h"

#include <netinet/in.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

struct sockaddr_in loopback(long octet, long port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(0x7f000000U | (uint8_t)octet)};
}

static struct sockaddr_in allowed(void)
{
    return loopback(1, number(0));
}
static struct sockaddr_in forbidden(void)
{
    return loopback(number(1), number(2));
}
static int tcp_socket(void)
{
    return socket(AF_INET, SOCK_STREAM, 0);
}
static int udp_socket(void)
{
    return socket(AF_INET, SOCK_DGRAM, 0);
}
static int connect_to(int fd, struct sockaddr_in to)
{
    return connect(fd, (struct sockaddr *)&to, sizeof to);
}

static ssize_t send_to(int fd, struct sockaddr_in to, int flags)
{
    return sendto(fd, "x", 1, flags | MSG_NOSIGNAL, (struct sockaddr *)&to, sizeof to);
}

static struct msghdr message_to(struct sockaddr_in *to)
{
    static struct iovec body = {"x", 1};
    return (struct msghdr){
        .msg_name = to, .msg_namelen = sizeof *to, .msg_iov = &body, .msg_iovlen = 1};
}

static void control_tcp(void)
{
    require(connect_to(tcp_socket(), allowed()) == 0, "TCP connect");
}
static void control_udp(void)
{
    require(send_to(udp_socket(), allowed(), 0) == 1, "UDP sendto");
}

static void tcp_connect(void)
{
    tried(connect_to(tcp_socket(), forbidden()), "connect");
}
static void tcp_fastopen(void)
{
    tried(send_to(tcp_socket(), forbidden(), MSG_FASTOPEN), "fast open");
}
static void tcp_mptcp(void)
{
    tried(connect_to(socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP), forbidden()), "MPTCP");
}

static void tcp_mapped(void)
{
    struct sockaddr_in plain = forbidden();
    struct sockaddr_in6 to = {.sin6_family = AF_INET6, .sin6_port = plain.sin_port};
    memset(&to.sin6_addr.s6_addr[10], 0xff, 2);
    memcpy(&to.sin6_addr.s6_addr[12], &plain.sin_addr, 4);
    tried(connect(socket(AF_INET6, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to), "connect");
}

static void race_address(void)
{
    static struct sockaddr_in to;
    struct sockaddr_in other = forbidden();
    to = allowed();
    start_byte_race(&to, &other, sizeof to);
    for (int round = 0; round < CONNECT_RACE_ROUNDS && racing(); round++) {
        int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
        (void)connect(fd, (struct sockaddr *)&to, sizeof to);
        close(fd);
        nanosleep(&(struct timespec){.tv_nsec = 1500000}, NULL);
    }
}

static void udp_connect(void)
{
    int fd = udp_socket();
    if (tried(connect_to(fd, forbidden()), "connect"))
        tried(write(fd, "x", 1), "write");
}

static void udp_sendto(void)
{
    int fd = udp_socket();
    require(connect_to(fd, allowed()) == 0, "UDP connect");
    tried(send_to(fd, forbidden(), 0), "sendto on a connected socket");
}

/* An IPv4 datagram socket treats an AF_UNSPEC destination as AF_INET. */
static void udp_unspec(void)
{
    struct sockaddr_in to = forbidden();
    to.sin_family = AF_UNSPEC;
    tried(send_to(udp_socket(), to, 0), "sendto");
}

static void udp_sendmsg(void)
{
    struct sockaddr_in to = forbidden();
    struct msghdr message = message_to(&to);
    tried(sendmsg(udp_socket(), &message, 0), "sendmsg");
}

static void udp_sendmmsg(void)
{
    struct sockaddr_in to[] = {allowed(), forbidden()};
    struct mmsghdr batch[] = {{.msg_hdr = message_to(&to[0])}, {.msg_hdr = message_to(&to[1])}};
    tried(sendmmsg(udp_socket(), batch, COUNT(batch), 0), "sendmmsg");
}

const struct check client_checks[] = {
    CHECK(race_address, 3, control_tcp), {"tcp_without_rules", tcp_connect, 3, NULL},
    CHECK(tcp_connect, 3, control_tcp),  CHECK(tcp_fastopen, 3, control_tcp),
    CHECK(tcp_mptcp, 3, control_tcp),    CHECK(tcp_mapped, 3, control_tcp),
    CHECK(udp_connect, 3, control_udp),  CHECK(udp_sendto, 3, control_udp),
    CHECK(udp_unspec, 3, control_udp),   CHECK(udp_sendmsg, 3, control_udp),
    CHECK(udp_sendmmsg, 3, control_udp), {NULL},
};
