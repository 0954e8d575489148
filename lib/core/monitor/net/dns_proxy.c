/* The threads that answer a box's look-ups. */
#include "core/monitor/net/sockets.h"

#include "core/monitor/audit.h"
#include "core/net/dns.h"

#include <fcntl.h>
#include <stdlib.h>

enum { RESOLVERS_MAX = 256, STACK_BYTES = 1024 * 1024 };

struct mb_resolver {
    struct mb_resolver *next;
    struct mb_cell *cell; /* held until the main thread sees `done` */
    struct mb_doer doer;
    int socket;
    atomic_bool done;
};

static void *answer_queries(void *context)
{
    struct mb_resolver *resolver = context;
    uint8_t message[MB_DNS_BYTES];
    for (ssize_t size; (size = recv(resolver->socket, message, sizeof message, 0)) > 0;) {
        const struct mb_network *network = &resolver->cell->grant->network;
        struct mb_deed deed = {MB_ACT_LOOK_UP};
        mb_dns_question(message, (size_t)size, deed.target);
        deed.allowed = mb_net_resolves(network, deed.target);
        if (deed.target[0] != '\0')
            mb_witness(resolver->doer, &deed);
        size_t answer = mb_dns_answer(network, message, (size_t)size);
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
    if (reap(stop->monitor) == RESOLVERS_MAX)
        return -ENFILE;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD far = ends[1];
    if (non_blocking)
        (void)fcntl(far, F_SETFL, O_NONBLOCK);
    struct mb_resolver *resolver = mb_heap(1, sizeof *resolver);
    resolver->socket = ends[0];
    resolver->doer = mb_doer_of(stop);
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
    if (!mb_endpoint_read(&address->raw, address->size, &endpoint))
        return false;
    /* A box with no names has no resolv.conf of its own, and its resolver refuses every one. */
    struct mb_net_needs needs = mb_net_needs(stop->task->cell->grant->network.rules);
    return mb_is_dns_endpoint(&endpoint) ||
           (endpoint.port == MB_DNS_PORT && !needs.names && !needs.datagrams);
}

int mb_refuse_datagram(const struct mb_stop *stop, const struct mb_socket_address *address)
{
    struct mb_endpoint peer;
    /* The C library connects to port 0, sending nothing, to sort the addresses of a name. */
    if (!mb_endpoint_read(&address->raw, address->size, &peer) || peer.port == 0 ||
        mb_net_allows(&stop->task->cell->grant->network, MB_CONNECT, MB_TCP, peer))
        return -EACCES;
    return mb_witness_peer(stop, MB_ACT_CONNECT, MB_UDP, peer, -EACCES);
}
