/* SendEvent: to the group itself, to the window manager about the group's own windows, and to
 * whoever is waiting for the clipboard. */
#include "x11/rules.h"

/* The words of the request. The event starts at TYPE. */
enum { DESTINATION, EVENT_MASK, TYPE, FIRST, SECOND, THIRD, FOURTH, FIFTH };
enum { FROM_AN_APPLICATION = 1 };

static enum mb_x_role role_at(const struct mb_x_request *request, size_t index)
{
    return mb_x_role_of(request->conn->group->server, mb_x_word(request, index));
}

static bool is_about_own_window(const struct mb_x_request *request, uint8_t type)
{
    const struct mb_x_connection *conn = request->conn;
    if (type == XCB_UNMAP_NOTIFY || type == XCB_CONFIGURE_REQUEST)
        return mb_x_word(request, FIRST) == mb_x_word(request, DESTINATION) &&
               mb_x_owns(conn, mb_x_word(request, SECOND));
    if (type != XCB_CLIENT_MESSAGE || request->body[4 * TYPE + 1] != 32)
        return false;
    enum mb_x_role role = role_at(request, SECOND);
    if (role == MB_X_WM_PROTOCOLS)
        return role_at(request, THIRD) == MB_X_WM_PING &&
               mb_x_word(request, FIRST) == mb_x_word(request, DESTINATION) &&
               mb_x_owns(conn, mb_x_word(request, FIFTH));
    /* A window manager trusts a request that claims to come from a pager. */
    if (role == MB_X_WM_ACTIVATE)
        mb_x_set_word(request, THIRD, FROM_AN_APPLICATION);
    return (role == MB_X_WM_MESSAGE || role == MB_X_WM_ACTIVATE) &&
           mb_x_owns(conn, mb_x_word(request, FIRST));
}

/* With no mask an event goes to the window's maker alone, and not to others who watch it. */
enum mb_x_verdict mb_x_send_event(struct mb_x_request *request)
{
    const struct mb_x_connection *conn = request->conn;
    uint32_t destination = mb_x_word(request, DESTINATION), mask = XCB_EVENT_MASK_NO_EVENT;
    uint8_t type = request->body[4 * TYPE] & 0x7f;
    bool allowed;
    if (mb_x_is_root(conn->group->server, destination)) {
        allowed = is_about_own_window(request, type);
        mask = XCB_EVENT_MASK_SUBSTRUCTURE_REDIRECT | XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY;
    } else if (mb_x_owns(conn, destination)) {
        /* It may not offer itself the focus. */
        allowed = type != XCB_GE_GENERIC &&
                  (type != XCB_CLIENT_MESSAGE || role_at(request, THIRD) != MB_X_WM_TAKE_FOCUS);
    } else {
        allowed = type == XCB_SELECTION_NOTIFY && mb_x_word(request, SECOND) == destination &&
                  mb_x_in_transfer(conn, destination, mb_x_word(request, FIFTH));
    }
    request->data = false; /* whether it goes on to the window's ancestors */
    mb_x_set_word(request, EVENT_MASK, mask);
    return allowed ? MB_X_PASS : MB_X_REFUSE;
}
