/* Sockets. A box can make those that reach nobody by themselves, and can give none an address. */
#include "monitor/operations.h"

#include <netinet/in.h>
#include <sys/socket.h>

enum { TYPE_MASK = 0xf };

long mb_do_socket(struct mb_stop *stop)
{
    int family = (int)mb_arg(stop, 'a'), type = (int)mb_arg(stop, 'b');
    int protocol = (int)mb_arg(stop, 'c');
    /* A datagram socket can send to any address. This kind keeps its messages apart just as well.
     */
    if (family == AF_UNIX && (type & TYPE_MASK) == SOCK_DGRAM)
        return mb_inject(
            stop, &(struct mb_injected){stop->regs.nr,
                                        {AF_UNIX, (uint64_t)((type & ~TYPE_MASK) | SOCK_SEQPACKET),
                                         (uint64_t)protocol, mb_arg(stop, 'e')}});
    if (family != AF_INET && family != AF_INET6)
        return -EAFNOSUPPORT;
    if ((type & TYPE_MASK) != SOCK_STREAM)
        return -EACCES;
    return protocol == 0 || protocol == IPPROTO_TCP ? MB_LET_PASS : -EPROTONOSUPPORT;
}

long mb_do_connect(struct mb_stop *stop)
{
    sa_family_t family;
    MB_TRY(mb_peek(stop, mb_arg(stop, 'a'), &family, sizeof family));
    return family == AF_UNIX ? -ENOENT : -EACCES;
}

static long refuse(struct mb_stop *stop)
{
    (void)stop;
    return -EACCES;
}
long mb_do_bind(struct mb_stop *stop)
{
    return refuse(stop);
}
long mb_do_listen(struct mb_stop *stop)
{
    return refuse(stop);
}
long mb_do_sendto(struct mb_stop *stop)
{
    return refuse(stop);
}
long mb_do_sendmsg(struct mb_stop *stop)
{
    return refuse(stop);
}
