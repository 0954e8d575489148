/* Properties. One that may not be read appears not to exist. */
#include "x11/rules.h"

#include <string.h>

enum { FORMAT_AT = 1, ATOM_COUNT_AT = 8 };

bool mb_x_may_read_property(const struct mb_x_connection *conn, uint32_t window, uint32_t property)
{
    const struct mb_x_group *group = conn->group;
    enum mb_x_role role = mb_x_role_of(group->server, property);
    if (mb_x_is_root(group->server, window))
        return role == MB_X_SETTING || role == MB_X_WM_CHECK ||
               (role == MB_X_CUT_BUFFER && group->clipboard);
    if (window == group->wm_check && (role == MB_X_WM_CHECK || role == MB_X_WM_NAME))
        return true;
    return mb_x_creator(conn, window) != NULL ||
           (property != XCB_NONE && mb_x_in_transfer(conn, window, property));
}

static bool is_cut_buffer(const struct mb_x_request *request)
{
    const struct mb_x_server *server = request->conn->group->server;
    return mb_x_is_root(server, mb_x_word(request, 0)) &&
           mb_x_role_of(server, mb_x_word(request, 1)) == MB_X_CUT_BUFFER;
}

enum mb_x_verdict mb_x_change_property(struct mb_x_request *request)
{
    const struct mb_x_connection *conn = request->conn;
    uint32_t window = mb_x_word(request, 0), property = mb_x_word(request, 1);
    /* A window manager may kill the process that _NET_WM_PID names. A pid in the box's namespace
     * could name an unrelated process outside it. */
    if (mb_x_role_of(conn->group->server, property) == MB_X_WM_PID)
        return MB_X_IGNORE;
    if (is_cut_buffer(request))
        return conn->group->clipboard ? MB_X_PASS : MB_X_NO_CLIPBOARD;
    return mb_x_owns(conn, window) ||
                   (property != XCB_NONE && mb_x_in_transfer(conn, window, property))
               ? MB_X_PASS
               : MB_X_REFUSE;
}

enum mb_x_verdict mb_x_get_property(struct mb_x_request *request)
{
    const struct mb_x_connection *conn = request->conn;
    const struct mb_x_server *server = conn->group->server;
    uint32_t window = mb_x_word(request, 0), property = mb_x_word(request, 1);
    if (mb_x_owns(conn, window))
        return MB_X_PASS;
    if (!mb_x_may_read_property(conn, window, property))
        return is_cut_buffer(request) ? MB_X_NO_CLIPBOARD : MB_X_REFUSE;
    request->data = false; /* whether to delete it */
    request->awaited.special =
        mb_x_is_root(server, window) && mb_x_role_of(server, property) == MB_X_WM_CHECK;
    return MB_X_PASS;
}

void mb_x_property(struct mb_x_reply *reply)
{
    if (reply->special && reply->bytes[FORMAT_AT] == 32 && reply->size > MB_X_EVENT_BYTES)
        reply->conn->group->wm_check = mb_x_get32(reply->conn, reply->bytes + MB_X_EVENT_BYTES);
}

enum mb_x_verdict mb_x_list_properties(struct mb_x_request *request)
{
    request->awaited.special = mb_x_is_root(request->conn->group->server, mb_x_word(request, 0));
    return MB_X_PASS;
}

void mb_x_properties(struct mb_x_reply *reply)
{
    const struct mb_x_connection *conn = reply->conn;
    uint32_t root = conn->group->server->roots[0];
    size_t out = MB_X_EVENT_BYTES;
    for (size_t in = out; in < reply->size; in += 4)
        if (!reply->special ||
            mb_x_may_read_property(conn, root, mb_x_get32(conn, reply->bytes + in))) {
            memmove(reply->bytes + out, reply->bytes + in, 4);
            out += 4;
        }
    mb_x_put16(conn, reply->bytes + ATOM_COUNT_AT, (out - MB_X_EVENT_BYTES) / 4);
    reply->size = out;
}
