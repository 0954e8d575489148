/* The threads that answer a box's DNS queries, for the names that its rules allow. */
#include "core/monitor/net/internal.h"

#include "core/monitor/audit.h"
#include "core/monitor/trace/notify.h"
#include "core/net/dns.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { PROXIES_MAX = 256, STACK_BYTES = 1024 * 1024 };

struct mb_dns_proxy {
    struct mb_dns_proxy *next;
    struct mb_domain *domain; /* held until the main thread sees `done` */
    struct mb_audit_actor actor;
    int socket;
    atomic_bool done;
};

static void *answer_queries(void *context)
{
    struct mb_dns_proxy *proxy = context;
    uint8_t message[MB_DNS_BYTES];
    for (ssize_t size; (size = recv(proxy->socket, message, sizeof message, 0)) > 0;) {
        const struct mb_network *network = &proxy->domain->grant->network;
        struct mb_audit_event event = {MB_ACT_LOOK_UP};
        mb_dns_question(message, (size_t)size, event.target);
        event.allowed = mb_net_resolves(network, event.target);
        if (event.target[0] != '\0')
            mb_audit_emit(proxy->actor, &event);
        size_t answer = mb_dns_answer(network, message, (size_t)size);
        if (answer > 0)
            (void)send(proxy->socket, message, answer, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    close(proxy->socket);
    proxy->done = true;
    return NULL;
}

/* Returns how many are still at work. */
static size_t reap(struct mb_monitor *monitor)
{
    size_t working = 0;
    for (struct mb_dns_proxy **link = &monitor->dns_proxies, *proxy; (proxy = *link) != NULL;) {
        if (!proxy->done) {
            working++;
            link = &proxy->next;
            continue;
        }
        *link = proxy->next;
        mb_domain_release(proxy->domain);
        free(proxy);
    }
    return working;
}

int mb_dns_proxy_open(const struct mb_syscall_req *req, bool non_blocking)
{
    int ends[2];
    if (reap(req->monitor) == PROXIES_MAX)
        return -ENFILE;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD far = ends[1];
    if (non_blocking)
        (void)fcntl(far, F_SETFL, O_NONBLOCK);
    struct mb_dns_proxy *proxy = mb_heap_alloc(1, sizeof *proxy);
    proxy->socket = ends[0];
    proxy->actor = mb_audit_actor_of(req);
    proxy->domain = mb_domain_hold(req->task->domain);
    proxy->next = req->monitor->dns_proxies;
    req->monitor->dns_proxies = proxy;

    pthread_t thread;
    if (mb_blocking_thread_start(&thread, STACK_BYTES, answer_queries, proxy) < 0) {
        close(proxy->socket);
        proxy->done = true;
        return -ENOMEM;
    }
    pthread_detach(thread);
    return mb_fd_give(&far);
}

int mb_dns_proxy_replace(struct mb_syscall_req *req, const struct mb_socket *socket)
{
    uint64_t number = mb_syscall_arg(req, ARG_FD);
    MB_OWNED_FD fd = mb_dns_proxy_open(req, fcntl(socket->fd, F_GETFL) & O_NONBLOCK);
    MB_TRY(fd);
    if (req->task->untraced)
        return mb_notify_replace_fd(req, fd, (int)number);
    long flags = mb_inject(req, MB_CALL(fcntl, number, F_GETFD));
    int spare = mb_task_give_fd(req, fd, true);
    MB_TRY(spare);
    long result =
        mb_inject(req, MB_CALL(dup3, (uint64_t)spare, number, flags == FD_CLOEXEC ? O_CLOEXEC : 0));
    (void)mb_inject(req, MB_CALL(close, (uint64_t)spare));
    return result < 0 ? (int)result : 0;
}

bool mb_dns_proxy_has_socket(const struct mb_socket *socket,
                             const struct mb_socket_address *address)
{
    return socket->family == AF_UNIX && socket->type == SOCK_SEQPACKET &&
           mb_socket_is_inet(address->raw.ss_family);
}

bool mb_dns_proxy_has_address(const struct mb_syscall_req *req,
                              const struct mb_socket_address *address)
{
    struct mb_endpoint endpoint;
    if (!mb_endpoint_read(&address->raw, address->size, &endpoint))
        return false;
    /* A box with no names has no resolv.conf of its own, and its resolver refuses every one. */
    struct mb_net_needs needs = mb_net_needs(req->task->domain->grant->network.rules);
    return mb_dns_is_endpoint(&endpoint) ||
           (endpoint.port == MB_DNS_PORT && !needs.names && !needs.datagrams);
}

int mb_dns_proxy_refuse(const struct mb_syscall_req *req, const struct mb_socket_address *address)
{
    struct mb_endpoint peer;
    /* The C library connects to port 0, sending nothing, to sort the addresses of a name. */
    if (!mb_endpoint_read(&address->raw, address->size, &peer) || peer.port == 0 ||
        mb_net_allows(&req->task->domain->grant->network, MB_CONNECT, MB_TCP, peer))
        return -EACCES;
    return mb_audit_peer(req, MB_ACT_CONNECT, MB_UDP, peer, -EACCES);
}
