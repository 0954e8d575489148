/* HTTP requests and their answers.
 *
 * libwebsockets misreads a pipelined request. So a connection stays open only after a POST that
 * succeeded, during which any bytes beyond the request are noticed. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/http/messages.h"
#include "service/http/requests.h"

#include <inttypes.h>
#include <strings.h>

enum { PIECE_BYTES = 65536, BODY_SECONDS = 60, DISCARD_SECONDS = 5 };

static const char *phrase_of(int status)
{
    static const struct {
        int status;
        const char *phrase; /* and any header that goes with it */
    } phrases[] = {{200, "OK"},
                   {400, "Bad Request"},
                   {401, "Unauthorized\r\nWWW-Authenticate: Bearer"},
                   {403, "Forbidden"},
                   {404, "Not Found"},
                   {405, "Method Not Allowed"},
                   {411, "Length Required"},
                   {413, "Content Too Large"},
                   {429, "Too Many Requests\r\nRetry-After: 1"},
                   {503, "Service Unavailable\r\nRetry-After: 1"}};
    for (size_t i = 0; i < MB_COUNT(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "Internal Server Error";
}

static bool wants_post(const char *path)
{
    return mb_equal(path, "/upload") || mb_equal(path, "/run") || mb_equal(path, "/check");
}

static void answer(struct mb_http_client *client, int status, const char *type, const char *bytes,
                   size_t size)
{
    char head[1024];
    client->closing = client->closing || status != 200 || mb_http_frontend.stopping;
    int length = snprintf(
        head, sizeof head,
        "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\n"
        "Content-Security-Policy: default-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; frame-ancestors 'none'\r\n%sConnection: %s\r\n\r\n",
        status, phrase_of(status), type, size,
        status != 405              ? ""
        : wants_post(client->path) ? "Allow: POST\r\n"
                                   : "Allow: GET, HEAD\r\n",
        client->closing ? "close" : "keep-alive");
    mb_bytes_add(&client->answer, head, (size_t)length);
    mb_bytes_add(&client->answer, bytes, mb_equal(client->method, "HEAD") ? 0 : size);
    if (status != 200 || !mb_equal(client->path, "/healthz"))
        mb_http_log_request(client, status);
    client->phase = MB_ANSWERING;
    lws_set_timeout(client->wsi, PENDING_TIMEOUT_USER_OK, MB_ANSWER_SECONDS);
    lws_callback_on_writable(client->wsi);
}

static int refuse(struct mb_http_client *client, struct mb_http_refusal refusal)
{
    MB_SCOPED_BYTES(body);
    mb_http_add_json(&body, mb_http_refusal(refusal.status, refusal.why, false));
    mb_http_task_end(&client->task);
    answer(client, refusal.status, "application/json", body.data, body.size);
    return 0;
}

static int write_now(struct lws *wsi, const char *bytes, size_t size)
{
    static unsigned char piece[LWS_PRE + PIECE_BYTES];
    memcpy(piece + LWS_PRE, bytes, size);
    return lws_write(wsi, piece + LWS_PRE, size, LWS_WRITE_HTTP) < 0 ? -1 : 0;
}

static int write_piece(struct mb_http_client *client)
{
    const char *start = client->answer.data + client->answered;
    size_t left = client->answer.size - client->answered;
    size_t size = left < PIECE_BYTES ? left : PIECE_BYTES;
    client->answered += size;
    return size > 0 ? write_now(client->wsi, start, size) : 0;
}

static int refuse_now(struct mb_http_client *client, struct mb_http_refusal refusal)
{
    (void)refuse(client, refusal);
    return write_piece(client);
}

/* Closing on a body that is still coming would reset the connection, and lose the answer. */
static int refuse_body(struct mb_http_client *client, struct mb_http_refusal refusal)
{
    int result = refuse_now(client, refusal);
    client->phase = MB_DISCARDING;
    lws_set_timeout(client->wsi, PENDING_TIMEOUT_USER_OK, DISCARD_SECONDS);
    return result;
}

static bool header_is(struct lws *wsi, enum lws_token_indexes which, const char *wanted)
{
    char value[32];
    return lws_hdr_copy(wsi, value, sizeof value, which) > 0 && strcasecmp(value, wanted) == 0;
}

static void note_request(struct mb_http_client *client)
{
    static const struct {
        const char *name;
        enum lws_token_indexes token;
    } methods[] = {
        {"GET", WSI_TOKEN_GET_URI}, {"POST", WSI_TOKEN_POST_URI}, {"HEAD", WSI_TOKEN_HEAD_URI}};
    client->began = mb_now();
    client->method = "other";
    client->path[0] = client->type[0] = '\0';
    for (size_t i = 0; i < MB_COUNT(methods); i++) {
        if (lws_hdr_total_length(client->wsi, methods[i].token) > 0) {
            client->method = methods[i].name;
            (void)lws_hdr_copy(client->wsi, client->path, sizeof client->path, methods[i].token);
        }
    }
    (void)lws_hdr_copy(client->wsi, client->type, sizeof client->type, WSI_TOKEN_HTTP_CONTENT_TYPE);
    bool stays = header_is(client->wsi, WSI_TOKEN_HTTP, "HTTP/1.1")
                     ? !header_is(client->wsi, WSI_TOKEN_CONNECTION, "close")
                     : header_is(client->wsi, WSI_TOKEN_CONNECTION, "keep-alive");
    client->closing = !stays || !mb_equal(client->method, "POST");
}

static struct mb_http_refusal first_refusal(const struct mb_http_client *client, bool needs_token)
{
    if (client->surplus)
        return (struct mb_http_refusal){503, "the server has too many connections"};
    if (mb_http_frontend.stopping)
        return (struct mb_http_refusal){503, "the server is stopping"};
    return mb_equal(client->path, "/healthz") ? (struct mb_http_refusal){0}
                                              : mb_http_authorize(client->wsi, needs_token);
}

int mb_http_upgrade(struct mb_http_client *client, char *protocol)
{
    if (client->phase != MB_IDLE)
        return -1;
    if (strcasecmp(protocol, "websocket") != 0) {
        protocol[0] = '\0'; /* so the library stays with HTTP/1 */
        return 0;
    }
    note_request(client);
    struct mb_http_refusal refusal = first_refusal(client, true);
    if (refusal.status == 0 && !mb_equal(client->path, "/run") && !mb_equal(client->path, "/"))
        refusal = (struct mb_http_refusal){404, "the WebSocket is at /run"};
    if (refusal.status == 0)
        return 0;
    (void)refuse_now(client, refusal);
    return -1;
}

static int begin_task(struct mb_http_client *client)
{
    struct mb_http_refusal refusal = mb_http_task_admit(client, 0);
    if (refusal.status != 0)
        return refuse(client, refusal);
    client->phase = MB_AWAITING;
    lws_set_timeout(client->wsi, NO_PENDING_TIMEOUT, 0);
    mb_http_task_begin(client, false);
    return 0;
}

static const struct mb_http_page *page_at(const char *path)
{
    MB_EACH(page, &mb_http_frontend.site->pages)
        if (mb_equal(page->path, path))
            return page;
    return NULL;
}

static int serve_get(struct mb_http_client *client)
{
    const struct mb_http_page *page = page_at(client->path);
    struct mb_http_refusal refusal = first_refusal(client, page == NULL || page->needs_token);
    if (refusal.status != 0)
        return refuse(client, refusal);
    if (wants_post(client->path) || mb_equal(client->method, "other"))
        return refuse(client, (struct mb_http_refusal){405, "that method is not allowed here"});
    if (mb_equal(client->path, "/checks")) {
        mb_http_frame_add(&client->task.out, MB_FRAME_LIST_CHECKS, NULL, 0);
        return begin_task(client);
    }
    if (page == NULL)
        return refuse(client, (struct mb_http_refusal){404, "there is nothing at this path"});
    answer(client, 200, page->type, page->bytes, page->size);
    return 0;
}

/* UINT64_MAX unless it is plainly stated. */
static uint64_t content_length(struct lws *wsi)
{
    char text[20];
    if (lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0 ||
        lws_hdr_copy(wsi, text, sizeof text, WSI_TOKEN_HTTP_CONTENT_LENGTH) <= 0 ||
        text[strspn(text, "0123456789")] != '\0')
        return UINT64_MAX;
    return strtoull(text, NULL, 10);
}

static int serve_post(struct mb_http_client *client)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    char why[80];
    uint64_t length = content_length(client->wsi);
    uint64_t most = mb_equal(client->path, "/upload") ? mb_http_frontend.site->upload_size
                                                      : MB_REQUEST_BYTES_MAX;
    snprintf(why, sizeof why, "the body is larger than %" PRIu64 " bytes", most);
    struct mb_http_refusal refusal = first_refusal(client, true);
    if (refusal.status != 0)
        return refuse_body(client, refusal);
    if (!wants_post(client->path))
        refusal = (struct mb_http_refusal){page_at(client->path) != NULL ? 405 : 404,
                                           "POST to /upload, /run or /check"};
    else if (length == UINT64_MAX)
        refusal = (struct mb_http_refusal){411, "give a Content-Length, and no Transfer-Encoding"};
    else
        refusal =
            length > most ? (struct mb_http_refusal){413, why} : mb_http_task_admit(client, length);
    if (refusal.status != 0)
        return refuse_body(client, refusal);
    client->phase = MB_READING;
    client->promised = length;
    return header_is(client->wsi, WSI_TOKEN_HTTP_EXPECT, "100-continue")
               ? write_now(client->wsi, go_on, strlen(go_on))
               : 0;
}

