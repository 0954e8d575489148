#include "core/monitor/net/handshakes.h"

#include "core/monitor/net/loopback.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <time.h>

enum { HANDSHAKES_MAX = 4096, PAUSE_NS = 5 * MB_MILLISECOND, STACK_BYTES = 256 * 1024 };

struct handshake {
    struct handshake *next;
    int socket; /* a copy, since the handshake can outlast the call */
    struct mb_endpoint peer;
    bool returned; /* connect(2) has */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handshake *pending;
static size_t pending_count;
static bool watched; /* a thread is running `watch` */

static int state_of(int socket)
{
    struct tcp_info info = {.tcpi_state = TCP_CLOSE};
    (void)getsockopt(socket, SOL_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_state;
}

/* Breaks the connection off if it may lead outside. Is it still under way? */
static bool check(const struct handshake *handshake)
{
    int state = state_of(handshake->socket);
    if (state == TCP_CLOSE)
        return false;
    /* A server may close its listener as soon as it has accepted. */
    enum mb_loopback_peer found = mb_loopback_find_listener(handshake->peer);
    if (found == MB_PEER_OWN ||
        (found == MB_PEER_NOBODY && state_of(handshake->socket) != TCP_SYN_SENT))
        return state == TCP_SYN_SENT;
    const struct sockaddr none = {.sa_family = AF_UNSPEC};
    (void)connect(handshake->socket, &none, sizeof none);
    return false;
}

static void forget(struct handshake *handshake)
{
    struct handshake **link = &pending;
    while (*link != handshake)
        link = &(*link)->next;
    *link = handshake->next;
    pending_count--;
    close(handshake->socket);
    free(handshake);
}

static void *watch(void *unused)
{
    for (bool more = true; more;) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        pthread_mutex_lock(&lock);
        for (struct handshake *handshake = pending, *next; handshake != NULL; handshake = next) {
            next = handshake->next;
            if (!check(handshake) && handshake->returned)
                forget(handshake);
        }
        more = watched = pending != NULL;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static int begin(int socket, struct mb_endpoint peer, struct handshake **made)
{
    if (pending_count == HANDSHAKES_MAX)
        return -EAGAIN;
    if (!watched) {
        pthread_t thread;
        MB_TRY(mb_blocking_thread_start(&thread, STACK_BYTES, watch, NULL));
        pthread_detach(thread);
        watched = true;
    }
    int copy = mb_checked(fcntl(socket, F_DUPFD_CLOEXEC, 0));
    MB_TRY(copy);
    *made = mb_heap_alloc(1, sizeof **made);
    **made = (struct handshake){pending, copy, peer};
    pending = *made;
    pending_count++;
    return 0;
}

int mb_handshake_connect(int socket, const struct mb_socket_address *address)
{
    struct mb_endpoint peer;
    struct handshake *handshake = NULL;
    if (!mb_endpoint_read(&address->raw, address->size, &peer))
        return -EINVAL;
    pthread_mutex_lock(&lock);
    int result = begin(socket, peer, &handshake);
    pthread_mutex_unlock(&lock);
    MB_TRY(result);
    result = mb_checked(connect(socket, (const struct sockaddr *)&address->raw, address->size));
    pthread_mutex_lock(&lock);
    handshake->returned = true;
    if (!check(handshake))
        forget(handshake);
    pthread_mutex_unlock(&lock);
    return result;
}
