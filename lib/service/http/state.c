/* The frontend's shared state, and its log of requests. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "output/json.h"
#include "service/http/messages.h"

struct mb_http_frontend mb_http_frontend;

void mb_http_log_request(const struct mb_http_client *client, int status)
{
    mb_http_log("request",
                json_pack("{s:s, s:s, s:o, s:i, s:f}", "client", client->address, "method",
                          client->method, "path", mb_json_text(client->path), "status", status,
                          "seconds", (double)(mb_now() - client->began) / MB_SECOND));
}
