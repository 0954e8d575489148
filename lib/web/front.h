/* What the parts of the front share. It has one thread, and libwebsockets has its loop. */
#ifndef MB_WEB_FRONT_H
#define MB_WEB_FRONT_H

#include "web/frame.h"
#include "web/web.h"

#include <arpa/inet.h>
#include <libwebsockets.h>

enum { MB_ANSWER_SECONDS = 60 }; /* that a client has to read one */

/* A request, from when it joins the queue until its client has had the answer. */
struct mb_errand {
    enum { MB_NO_ERRAND, MB_WAITING, MB_WORKING, MB_WORKER_GONE } state;
    bool interactive;
    int64_t began;
    struct lws *link; /* the worker's socket */
    struct mb_bytes out;
    size_t sent;
    struct mb_frames in;
};

struct mb_client {
    struct mb_client *next; /* in the order in which their errands came */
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

    struct mb_errand errand;

    struct mb_bytes answer; /* what is still to be sent */
    size_t answered;
    bool closing; /* once that is sent */
};

struct mb_front {
    const struct mb_site *site;
    struct lws_vhost *vhost;
    int desk;
    bool stopping;
    struct mb_client *clients;
    long client_count;
};
extern struct mb_front mb_front;

/* A reason not to serve a request. */
struct mb_refusal {
    int status; /* 0 if there is none */
    const char *why;
};

/* gate.c */

/* May this request be heard? `wsi` still has its headers. */
struct mb_refusal mb_gate(struct lws *wsi, bool needs_token);

/* errands.c */

/* No token, so that a WebSocket cannot ask for it. */
#define MB_LINK_PROTOCOL "(worker, of an errand)"
/* May this client, which holds `bytes`, take `more`? */
struct mb_refusal mb_room_for(const struct mb_client *client, size_t bytes, size_t more);
/* Is there room for one more errand of this client's, with so many bytes? */
struct mb_refusal mb_errand_admit(const struct mb_client *client, size_t bytes);
/* Queues it, with the frames in its `out`. */
void mb_errand_begin(struct mb_client *client, bool interactive);
/* Call after adding to `out`. */
void mb_errand_flush(struct mb_errand *errand);
/* A worker that is still there stops. */
void mb_errand_end(struct mb_errand *errand);
/* The same, and the client is told. */
void mb_errand_abandon(struct mb_client *client);
/* After every turn of the loop: starts those that may start, and goes on sending to the others. */
void mb_errands_tend(void);
/* Takes a reply's status from its start. */
int mb_reply_status(struct mb_frame *reply);
lws_callback_function mb_on_link;
extern const struct mb_refusal mb_worker_lost;

/* http.c and websocket.c: each returns what the library's callback should. */

int mb_http_upgrade(struct mb_client *client, char *protocol);
int mb_http_request(struct mb_client *client);
int mb_http_body(struct mb_client *client, const void *bytes, size_t size);
int mb_http_body_end(struct mb_client *client);
int mb_http_writable(struct mb_client *client);

int mb_websocket_open(struct mb_client *client);
int mb_websocket_receive(struct mb_client *client, const void *bytes, size_t size);
int mb_websocket_writable(struct mb_client *client);

/* front.c */

void mb_log_request(const struct mb_client *client, int status);

#endif
