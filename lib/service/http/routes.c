/* What each path is for. */
#include "service/http/frontend.h"

#include "base/text.h"
#include "service/http/requests.h"

static const struct mb_http_page *page_at(const char *path)
{
    MB_EACH(page, &mb_http_frontend.site->pages)
        if (mb_equal(page->path, path))
            return page;
    return NULL;
}

const char *mb_http_route_methods(const char *path)
{
    if (mb_equal(path, "/upload") || mb_equal(path, "/run") || mb_equal(path, "/check"))
        return "POST";
    if (mb_starts_with(path, "/upload/") || mb_starts_with(path, "/sandbox/"))
        return "DELETE";
    return mb_equal(path, "/checks") || page_at(path) != NULL ? "GET, HEAD" : NULL;
}

static struct mb_http_refusal judge_method(const struct mb_http_head *head)
{
    static char why[80];
    const char *methods = mb_http_route_methods(head->path);
    bool reads = mb_equal(head->method, "GET") || mb_equal(head->method, "HEAD");
    if (methods == NULL && mb_equal(head->method, "POST"))
        return (struct mb_http_refusal){404, "POST to /upload, /run or /check"};
    if (methods == NULL && mb_equal(head->method, "DELETE"))
        return (struct mb_http_refusal){404, "DELETE /sandbox/ID or /upload/ID"};
    if (methods == NULL && reads)
        return (struct mb_http_refusal){404, "there is nothing at this path"};
    if (methods == NULL)
        return (struct mb_http_refusal){405, "the methods are GET, HEAD, POST and DELETE"};
    snprintf(why, sizeof why, "that method is not allowed here; use %s", methods);
    if (!mb_equal(methods, reads ? "GET, HEAD" : head->method))
        return (struct mb_http_refusal){405, why};
    if (mb_equal(methods, "POST") && !head->chunked && !mb_http_field(head, MB_CONTENT_LENGTH))
        return (struct mb_http_refusal){411, "give a Content-Length, or send the body in chunks"};
    return (struct mb_http_refusal){0};
}

struct mb_http_refusal mb_http_route_admit(const struct mb_http_client *client,
                                           const struct mb_http_head *head, bool is_websocket)
{
    const struct mb_http_page *page = is_websocket ? NULL : page_at(head->path);
    struct mb_http_refusal refusal = {0};
    if (mb_http_frontend.stopping)
        return (struct mb_http_refusal){503, "the server is stopping"};
    if (client->surplus)
        return (struct mb_http_refusal){503, "the server has too many connections"};
    if (!mb_equal(head->path, "/healthz"))
        refusal = mb_http_authorize(head, page == NULL || page->needs_token);
    if (refusal.status != 0)
        return refusal;
    if (!is_websocket)
        return judge_method(head);
    if (!mb_equal(head->path, "/run") && !mb_equal(head->path, "/"))
        return (struct mb_http_refusal){404, "the WebSocket is at /run"};
    return refusal;
}

static int read_post(struct mb_http_client *client, struct mb_err *err)
{
    struct mb_bytes *frames = &client->task.out;
    if (mb_equal(client->path, "/upload"))
        return mb_http_parse_upload(client->type, &client->body, frames, err);
    json_auto_t *request = NULL;
    MB_TRY(mb_http_parse_object(&client->body, &request, err));
    return mb_equal(client->path, "/run") ? mb_http_parse_run(request, false, frames, err)
                                          : mb_http_parse_check(request, frames, err);
}

struct mb_http_refusal mb_http_route_serve(struct mb_http_client *client,
                                           const struct mb_http_page **page)
{
    static struct mb_err err;
    const char *path = client->path;
    int result = 0;
    *page = NULL;
    if (mb_equal(client->method, "POST")) {
        result = read_post(client, &err);
    } else if (mb_equal(client->method, "DELETE")) {
        const char *id = strchrnul(path + 1, '/') + 1;
        mb_http_frame_add(&client->task.out,
                          mb_starts_with(path, "/upload/") ? MB_FRAME_DELETE_UPLOAD
                                                           : MB_FRAME_DELETE_SANDBOX,
                          id, strlen(id));
    } else if ((*page = page_at(path)) == NULL) {
        mb_http_frame_add(&client->task.out, MB_FRAME_LIST_CHECKS, NULL, 0);
    }
    return (struct mb_http_refusal){result < 0 ? mb_http_parse_status(result) : 0, err.what};
}