int mb_http_request(struct mb_http_client *client)
{
    if (client->phase != MB_IDLE)
        return -1;
    note_request(client);
    return mb_equal(client->method, "POST") ? serve_post(client) : serve_get(client);
}

int mb_http_body(struct mb_http_client *client, const void *bytes, size_t size)
{
    int64_t seconds = (mb_now() - client->began) / MB_SECOND;
    if (client->phase == MB_READING)
        mb_bytes_add(&client->body, bytes, size);
    return seconds < (client->phase == MB_READING ? BODY_SECONDS : DISCARD_SECONDS) ? 0 : -1;
}

static int read_request(struct mb_http_client *client, struct mb_err *err)
{
    struct mb_bytes *frames = &client->task.out;
    if (mb_equal(client->path, "/upload"))
        return mb_http_parse_upload(client->type, &client->body, frames, err);
    json_auto_t *request = NULL;
    MB_TRY(mb_http_parse_object(&client->body, &request, err));
    return mb_equal(client->path, "/run") ? mb_http_parse_run(request, false, frames, err)
                                          : mb_http_parse_check(request, frames, err);
}

/* The library keeps what the socket will not take, for a few seconds. */
static int answer_and_close(struct mb_http_client *client)
{
    while (client->answered < client->answer.size && write_piece(client) == 0)
        continue;
    return -1;
}

