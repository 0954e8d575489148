/* Interactive runs, one at a time on each WebSocket. wslay reads and writes the frames. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/http/messages.h"
#include "service/http/requests.h"

#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <sys/socket.h>

enum { IDLE_SECONDS = 300, UNSENT_MESSAGES_MAX = 256, KEY_LENGTH = 24 };

static void send_message(struct mb_http_client *client, const char *bytes, size_t size)
{
    struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (const uint8_t *)bytes, size};
    (void)wslay_event_queue_msg(client->websocket, &message); /* fails once it is closing */
}

static void tell(struct mb_http_client *client, json_t *message)
{
    MB_SCOPED_BYTES(text);
    mb_http_add_json(&text, message);
    send_message(client, text.data, text.size);
}

static void rest(struct mb_http_client *client)
{
    mb_http_task_end(&client->task);
    client->phase = MB_IDLE;
    mb_http_set_deadline(client, IDLE_SECONDS);
}

/* An error is always the last event of a run. */
static void refuse(struct mb_http_client *client, struct mb_http_refusal refusal)
{
    mb_http_log_request(client, refusal.status);
    rest(client);
    tell(client, mb_http_explain(client, refusal));
}

static struct mb_http_refusal begin_run(struct mb_http_client *client, const json_t *request,
                                        struct mb_err *err)
{
    if (client->phase != MB_IDLE)
        return (struct mb_http_refusal){409,
                                        "a run began before the last had ended, so both are over"};
    client->began = mb_now();
    int result = mb_http_parse_run(request, true, &client->task.out, err);
    struct mb_http_refusal refusal =
        result < 0 ? (struct mb_http_refusal){mb_http_parse_status(result), err->what}
                   : mb_http_task_admit(client, 0);
    if (refusal.status != 0)
        return refusal;
    client->phase = MB_AWAITING;
    client->promised = 0;
    client->deadline = 0;
    mb_http_task_begin(client, true);
    if (client->task.state == MB_WAITING)
        tell(client, mb_http_event("queued", NULL));
    return refusal;
}

static struct mb_http_refusal obey(struct mb_http_client *client, struct mb_err *err)
{
    MB_SCOPED_BYTES(frames);
    json_auto_t *message = NULL;
    int result = mb_http_parse_object(&client->body, &message, err);
    const char *name = json_string_value(json_object_get(message, "event"));
    if (name != NULL && mb_equal(name, "run"))
        return begin_run(client, json_object_get(message, "data"), err);
    if (result < 0 ||
        (result = mb_http_parse_event(name != NULL ? name : "", message, &frames, err)) < 0)
        return (struct mb_http_refusal){mb_http_parse_status(result), err->what};
    if (client->phase == MB_IDLE) /* it crossed the exit event */
        return (struct mb_http_refusal){0};
    if (client->task.state == MB_WAITING && mb_starts_with(name != NULL ? name : "", "SIG"))
        return (struct mb_http_refusal){409, "the run was stopped before it began"};
    if ((client->promised += frames.size) > MB_INPUT_BYTES_MAX)
        return (struct mb_http_refusal){413, "a run takes at most 8 MiB of input"};
    struct mb_http_refusal refusal = mb_http_room_for(client, client->task.out.size, frames.size);
    if (refusal.status == 0)
        mb_bytes_add(&client->task.out, frames.data, frames.size);
    mb_http_task_flush(&client->task);
    return refusal;
}

static void on_frame(wslay_event_context_ptr websocket,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *user)
{
    (void)websocket;
    ((struct mb_http_client *)user)->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
}

static void on_piece(wslay_event_context_ptr websocket,
                     const struct wslay_event_on_frame_recv_chunk_arg *piece, void *user)
{
    (void)websocket;
    struct mb_http_client *client = user;
    if (client->in_control_frame || client->skipping)
        return;
    struct mb_http_refusal refusal =
        client->body.size + piece->data_length > MB_REQUEST_BYTES_MAX
            ? (struct mb_http_refusal){413, "a message is at most 1 MiB"}
            : mb_http_room_for(client, client->body.size, piece->data_length);
    if (refusal.status == 0) {
        mb_bytes_add(&client->body, piece->data, piece->data_length);
        return;
    }
    client->skipping = true;
    mb_bytes_free(&client->body);
    refuse(client, refusal);
}

static void on_message(wslay_event_context_ptr websocket,
                       const struct wslay_event_on_msg_recv_arg *message, void *user)
{
    static struct mb_err err;
    (void)websocket;
    struct mb_http_client *client = user;
    if (wslay_is_ctrl_frame(message->opcode))
        return;
    struct mb_http_refusal refusal =
        client->skipping ? (struct mb_http_refusal){0} : obey(client, &err);
    client->skipping = false;
    mb_bytes_free(&client->body);
    if (refusal.status != 0)
        refuse(client, refusal);
}

static ssize_t moved(wslay_event_context_ptr websocket, size_t size)
{
    if (size == 0)
        wslay_event_set_error(websocket, WSLAY_ERR_WOULDBLOCK);
    return size > 0 ? (ssize_t)size : -1;
}

