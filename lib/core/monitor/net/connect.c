/* connect. The monitor does it, on its own copies of the socket and the address. */
#include "core/monitor/net/sockets.h"

#include <fcntl.h>
#include <sys/syscall.h>

struct connection {
    struct mb_job job;
    struct mb_socket_address address;
};

static long connect_in_thread(struct mb_job *job)
{
    const struct mb_socket_address *address = &((struct connection *)job)->address;
    return mb_checked(connect(job->fd, (const struct sockaddr *)&address->raw, address->size));
}

/* A box with real UDP sockets gets a resolver's in place of one that it points at the resolver. */
static long become_resolver(struct mb_stop *stop, const struct mb_socket *socket)
{
    uint64_t number = mb_arg(stop, 'h');
    MB_OWNED_FD fd = mb_resolver_open(stop, fcntl(socket->fd, F_GETFL) & O_NONBLOCK);
    MB_TRY(fd);
    long flags = mb_inject(stop, MB_CALL(fcntl, number, F_GETFD));
    int spare = mb_hand_over(stop, fd, true);
    MB_TRY(spare);
    long result = mb_inject(
        stop, MB_CALL(dup3, (uint64_t)spare, number, flags == FD_CLOEXEC ? O_CLOEXEC : 0));
    (void)mb_inject(stop, MB_CALL(close, (uint64_t)spare));
    return result < 0 ? result : 0;
}

long mb_do_connect(struct mb_stop *stop)
{
    struct mb_socket_address address;
    MB_TRY(mb_socket_address_read(stop, mb_arg(stop, 'a'), mb_arg(stop, 'b'), &address));
    MB_OWNED_FD file = -1;
    if (address.raw.ss_family == AF_UNIX) {
        MB_TRY(file = mb_unix_find(stop, &address));
        MB_TRY(mb_unix_address(file, NULL, &address));
    }
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_take(stop, &socket));
    bool to_resolver = mb_is_resolver_address(stop, &address);
    if (mb_is_resolver_socket(&socket, &address))
        return to_resolver ? 0 : mb_refuse_datagram(stop, &address);
    if (to_resolver && socket.type == SOCK_DGRAM)
        return become_resolver(stop, &socket);
    if (file >= 0 && socket.family != AF_UNIX)
        return -EAFNOSUPPORT;
    /* AF_UNSPEC only undoes a connection. */
    if (file < 0 && address.raw.ss_family != AF_UNSPEC)
        MB_TRY(mb_permit_destination(stop, &socket, &address));

    /* Even if it does not block now: the program can change that at any moment. */
    struct connection *connection = mb_heap(1, sizeof *connection);
    connection->address = address;
    connection->job.work = connect_in_thread;
    connection->job.fd = mb_fd_give(&socket.fd);
    connection->job.other_fd = mb_fd_give(&file);
    return mb_defer(stop, &connection->job);
}
