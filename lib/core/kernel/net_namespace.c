#include "core/kernel/net_namespace.h"

#include "base/error.h"
#include "base/fd.h"

#include <net/if.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#ifndef SO_NETNS_COOKIE
#define SO_NETNS_COOKIE 71 /* from Linux 5.14 */
#endif

/* The kernel gives no namespace the cookie 0. */
static uint64_t own_cookie;

static int read_cookie(int socket, uint64_t *cookie)
{
    socklen_t size = sizeof *cookie;
    return mb_checked(getsockopt(socket, SOL_SOCKET, SO_NETNS_COOKIE, cookie, &size));
}

int mb_net_namespace_enter(void)
{
    MB_TRY(mb_checked(unshare(CLONE_NEWNET)));
    MB_OWNED_FD fd = mb_checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    MB_TRY(fd);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    MB_TRY(mb_checked(ioctl(fd, SIOCSIFFLAGS, &loopback)));
    return read_cookie(fd, &own_cookie);
}

bool mb_net_namespace_entered(void)
{
    return own_cookie != 0;
}

bool mb_net_namespace_holds(int socket)
{
    uint64_t cookie;
    return own_cookie != 0 && read_cookie(socket, &cookie) == 0 && cookie == own_cookie;
}
