/* The frontend process: its seccomp filter, connections, event loop and shutdown. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/self_sandbox/self_sandbox.h"
#include "output/json.h"
#include "service/http/messages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    SURPLUS_MAX = 64, /* connections that are kept only to be told that there are too many */
    ACCEPTS_AT_ONCE = 64,
    PATIENCE_SECONDS = 15,
    TICK_US = 100000,
    LAST_WORDS_NS = MB_SECOND,
};
static const rlim_t MEMORY_BYTES = (rlim_t)4 << 30;
#define OWN_PROTOCOL "(listener, or control)"

static struct lws_context *context;
static struct lws *listening;
static int64_t stop_began;
static lws_sorted_usec_list_t tick;

static void welcome(int fd, const struct sockaddr_storage *peer)
{
    struct lws *wsi = lws_adopt_socket_vhost(mb_http_frontend.vhost, fd);
    if (wsi == NULL)
        return;
    struct mb_http_client *client = mb_heap_alloc(1, sizeof *client);
    *client = (struct mb_http_client){mb_http_frontend.clients, wsi, .method = "",
                                      .surplus = mb_http_frontend.client_count >=
                                                 mb_http_frontend.site->connections};
    const void *address = peer->ss_family == AF_INET
                              ? (const void *)&((const struct sockaddr_in *)peer)->sin_addr
                              : (const void *)&((const struct sockaddr_in6 *)peer)->sin6_addr;
    (void)inet_ntop(peer->ss_family, address, client->address, sizeof client->address);
    mb_http_frontend.clients = client;
    mb_http_frontend.client_count++;
    lws_set_opaque_user_data(wsi, client);
}

static void accept_some(int listener)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        struct sockaddr_storage peer = {0};
        socklen_t size = sizeof peer;
        int fd = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return;
        if (mb_http_frontend.client_count < mb_http_frontend.site->connections + SURPLUS_MAX)
            welcome(fd, &peer);
        else
            close(fd);
    }
}

static void forget(struct mb_http_client *client)
{
    struct mb_http_client **place = &mb_http_frontend.clients;
    while (*place != client)
        place = &(*place)->next;
    *place = client->next;
    mb_http_frontend.client_count--;
    if (client->phase == MB_AWAITING)
        mb_http_log_request(client, 499); /* as proxies log a client that left */
    lws_set_opaque_user_data(client->wsi, NULL);
    mb_http_task_end(&client->task);
    mb_bytes_free(&client->body);
    mb_bytes_free(&client->answer);
    free(client);
}

static int on_client(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                     size_t len)
{
    (void)user;
    /* The library would otherwise hand a CONNECT over as a raw socket. */
    if (reason == LWS_CALLBACK_RAW_ADOPT || reason == LWS_CALLBACK_RAW_RX)
        return -1;
    struct mb_http_client *client = wsi != NULL ? lws_get_opaque_user_data(wsi) : NULL;
    if (client == NULL)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return mb_http_upgrade(client, in);
    case LWS_CALLBACK_HTTP:
        return mb_http_request(client);
    case LWS_CALLBACK_HTTP_BODY:
        return mb_http_body(client, in, len);
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return mb_http_body_end(client);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return mb_http_writable(client);
    case LWS_CALLBACK_ESTABLISHED:
        return mb_http_websocket_open(client);
    case LWS_CALLBACK_RECEIVE:
        return mb_http_websocket_receive(client, in, len);
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return mb_http_websocket_writable(client);
    case LWS_CALLBACK_WSI_DESTROY:
        forget(client);
        return 0;
    default:
        return 0;
    }
}