static ssize_t take_bytes(wslay_event_context_ptr websocket, uint8_t *bytes, size_t room, int flags,
                          void *user)
{
    (void)flags;
    struct mb_bytes *in = &((struct mb_http_client *)user)->in;
    size_t size = in->size < room ? in->size : room;
    memcpy(bytes, mb_bytes_text(in), size);
    mb_bytes_drop(in, size);
    return moved(websocket, size);
}

static ssize_t send_bytes(wslay_event_context_ptr websocket, const uint8_t *bytes, size_t size,
                          int flags, void *user)
{
    return moved(websocket, mb_http_send(user, bytes, size, flags & WSLAY_MSG_MORE ? MSG_MORE : 0));
}

/* RFC 6455, section 4.2.2. */
static void accept_key(struct mb_http_client *client, const char *key, bool names_protocol)
{
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    char proof[BASE64_ENCODE_RAW_LENGTH(SHA1_DIGEST_SIZE) + 1] = "", head[256];
    sha1_init(&hash);
    sha1_update(&hash, strlen(key), (const uint8_t *)key);
    sha1_update(&hash, strlen(suffix), (const uint8_t *)suffix);
    sha1_digest(&hash, sizeof digest, digest);
    base64_encode_raw(proof, sizeof digest, digest);
    int length = snprintf(head, sizeof head,
                          "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                          "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n%s\r\n",
                          proof, names_protocol ? "Sec-WebSocket-Protocol: mapbox\r\n" : "");
    mb_bytes_add(&client->answer, head, (size_t)length);
}

struct mb_http_refusal mb_http_websocket_open(struct mb_http_client *client,
                                              const struct mb_http_head *head)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = take_bytes,
                                                           .send_callback = send_bytes,
                                                           .on_frame_recv_start_callback = on_frame,
                                                           .on_frame_recv_chunk_callback = on_piece,
                                                           .on_msg_recv_callback = on_message};
    const char *key = mb_bytes_text(&head->fields[MB_WEBSOCKET_KEY]);
    if (!mb_equal(head->method, "GET") || head->chunked || head->length > 0 ||
        !mb_http_field_lists(head, MB_CONNECTION, "upgrade"))
        return (struct mb_http_refusal){
            400, "a WebSocket opens with a GET that has Connection: Upgrade, and no body"};
    if (!mb_equal(mb_bytes_text(&head->fields[MB_WEBSOCKET_VERSION]), "13"))
        return (struct mb_http_refusal){426, "the only Sec-WebSocket-Version is 13"};
    if (strlen(key) != KEY_LENGTH)
        return (struct mb_http_refusal){400, "Sec-WebSocket-Key is not 16 bytes in base64"};
    if (wslay_event_context_server_init(&client->websocket, &callbacks, client) != 0) {
        client->websocket = NULL;
        return (struct mb_http_refusal){503, "the server is out of memory"};
    }
    wslay_event_config_set_no_buffering(client->websocket, 1);
    accept_key(client, key, mb_http_field_lists(head, MB_WEBSOCKET_PROTOCOL, "mapbox"));
    snprintf(client->method, sizeof client->method, "WebSocket");
    rest(client);
    return (struct mb_http_refusal){0};
}

void mb_http_websocket_receive(struct mb_http_client *client)
{
    bool was_reading = wslay_event_want_read(client->websocket);
    int result = wslay_event_recv(client->websocket);
    mb_bytes_free(&client->in);
    /* Pongs and errors pile up for a client that sends and never reads. */
    if (result != 0 || (client->choked && wslay_event_get_queued_msg_count(client->websocket) >
                                              UNSENT_MESSAGES_MAX)) {
        mb_http_drop(client);
    } else if (was_reading && !wslay_event_want_read(client->websocket)) {
        /* The client has closed, or broken the protocol, and wslay has queued the answer. */
        mb_http_give_up(client);
        mb_http_set_deadline(client, MB_PATIENCE_SECONDS);
    }
}

/* Queues one message, if there is one to send. */
static bool pass_on(struct mb_http_client *client)
{
    struct mb_frame frame;
    if (mb_http_frames_take(&client->task.in, &frame)) {
        if (frame.kind == MB_FRAME_REPLY)
            mb_http_log_request(client, mb_http_reply_status(&frame));
        send_message(client, frame.bytes, frame.size);
        if (frame.kind == MB_FRAME_REPLY)
            rest(client);
        return true;
    }
    if (client->task.state == MB_WORKER_GONE) {
        refuse(client, mb_http_worker_lost);
        return true;
    }
    return mb_http_frontend.stopping && client->phase == MB_IDLE &&
           wslay_event_queue_close(client->websocket, WSLAY_CODE_GOING_AWAY, NULL, 0) == 0;
}

void mb_http_websocket_advance(struct mb_http_client *client)
{
    if (!mb_http_flush(client) || client->choked)
        return;
    int result;
    do
        result = wslay_event_send(client->websocket);
    while (result == 0 && !client->choked && pass_on(client));
    if (result != 0)
        mb_http_drop(client);
    else if (wslay_event_get_close_sent(client->websocket))
        mb_http_linger(client);
}
