/* What the parts of the frontend share. It has one thread, and libwebsockets has its loop. */
#ifndef MB_SERVICE_HTTP_FRONTEND_H
#define MB_SERVICE_HTTP_FRONTEND_H

#include "service/http/frame.h"
#include "service/http/web.h"

#include <arpa/inet.h>
#include <libwebsockets.h>

enum { MB_ANSWER_SECONDS = 60 }; /* that a client has to read one */

/* A task: one request, from when it joins the queue until its client has had the answer. */
struct mb_http_task {
    enum { MB_NO_TASK, MB_WAITING, MB_WORKING, MB_WORKER_GONE } state;
    bool interactive;
    int64_t began;
    struct lws *worker_socket; /* the worker's socket */
    struct mb_bytes out;
    size_t sent;
    struct mb_frames in;
};

struct mb_http_client {
    struct mb_http_client *next; /* in the order in which their tasks came */
    struct lws *wsi;
    char address[INET6_ADDRSTRLEN];
    bool surplus; /* one connection too many */
    bool muted;   /* it has pipelined a request, and is not read until there is an answer */
    bool is_websocket;

    /* The request or message that is coming in. */
    enum { MB_IDLE, MB_READING, MB_DISCARDING, MB_AWAITING, MB_ANSWERING } phase;
    const char *method;
    char path[128], type[320];
    int64_t began;
    struct mb_bytes body;
    bool skipping;   /* the rest of a message that was refused */
    size_t promised; /* of the body, or of a run's input */

    struct mb_http_task task;

    struct mb_bytes answer; /* what is still to be sent */
    size_t answered;
    bool closing; /* once that is sent */
};

struct mb_http_frontend {
    const struct mb_http_site *site;
    struct lws_vhost *vhost;
    int control;
    bool stopping;
    struct mb_http_client *clients;
    long client_count;
};
extern struct mb_http_frontend mb_http_frontend;

/* A reason not to serve a request. */
struct mb_http_refusal {
    int status; /* 0 if there is none */
    const char *why;
};

/* auth.c */

/* Checks the request's origin, host and token. `wsi` must still have its headers. */
struct mb_http_refusal mb_http_authorize(struct lws *wsi, bool needs_token);

/* queue.c */

/* Not a valid HTTP token, so no client can select it with Sec-WebSocket-Protocol. */
#define MB_WORKER_PROTOCOL "(worker, of a task)"
/* May this client, which holds `bytes`, take `more`? */
struct mb_http_refusal mb_http_room_for(const struct mb_http_client *client, size_t bytes,
                                        size_t more);
/* Is there room for one more task of this client's, with so many bytes? */
struct mb_http_refusal mb_http_task_admit(const struct mb_http_client *client, size_t bytes);
/* Queues it, with the frames in its `out`. */
void mb_http_task_begin(struct mb_http_client *client, bool interactive);
/* Call after adding to `out`. */
void mb_http_task_flush(struct mb_http_task *task);
/* A worker that is still there stops. */
void mb_http_task_end(struct mb_http_task *task);
/* The same, and the client is told. */
void mb_http_task_abandon(struct mb_http_client *client);
/* After every turn of the loop: starts those that may start, and goes on sending to the others. */
void mb_http_run_queue(void);
/* Takes a reply's status from its start. */
int mb_http_reply_status(struct mb_frame *reply);
lws_callback_function mb_http_on_worker_socket;
extern const struct mb_http_refusal mb_http_worker_lost;

/* http.c and websocket.c: each returns what the library's callback should. */

int mb_http_upgrade(struct mb_http_client *client, char *protocol);
int mb_http_request(struct mb_http_client *client);
int mb_http_body(struct mb_http_client *client, const void *bytes, size_t size);
int mb_http_body_end(struct mb_http_client *client);
int mb_http_writable(struct mb_http_client *client);

int mb_http_websocket_open(struct mb_http_client *client);
int mb_http_websocket_receive(struct mb_http_client *client, const void *bytes, size_t size);
int mb_http_websocket_writable(struct mb_http_client *client);

/* state.c */

void mb_http_log_request(const struct mb_http_client *client, int status);

#endif