static void begin_stop(void)
{
    mb_http_frontend.stopping = true;
    stop_began = mb_now();
    accept_some(lws_get_socket_fd(listening));
    lws_set_timeout(listening, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    for (struct mb_http_client *one = mb_http_frontend.clients; one != NULL; one = one->next) {
        if (one->is_websocket)
            lws_callback_on_writable(one->wsi);
        else if (one->phase == MB_IDLE)
            lws_set_timeout(one->wsi, PENDING_TIMEOUT_USER_OK, 1);
    }
}

/* The listener and the control socket. */
static int on_own(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                  size_t len)
{
    (void)user, (void)in, (void)len;
    if (reason != LWS_CALLBACK_RAW_RX_FILE)
        return 0;
    if (wsi == listening)
        accept_some(lws_get_socket_fd(wsi));
    else if (!mb_http_frontend.stopping)
        begin_stop();
    return wsi == listening ? 0 : -1;
}

/* A timer, because tasks age and the shutdown deadline passes even when no socket is active. */
static void keep_ticking(lws_sorted_usec_list_t *timer)
{
    if (mb_http_frontend.clients != NULL || mb_http_frontend.stopping)
        lws_sul_schedule(context, 0, timer, keep_ticking, TICK_US);
}

static struct lws *watch(int fd)
{
    return lws_adopt_descriptor_vhost(mb_http_frontend.vhost, LWS_ADOPT_RAW_FILE_DESC,
                                      (lws_sock_file_fd_type){.filefd = fd}, OWN_PROTOCOL, NULL);
}

static int seal(void)
{
    const struct mb_allowed_call more[] = {
        {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFL}},
        {SCMP_SYS(gettimeofday)},
        {SCMP_SYS(read)},
        /* With other flags, it could open a TCP connection. */
        {SCMP_SYS(sendmsg), {2, SCMP_CMP_EQ, MSG_DONTWAIT | MSG_NOSIGNAL}},
        {SCMP_SYS(socketpair), {1, SCMP_CMP_EQ, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC}},
        {SCMP_SYS(time)},
        {SCMP_SYS(write)},
    };
    return mb_self_sandbox(MEMORY_BYTES, more, MB_COUNT(more));
}

static bool has_stopped(void)
{
    int64_t overdue = mb_now() - stop_began - (int64_t)mb_http_frontend.site->stop_time;
    if (!mb_http_frontend.stopping || overdue < 0)
        return mb_http_frontend.stopping && mb_http_frontend.clients == NULL;
    for (struct mb_http_client *one = mb_http_frontend.clients; one != NULL; one = one->next)
        if (one->task.state == MB_WAITING || one->task.state == MB_WORKING)
            mb_http_task_abandon(one);
    return mb_http_frontend.clients == NULL || overdue > LAST_WORDS_NS;
}

int mb_http_frontend_main(const struct mb_http_site *site, int listener, int control,
                          struct mb_err *err)
{
    static const struct lws_protocols protocols[] = {
        {"mapbox", on_client, .rx_buffer_size = 4096, .tx_packet_size = 1 << 20},
        {MB_WORKER_PROTOCOL, mb_http_on_worker_socket},
        {OWN_PROTOCOL, on_own},
        {NULL}};
    struct lws_context_creation_info settings = {.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                                 .protocols = protocols,
                                                 .gid = -1,
                                                 .uid = -1,
                                                 .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                                                            LWS_SERVER_OPTION_VALIDATE_UTF8,
                                                 .max_http_header_data = 16384,
                                                 .timeout_secs = PATIENCE_SECONDS,
                                                 .timeout_secs_ah_idle = PATIENCE_SECONDS,
                                                 .keepalive_timeout = 4 * PATIENCE_SECONDS,
                                                 .pt_serv_buf_size = 65536};
    lws_set_log_level(0, NULL);
    context = lws_create_context(&settings);
    mb_http_frontend = (struct mb_http_frontend){
        site, context ? lws_create_vhost(context, &settings) : NULL, control};
    /* libwebsockets closes the descriptors that it watches, but queued tasks still need the control
     * socket during shutdown. */
    if (mb_http_frontend.vhost == NULL || (listening = watch(listener)) == NULL ||
        watch(dup(control)) == NULL)
        return mb_fail(err, MB_NOWHERE, "cannot start libwebsockets");
    int result = seal();
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot confine the server");
    while (!has_stopped()) {
        keep_ticking(&tick);
        if (lws_service(context, 0) < 0)
            return mb_fail(err, MB_NOWHERE, "libwebsockets has failed");
        mb_http_run_queue();
    }
    return 0;
}
