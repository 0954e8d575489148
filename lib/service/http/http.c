/* HTTP requests and their answers, one at a time on each connection.
 *
 * A connection stays open only after a POST that succeeded, and that nothing followed before its
 * answer. Whatever does follow is discarded, so it is never taken for a request. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/http/messages.h"

#include <inttypes.h>

enum { BODY_SECONDS = 60, KEEP_ALIVE_SECONDS = 60, IGNORED_BODY_BYTES_MAX = 4096 };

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
                   {408, "Request Timeout"},
                   {409, "Conflict"},
                   {411, "Length Required"},
                   {413, "Content Too Large"},
                   {414, "URI Too Long"},
                   {426, "Upgrade Required\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13"},
                   {429, "Too Many Requests\r\nRetry-After: 1"},
                   {431, "Request Header Fields Too Large"},
                   {501, "Not Implemented"},
                   {503, "Service Unavailable\r\nRetry-After: 1"},
                   {505, "HTTP Version Not Supported"}};
    for (size_t i = 0; i < MB_COUNT(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "Internal Server Error";
}

static void answer(struct mb_http_client *client, int status, const char *type, const char *bytes,
                   size_t size)
{
    char head[1024], allow[40] = "";
    const char *methods = mb_http_route_methods(client->path);
    if (status == 405)
        snprintf(allow, sizeof allow, "Allow: %s\r\n", methods != NULL ? methods : "");
    client->closing =
        client->closing || client->unread || status != 200 || mb_http_frontend.stopping;
    int length = snprintf(
        head, sizeof head,
        "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\n"
        "Content-Security-Policy: default-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; frame-ancestors 'none'\r\n%sConnection: %s\r\n\r\n",
        status, phrase_of(status), type, size, allow, client->closing ? "close" : "keep-alive");
    mb_bytes_add(&client->answer, head, (size_t)length);
    mb_bytes_add(&client->answer, bytes, mb_equal(client->method, "HEAD") ? 0 : size);
    if (status != 200 || !mb_equal(client->path, "/healthz"))
        mb_http_log_request(client, status);
    client->phase = MB_ANSWERING;
    mb_http_set_deadline(client, MB_ANSWER_SECONDS);
}

static void refuse(struct mb_http_client *client, struct mb_http_refusal refusal)
{
    MB_SCOPED_BYTES(text);
    mb_http_add_json(&text, mb_http_explain(client, refusal));
    mb_http_task_end(&client->task);
    mb_bytes_free(&client->body);
    answer(client, refusal.status, "application/json", text.data, text.size);
}

static uint64_t body_limit(const struct mb_http_client *client)
{
    /* Pages need no token, so a stranger must not be able to fill the memory through them. */
    if (!mb_equal(client->method, "POST"))
        return IGNORED_BODY_BYTES_MAX;
    return mb_equal(client->path, "/upload") ? mb_http_frontend.site->upload_size
                                             : MB_REQUEST_BYTES_MAX;
}

static struct mb_http_refusal too_large(const struct mb_http_client *client)
{
    static char why[80];
    snprintf(why, sizeof why, "the body is larger than %" PRIu64 " bytes", body_limit(client));
    return (struct mb_http_refusal){413, why};
}

static struct mb_http_refusal await_body(struct mb_http_client *client,
                                         const struct mb_http_head *head)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    bool posts = mb_equal(head->method, "POST");
    if (head->length > body_limit(client))
        return too_large(client);
    struct mb_http_refusal refusal = posts ? mb_http_task_admit(client, head->length)
                                           : mb_http_room_for(client, 0, head->length);
    if (refusal.status != 0)
        return refusal;
    snprintf(client->type, sizeof client->type, "%s",
             mb_bytes_text(&head->fields[MB_CONTENT_TYPE]));
    client->phase = MB_READING;
    client->promised = head->length;
    client->chunked = head->chunked;
    client->chunks = (struct mb_http_chunks){0};
    client->closing = !head->persistent || !posts;
    if (mb_http_field_lists(head, MB_EXPECT, "100-continue"))
        mb_bytes_add(&client->answer, go_on, strlen(go_on));
    return refusal;
}

