/* The threads that answer a box's look-ups. */
#include "monitor/sockets.h"

#include "net/dns.h"

#include <fcntl.h>
#include <stdlib.h>

enum { RESOLVERS_MAX = 256, STACK_BYTES = 1024 * 1024 };

struct mb_resolver {
    struct mb_resolver *next;
    struct mb_cell *cell; /* held until the main thread sees `done` */
    int socket;
    atomic_bool done;
};

static void *answer_queries(void *context)
{
    struct mb_resolver *resolver = context;
    uint8_t message[MB_DNS_BYTES];
    for (ssize_t size; (size = recv(resolver->socket, message, sizeof message, 0)) > 0;) {
        size_t answer = mb_dns_answer(&resolver->cell->grant->network, message, (size_t)size);
        if (answer > 0)
            (void)send(resolver->socket, message, answer, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    close(resolver->socket);
    resolver->done = true;
    return NULL;
}

/* Returns how many are still at work. */
static size_t reap(struct mb_monitor *monitor)
{
    size_t working = 0;
    for (struct mb_resolver **link = &monitor->resolvers, *resolver; (resolver = *link) != NULL;) {
        if (!resolver->done) {
            working++;
            link = &resolver->next;
            continue;
        }
        *link = resolver->next;
        mb_cell_release(resolver->cell);
        free(resolver);
    }
    return working;
}

int mb_resolver_open(const struct mb_stop *stop, bool non_blocking)
{
    int ends[2];
    if (stop->task->cell->grant->network.book == NULL)
        return -EACCES;
    if (reap(stop->monitor) == RESOLVERS_MAX)
        return -ENFILE;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD far = ends[1];
    if (non_blocking)
        (void)fcntl(far, F_SETFL, O_NONBLOCK);
    struct mb_resolver *resolver = mb_heap(1, sizeof *resolver);
    resolver->socket = ends[0];
    resolver->cell = mb_cell_hold(stop->task->cell);
    resolver->next = stop->monitor->resolvers;
    stop->monitor->resolvers = resolver;

    pthread_t thread;
    if (mb_thread_start(&thread, STACK_BYTES, answer_queries, resolver) < 0) {
        close(resolver->socket);
        resolver->done = true;
        return -ENOMEM;
    }
    pthread_detach(thread);
    return mb_fd_give(&far);
}

bool mb_is_resolver_socket(const struct mb_socket *socket, const struct mb_socket_address *address)
{
    return socket->family == AF_UNIX && socket->type == SOCK_SEQPACKET &&
           mb_is_internet(address->raw.ss_family);
}

bool mb_is_resolver_address(const struct mb_stop *stop, const struct mb_socket_address *address)
{
    struct mb_endpoint endpoint;
    return mb_endpoint_read(&address->raw, address->size, &endpoint) &&
           mb_is_dns_endpoint(&endpoint) &&
           mb_net_needs(stop->task->cell->grant->network.rules).names;
}
