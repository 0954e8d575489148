/* Making and arranging windows.
 *
 * A window with no background keeps what was on the screen beneath it, where its owner can read it.
 * So each gets one, and only an inner window may borrow its parent's. */
#include "x11/rules.h"

#include <string.h>

enum { CREATE_CLASS_AT = 18, CREATE_MASK = 6, CHANGE_MASK = 1, CHILD_COUNT_AT = 16 };

static enum mb_x_verdict keep_opaque(const struct mb_x_request *request, size_t mask_at)
{
    uint32_t mask = mb_x_word(request, mask_at);
    if (!(mask & XCB_CW_BACK_PIXMAP))
        return MB_X_PASS;
    uint32_t pixmap = mb_x_word(request, mask_at + 1);
    if (pixmap > XCB_BACK_PIXMAP_PARENT_RELATIVE)
        return mb_x_owns(request->conn, pixmap) ? MB_X_PASS : MB_X_REFUSE;
    if (mask & XCB_CW_BACK_PIXEL)
        return MB_X_PASS;
    uint8_t *marks = mb_x_marks(request->conn, mb_x_word(request, 0));
    if (pixmap == XCB_BACK_PIXMAP_PARENT_RELATIVE && marks != NULL && !(*marks & MB_X_TOP_LEVEL)) {
        *marks |= MB_X_SEE_THROUGH;
        return MB_X_PASS;
    }
    mb_x_set_word(request, mask_at, mask ^ (XCB_CW_BACK_PIXMAP | XCB_CW_BACK_PIXEL));
    mb_x_set_word(request, mask_at + 1, 0);
    return MB_X_PASS;
}

static void add_background(struct mb_x_request *request)
{
    const size_t before = 4 * (CREATE_MASK + 1);
    memcpy(request->spare, request->body, before);
    memcpy(request->spare + before + 4, request->body + before, 4 * request->words - before);
    request->body = request->spare;
    request->words++;
    mb_x_set_word(request, CREATE_MASK, mb_x_word(request, CREATE_MASK) | XCB_CW_BACK_PIXEL);
    mb_x_set_word(request, CREATE_MASK + 1, 0);
}

/* The class is always spelt out, so that the server cannot take it for another. */
static bool settle_input_only(const struct mb_x_request *request, uint32_t parent)
{
    const struct mb_x_connection *conn = request->conn, *maker = mb_x_creator(conn, parent);
    uint16_t class = mb_x_get16(conn, request->body + CREATE_CLASS_AT);
    if (class == XCB_WINDOW_CLASS_COPY_FROM_PARENT)
        class = maker != NULL && *mb_x_marks(maker, parent) & MB_X_INPUT_ONLY
                    ? XCB_WINDOW_CLASS_INPUT_ONLY
                    : XCB_WINDOW_CLASS_INPUT_OUTPUT;
    mb_x_put16(conn, request->body + CREATE_CLASS_AT, class);
    return class == XCB_WINDOW_CLASS_INPUT_ONLY;
}

enum mb_x_verdict mb_x_create_window(struct mb_x_request *request)
{
    const struct mb_x_connection *conn = request->conn;
    uint32_t parent = mb_x_word(request, 1);
    uint8_t *marks = mb_x_marks(conn, mb_x_word(request, 0));
    if (marks == NULL)
        return MB_X_REFUSE;
    /* If CreateWindow were refused, the client's later requests on the window would fail. So it is
     * created under the root instead. */
    const struct mb_x_server *server = conn->group->server;
    if (!mb_x_owns(conn, parent) && !mb_x_is_root(server, parent)) {
        mb_x_report_denial(request);
        mb_x_set_word(request, 1, parent = server->roots[0]);
    }
    bool input_only = settle_input_only(request, parent);
    *marks = (*marks & ~MB_X_INPUT_ONLY) | MB_X_WINDOW | (input_only ? MB_X_INPUT_ONLY : 0) |
             (mb_x_is_root(server, parent) ? MB_X_TOP_LEVEL : 0);
    if (!input_only &&
        !(mb_x_word(request, CREATE_MASK) & (XCB_CW_BACK_PIXMAP | XCB_CW_BACK_PIXEL)))
        add_background(request);
    return keep_opaque(request, CREATE_MASK);
}

/* Of another's window, only a few events can be asked for; events.c filters those again. */
enum mb_x_verdict mb_x_change_window(struct mb_x_request *request)
{
    const struct mb_x_connection *conn = request->conn;
    uint32_t window = mb_x_word(request, 0), allowed = XCB_EVENT_MASK_PROPERTY_CHANGE;
    if (mb_x_owns(conn, window))
        return keep_opaque(request, CHANGE_MASK);
    if (mb_x_word(request, CHANGE_MASK) != XCB_CW_EVENT_MASK)
        return MB_X_REFUSE;
    if (mb_x_is_root(conn->group->server, window))
        allowed |= XCB_EVENT_MASK_STRUCTURE_NOTIFY;
    else if (!mb_x_in_transfer(conn, window, 0))
        return window == conn->group->wm_check || mb_x_may_see(conn, window) ? MB_X_IGNORE
                                                                             : MB_X_REFUSE;
    uint32_t events = mb_x_word(request, CHANGE_MASK + 1);
    if (events & ~(allowed | XCB_EVENT_MASK_STRUCTURE_NOTIFY))
        mb_x_report_denial(request);
    mb_x_set_word(request, CHANGE_MASK + 1, events & allowed);
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_destroy_window(struct mb_x_request *request)
{
    uint8_t *marks = mb_x_marks(request->conn, mb_x_word(request, 0));
    /* The server would refuse a longer one, and keep the window. */
    if (marks != NULL && request->words == 1)
        *marks &= ~MB_X_WINDOW;
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_reparent_window(struct mb_x_request *request)
{
    const struct mb_x_connection *conn = request->conn;
    uint32_t window = mb_x_word(request, 0);
    uint8_t *marks = mb_x_marks(mb_x_creator(conn, window), window);
    if (!mb_x_is_root(conn->group->server, mb_x_word(request, 1)))
        return MB_X_PASS;
    if (*marks & MB_X_SEE_THROUGH)
        return MB_X_REFUSE;
    *marks |= MB_X_TOP_LEVEL;
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_configure_window(struct mb_x_request *request)
{
    unsigned mask = mb_x_get16(request->conn, request->body + 4);
    if (request->words != 2 + (size_t)__builtin_popcount(mask))
        return MB_X_MALFORMED;
    size_t sibling = 2 + (size_t)__builtin_popcount(mask & (XCB_CONFIG_WINDOW_SIBLING - 1));
    return !(mask & XCB_CONFIG_WINDOW_SIBLING) ||
                   mb_x_may_see(request->conn, mb_x_word(request, sibling))
               ? MB_X_PASS
               : MB_X_REFUSE;
}

void mb_x_query_tree(struct mb_x_reply *reply)
{
    const struct mb_x_connection *conn = reply->conn;
    mb_x_note_frame(conn, mb_x_get32(conn, reply->bytes + 12));
    size_t out = MB_X_EVENT_BYTES;
    for (size_t in = out; in < reply->size; in += 4)
        if (mb_x_may_see(conn, mb_x_get32(conn, reply->bytes + in))) {
            memmove(reply->bytes + out, reply->bytes + in, 4);
            out += 4;
        }
    mb_x_put16(conn, reply->bytes + CHILD_COUNT_AT, (out - MB_X_EVENT_BYTES) / 4);
    reply->size = out;
}

void mb_x_translate_coordinates(struct mb_x_reply *reply)
{
    mb_x_hide_window(reply->conn, reply->bytes + 8);
}