static struct mb_http_refusal read_head(struct mb_http_client *client, size_t fresh)
{
    __attribute__((cleanup(mb_http_head_free))) struct mb_http_head head = {0};
    struct mb_bytes *in = &client->in;
    size_t seen = in->size - fresh;
    if (seen == 0) {
        mb_bytes_drop(in, strspn(in->data, "\r\n")); /* some clients end a body so */
        client->began = mb_now();
        client->method[0] = client->path[0] = '\0';
        /* Never later than it was, or empty lines would keep a connection for ever. */
        if (in->size > 0 && client->deadline > mb_now() + MB_PATIENCE_SECONDS * (int64_t)MB_SECOND)
            mb_http_set_deadline(client, MB_PATIENCE_SECONDS);
    }
    size_t size = mb_http_head_size(in, seen);
    if (size == 0 && in->size <= MB_HEAD_BYTES_MAX)
        return (struct mb_http_refusal){0};
    client->unread = true;
    struct mb_http_refusal refusal =
        mb_http_head_parse(in->data, size > 0 ? size : in->size, &head);
    memcpy(client->method, head.method, sizeof head.method);
    memcpy(client->path, head.path, sizeof head.path);
    mb_bytes_drop(in, size);
    bool is_websocket = mb_http_field_lists(&head, MB_UPGRADE, "websocket");
    if (refusal.status == 0)
        refusal = mb_http_route_admit(client, &head, is_websocket);
    if (refusal.status != 0)
        return refusal;
    return is_websocket ? mb_http_websocket_open(client, &head) : await_body(client, &head);
}

static struct mb_http_refusal serve(struct mb_http_client *client)
{
    const struct mb_http_page *page;
    client->unread = client->in.size > 0;
    struct mb_http_refusal refusal = mb_http_route_serve(client, &page);
    mb_bytes_free(&client->body);
    if (page != NULL) {
        answer(client, 200, page->type, page->bytes, page->size);
    } else if (refusal.status == 0 && (refusal = mb_http_task_admit(client, 0)).status == 0) {
        client->phase = MB_AWAITING;
        client->deadline = 0;
        mb_http_task_begin(client, false);
    }
    return refusal;
}

static struct mb_http_refusal read_chunks(struct mb_http_client *client)
{
    struct mb_http_refusal refusal =
        mb_http_chunks_take(&client->chunks, &client->in, &client->body, body_limit(client));
    if (refusal.status != 0)
        return refusal.status == 413 ? too_large(client) : refusal;
    refusal = mb_http_room_for(client, client->promised, client->body.size - client->promised);
    client->promised = client->body.size;
    return refusal.status == 0 && client->chunks.next == MB_CHUNKS_DONE ? serve(client) : refusal;
}

static struct mb_http_refusal read_body(struct mb_http_client *client)
{
    int64_t last = client->began + BODY_SECONDS * (int64_t)MB_SECOND;
    mb_http_set_deadline(client, MB_PATIENCE_SECONDS);
    client->deadline = client->deadline < last ? client->deadline : last;
    if (client->chunked)
        return read_chunks(client);
    size_t left = client->promised - client->body.size;
    size_t size = client->in.size < left ? client->in.size : left;
    mb_bytes_add(&client->body, client->in.data, size);
    mb_bytes_drop(&client->in, size);
    return size == left ? serve(client) : (struct mb_http_refusal){0};
}

void mb_http_receive(struct mb_http_client *client, size_t fresh)
{
    struct mb_http_refusal refusal = {0};
    if (client->phase == MB_IDLE)
        refusal = read_head(client, fresh);
    if (client->phase == MB_READING)
        refusal = read_body(client);
    if (refusal.status != 0)
        refuse(client, refusal);
    if (client->phase != MB_IDLE && client->phase != MB_READING && client->in.size > 0) {
        client->unread = client->closing = true;
        mb_bytes_free(&client->in);
    }
}

void mb_http_time_out(struct mb_http_client *client)
{
    if (client->phase == MB_READING || (client->phase == MB_IDLE && client->in.size > 0))
        refuse(client, mb_http_frontend.stopping
                           ? (struct mb_http_refusal){503, "the server is stopping"}
                           : (struct mb_http_refusal){408, "the request came too slowly"});
    else
        mb_http_drop(client);
}

static void collect_reply(struct mb_http_client *client)
{
    struct mb_frame reply;
    if (mb_http_frames_take(&client->task.in, &reply)) {
        int status = mb_http_reply_status(&reply);
        answer(client, status, "application/json", reply.bytes, reply.size);
        mb_http_task_end(&client->task);
    } else if (client->task.state == MB_WORKER_GONE) {
        refuse(client, mb_http_worker_lost);
    }
}

void mb_http_advance(struct mb_http_client *client)
{
    if (client->phase == MB_AWAITING)
        collect_reply(client);
    if (!mb_http_flush(client) || client->phase != MB_ANSWERING)
        return;
    if (client->unread) {
        mb_http_linger(client);
    } else if (client->closing || client->ended || mb_http_frontend.stopping) {
        mb_http_drop(client);
    } else {
        client->phase = MB_IDLE;
        mb_http_set_deadline(client, KEEP_ALIVE_SECONDS);
    }
}
