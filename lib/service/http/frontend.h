/* What the parts of the frontend share. It has one thread, and no call of its blocks. */
#ifndef MB_SERVICE_HTTP_FRONTEND_H
#define MB_SERVICE_HTTP_FRONTEND_H

#include "service/http/frame.h"
#include "service/http/framing.h"
#include "service/http/web.h"

#include <arpa/inet.h>
#include <jansson.h>
#include <wslay/wslay.h>

enum {
    MB_PATIENCE_SECONDS = 15, /* for a request's head, and for each piece of its body */
    MB_ANSWER_SECONDS = 60,   /* that a client has to read one */
};

/* A task: one request, from when it joins the queue until its client has had the answer. */
struct mb_http_task {
    enum { MB_NO_TASK, MB_WAITING, MB_WORKING, MB_WORKER_GONE } state;
    bool interactive;
    int64_t began;
    int worker_socket; /* only while it is MB_WORKING */
    struct mb_bytes out;
    size_t sent;
    struct mb_frames in;
};

struct mb_http_client {
    struct mb_http_client *next; /* in the order in which their tasks came */
    int socket;
    char address[INET6_ADDRSTRLEN];
    int64_t deadline; /* at which it is given up, or 0 */
    bool surplus;     /* one connection too many */
    bool choked;      /* its socket takes no more for now */
    bool ended;       /* it will send no more */
    struct mb_bytes in;

    /* The request or message that is coming in. */
    enum { MB_IDLE, MB_READING, MB_AWAITING, MB_ANSWERING, MB_LINGERING, MB_GONE } phase;
    char method[MB_METHOD_BYTES], path[MB_PATH_BYTES], type[320];
    int64_t began;
    struct mb_bytes body;
    size_t promised; /* of the body, or of a run's input */
    bool chunked;
    struct mb_http_chunks chunks;

    struct mb_http_task task;

    struct mb_bytes answer;
    size_t answered; /* how much of it has been sent */
    bool closing;    /* once it all has */
    bool unread;     /* the client may be sending what will not be read */

    wslay_event_context_ptr websocket; /* or NULL */
    bool in_control_frame;
    bool skipping; /* the rest of a message that was refused */
};

struct mb_http_frontend {
    const struct mb_http_site *site;
    int control;
    bool stopping;
    struct mb_http_client *clients;
    long client_count;
};
extern struct mb_http_frontend mb_http_frontend;

/* auth.c */

/* Checks the request's origin, host and token. */
struct mb_http_refusal mb_http_authorize(const struct mb_http_head *head, bool needs_token);

/* client.c */

/* Returns how many bytes the socket took. If none, the client is choked. */
size_t mb_http_send(struct mb_http_client *client, const void *bytes, size_t size, int flags);
/* Sends what it can of `answer`. True if nothing is left. */
bool mb_http_flush(struct mb_http_client *client);
/* Ends its task, if it has one that is not answered. */
void mb_http_give_up(struct mb_http_client *client);
/* The same, and the connection is closed at the end of this turn of the loop. */
void mb_http_drop(struct mb_http_client *client);
/* The same, but what it still sends is first read and discarded for a few seconds. */
void mb_http_linger(struct mb_http_client *client);
/* What tells a client of a refusal: the body of a reply, or an error event. */
json_t *mb_http_explain(const struct mb_http_client *client, struct mb_http_refusal refusal);
void mb_http_log_request(const struct mb_http_client *client, int status);

/* queue.c */

void mb_http_set_deadline(struct mb_http_client *client, int seconds);
/* May this client, which holds `bytes`, take `more`? */
struct mb_http_refusal mb_http_room_for(const struct mb_http_client *client, size_t bytes,
                                        size_t more);
/* Is there room for one more task of this client's, with so many bytes? */
struct mb_http_refusal mb_http_task_admit(const struct mb_http_client *client, size_t bytes);
/* Queues it, with the frames in its `out`. */
void mb_http_task_begin(struct mb_http_client *client, bool interactive);
/* Call after adding to `out`, and when the worker's socket has room. */
void mb_http_task_flush(struct mb_http_task *task);
/* Call when the worker's socket can be read. */
void mb_http_task_receive(struct mb_http_client *client);
/* A worker that is still there stops. */
void mb_http_task_end(struct mb_http_task *task);
/* The same, and the client is told. */
void mb_http_task_abandon(struct mb_http_client *client);
/* After every turn of the loop: starts those that may start. */
void mb_http_run_queue(void);
/* Takes a reply's status from its start. */
int mb_http_reply_status(struct mb_frame *reply);
extern const struct mb_http_refusal mb_http_worker_lost;

/* routes.c */

/* Judges a request by its head alone. */
struct mb_http_refusal mb_http_route_admit(const struct mb_http_client *client,
                                           const struct mb_http_head *head, bool is_websocket);
/* For a request that was admitted and is all there: gives its page, or else its task's frames. */
struct mb_http_refusal mb_http_route_serve(struct mb_http_client *client,
                                           const struct mb_http_page **page);
/* The methods that a path takes, as in an Allow header; NULL if there is nothing at it. */
const char *mb_http_route_methods(const char *path);

/* http.c and websocket.c. `receive` is called once `fresh` bytes were added to the client's `in`,
 * and `advance` at every turn of the loop. */

void mb_http_receive(struct mb_http_client *client, size_t fresh);
void mb_http_advance(struct mb_http_client *client);
/* Its deadline has passed. */
void mb_http_time_out(struct mb_http_client *client);

struct mb_http_refusal mb_http_websocket_open(struct mb_http_client *client,
                                              const struct mb_http_head *head);
void mb_http_websocket_receive(struct mb_http_client *client);
void mb_http_websocket_advance(struct mb_http_client *client);

#endif
