/* Interactive runs, one at a time on each WebSocket. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/http/messages.h"
#include "service/http/requests.h"

enum { IDLE_SECONDS = 300, UNSENT_BYTES_MAX = 65536 };

/* The frontend's own messages wait in `answer`, each ended by a NUL. */
static void tell(struct mb_http_client *client, json_t *message)
{
    mb_http_add_json(&client->answer, message);
    mb_bytes_add(&client->answer, "", 1);
    lws_callback_on_writable(client->wsi);
}

static void rest(struct mb_http_client *client)
{
    mb_http_task_end(&client->task);
    client->phase = MB_IDLE;
    lws_set_timeout(client->wsi, PENDING_TIMEOUT_USER_OK, IDLE_SECONDS);
}

/* An error is always the last event of a run. */
static void refuse(struct mb_http_client *client, struct mb_http_refusal refusal)
{
    mb_http_log_request(client, refusal.status);
    rest(client);
    tell(client, mb_http_refusal(refusal.status, refusal.why, true));
}

int mb_http_websocket_open(struct mb_http_client *client)
{
    client->is_websocket = true;
    client->method = "WebSocket";
    client->closing = false;
    rest(client);
    return 0;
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
    lws_set_timeout(client->wsi, NO_PENDING_TIMEOUT, 0);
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

int mb_http_websocket_receive(struct mb_http_client *client, const void *bytes, size_t size)
{
    static struct mb_err err;
    struct mb_http_refusal refusal = {0};
    if (!client->skipping)
        refusal = client->body.size + size > MB_REQUEST_BYTES_MAX
                      ? (struct mb_http_refusal){413, "a message is at most 1 MiB"}
                      : mb_http_room_for(client, client->body.size, size);
    bool kept = !client->skipping && refusal.status == 0, last = lws_is_final_fragment(client->wsi);
    client->skipping = !kept && !last;
    mb_bytes_add(&client->body, bytes, kept ? size : 0);
    if (kept && last)
        refusal = obey(client, &err);
    if (!kept || last)
        mb_bytes_free(&client->body);
    if (refusal.status != 0)
        refuse(client, refusal);
    return client->answer.size > UNSENT_BYTES_MAX ? -1 : 0;
}

static int send_message(struct mb_http_client *client, const char *bytes, size_t size)
{
    static const char room[LWS_PRE];
    MB_SCOPED_BYTES(padded);
    mb_bytes_add(&padded, room, sizeof room);
    mb_bytes_add(&padded, bytes, size);
    lws_callback_on_writable(client->wsi);
    return lws_write(client->wsi, (unsigned char *)padded.data + LWS_PRE, size, LWS_WRITE_TEXT) < 0
               ? -1
               : 0;
}

static int pass_on(struct mb_http_client *client, struct mb_frame frame)
{
    if (frame.kind != MB_FRAME_REPLY)
        return send_message(client, frame.bytes, frame.size);
    mb_http_log_request(client, mb_http_reply_status(&frame));
    int result = send_message(client, frame.bytes, frame.size);
    rest(client);
    return result;
}

int mb_http_websocket_writable(struct mb_http_client *client)
{
    struct mb_frame frame;
    if (client->answer.size > 0) {
        size_t size = strlen(client->answer.data);
        int result = send_message(client, client->answer.data, size);
        mb_bytes_drop(&client->answer, size + 1);
        return result;
    }
    if (mb_http_frames_take(&client->task.in, &frame))
        return pass_on(client, frame);
    if (client->task.state == MB_WORKER_GONE) {
        refuse(client, mb_http_worker_lost);
        return 0;
    }
    if (!mb_http_frontend.stopping || client->phase != MB_IDLE)
        return 0;
    lws_close_reason(client->wsi, LWS_CLOSE_STATUS_GOINGAWAY, NULL, 0);
    return -1;
}