int mb_http_body_end(struct mb_http_client *client)
{
    static struct mb_err err;
    if (client->phase == MB_DISCARDING)
        return -1;
    /* libwebsockets repeats this callback for as long as bytes lie beyond the body. */
    if (client->phase == MB_ANSWERING)
        return answer_and_close(client);
    if (client->phase != MB_READING) {
        if (client->phase == MB_AWAITING && !client->muted)
            lws_rx_flow_control(client->wsi, 0);
        client->closing = client->muted = true;
        return 0;
    }
    int result = read_request(client, &err);
    mb_bytes_free(&client->body);
    if (result < 0)
        return refuse(client, (struct mb_http_refusal){mb_http_parse_status(result), err.what});
    return begin_task(client);
}

static void collect_reply(struct mb_http_client *client)
{
    struct mb_frame reply;
    if (mb_http_frames_take(&client->task.in, &reply)) {
        int status = mb_http_reply_status(&reply);
        answer(client, status, "application/json", reply.bytes, reply.size);
        mb_http_task_end(&client->task);
    } else if (client->task.state == MB_WORKER_GONE) {
        (void)refuse(client, mb_http_worker_lost);
    }
}

int mb_http_writable(struct mb_http_client *client)
{
    if (client->phase == MB_AWAITING)
        collect_reply(client);
    if (client->phase != MB_ANSWERING)
        return 0;
    MB_TRY(write_piece(client));
    if (client->answered < client->answer.size || lws_partial_buffered(client->wsi)) {
        lws_callback_on_writable(client->wsi);
        return 0;
    }
    mb_bytes_free(&client->answer);
    client->answered = 0;
    client->phase = MB_IDLE;
    return client->closing || lws_http_transaction_completed(client->wsi) != 0 ? -1 : 0;
}
