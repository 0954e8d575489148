/* One connection, whatever it speaks: sending to it, closing it, and logging its requests. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/fd.h"
#include "output/json.h"
#include "service/http/messages.h"

#include <string.h>
#include <sys/socket.h>

enum { LINGER_SECONDS = 5, ID_DIGITS_MIN = 16 };

size_t mb_http_send(struct mb_http_client *client, const void *bytes, size_t size, int flags)
{
    ssize_t sent = send(client->socket, bytes, size, flags | MSG_NOSIGNAL);
    /* After an error, poll(2) reports it and the loop drops the client. */
    client->choked = sent <= 0;
    return sent > 0 ? (size_t)sent : 0;
}

bool mb_http_flush(struct mb_http_client *client)
{
    while (client->answered < client->answer.size && !client->choked)
        client->answered += mb_http_send(client, client->answer.data + client->answered,
                                         client->answer.size - client->answered, 0);
    if (client->answered < client->answer.size)
        return false;
    mb_bytes_free(&client->answer);
    client->answered = 0;
    return true;
}

void mb_http_give_up(struct mb_http_client *client)
{
    if (client->phase == MB_AWAITING)
        mb_http_log_request(client, 499); /* as proxies log a client that left */
    mb_http_task_end(&client->task);
    mb_bytes_free(&client->body);
    client->phase = MB_IDLE;
}

void mb_http_drop(struct mb_http_client *client)
{
    mb_http_give_up(client);
    client->phase = MB_GONE;
}

/* Closing a socket that has unread bytes resets the connection, which can lose the answer. */
void mb_http_linger(struct mb_http_client *client)
{
    mb_http_give_up(client);
    (void)shutdown(client->socket, SHUT_WR);
    client->phase = client->ended ? MB_GONE : MB_LINGERING;
    mb_http_set_deadline(client, mb_http_frontend.stopping ? 1 : LINGER_SECONDS);
}

json_t *mb_http_explain(const struct mb_http_client *client, struct mb_http_refusal refusal)
{
    json_t *facts = mb_http_refusal(refusal.status, refusal.why, false);
    if (refusal.status == 503 && mb_http_frontend.stopping)
        json_object_set_new(facts, "stopping", json_true());
    return client->websocket != NULL ? mb_http_event("error", facts) : facts;
}

/* An id is a secret, also in a path that is mistyped. */
static json_t *path_without_ids(const char *path)
{
    MB_SCOPED_BYTES(text);
    for (size_t digits; *path != '\0'; path += digits > 0 ? digits : 1) {
        digits = strspn(path, "0123456789abcdefABCDEF");
        if (digits >= ID_DIGITS_MIN)
            mb_bytes_add(&text, "ID", 2);
        else
            mb_bytes_add(&text, path, digits > 0 ? digits : 1);
    }
    return mb_json_text(mb_bytes_text(&text));
}

void mb_http_log_request(const struct mb_http_client *client, int status)
{
    mb_http_log("request",
                json_pack("{s:s, s:s, s:o, s:i, s:f}", "client", client->address, "method",
                          client->method, "path", path_without_ids(client->path), "status", status,
                          "seconds", (double)(mb_now() - client->began) / MB_SECOND));
}
