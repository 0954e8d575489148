/* Grabs, the focus, and choosing input events.
 *
 * Every grab is made asynchronous: a synchronous one freezes a device, and can look at an event and
 * then let it go on to another client. */
#include "x11/rules.h"

#include <string.h>

enum {
    ATTENTION_SECONDS = 5,
    CORE_POINTER = 2,
    CORE_KEYBOARD = 3,
    /* XInput's events, by number: a device or its properties changed, and raw motion. */
    ROOT_DEVICE_EVENTS = 1 << 1 | 1 << 11 | 1 << 12 | 1 << 17,
};

void mb_x_note_use(const struct mb_x_connection *conn)
{
    conn->group->own_state = UINT16_MAX;
    if (conn->synced >= conn->stale_until)
        conn->group->used_until = conn->group->server->now + ATTENTION_SECONDS;
}

void mb_x_note_invitation(const struct mb_x_connection *conn)
{
    if (conn->synced >= conn->stale_until)
        conn->group->invited_until = conn->group->server->now + ATTENTION_SECONDS;
}

static bool is_in_use(const struct mb_x_request *request)
{
    const struct mb_x_group *group = request->conn->group;
    return group->server->now < group->used_until;
}

static enum mb_x_verdict pass_asynchronous(const struct mb_x_request *request, size_t modes_at)
{
    memset(request->body + modes_at, XCB_GRAB_MODE_ASYNC, 2);
    return MB_X_PASS;
}

/* Toolkits treat a failed grab as an error, so a grab on the client's own window is answered with
 * success. */
static enum mb_x_verdict refuse_grab(struct mb_x_request *request)
{
    bool own = mb_x_owns(request->conn, mb_x_word(request, 0));
    request->awaited.status = own ? XCB_GRAB_STATUS_SUCCESS : XCB_GRAB_STATUS_ALREADY_GRABBED;
    return MB_X_REFUSE;
}

enum mb_x_verdict mb_x_grab_pointer(struct mb_x_request *request)
{
    if (!is_in_use(request) || !mb_x_owns(request->conn, mb_x_word(request, 0)))
        return refuse_grab(request);
    return pass_asynchronous(request, 6);
}

enum mb_x_verdict mb_x_grab_button(struct mb_x_request *request)
{
    return pass_asynchronous(request, 6);
}

/* A menu works without it: keys come to the window that has the focus, and toolkits route them. */
enum mb_x_verdict mb_x_grab_keyboard(struct mb_x_request *request)
{
    return refuse_grab(request);
}

enum mb_x_verdict mb_x_grab_key(struct mb_x_request *request)
{
    return pass_asynchronous(request, 7);
}

enum mb_x_verdict mb_x_grab_device(struct mb_x_request *request)
{
    if (!is_in_use(request) || mb_x_get16(request->conn, request->body + 12) != CORE_POINTER)
        return MB_X_REFUSE;
    return pass_asynchronous(request, 14);
}

enum mb_x_verdict mb_x_warp_pointer(struct mb_x_request *request)
{
    return is_in_use(request) ? MB_X_PASS : MB_X_REFUSE;
}

enum mb_x_verdict mb_x_set_focus(struct mb_x_request *request)
{
    const struct mb_x_group *group = request->conn->group;
    if (group->server->now < group->invited_until)
        return MB_X_PASS;
    uint32_t holder = group->server->keyboard_holder(group->server);
    return holder == XCB_NONE || mb_x_may_see(request->conn, holder) ? MB_X_PASS : MB_X_REFUSE;
}

enum mb_x_verdict mb_x_set_device_focus(struct mb_x_request *request)
{
    return mb_x_get16(request->conn, request->body + 8) == CORE_KEYBOARD ? mb_x_set_focus(request)
                                                                         : MB_X_REFUSE;
}

void mb_x_focus(struct mb_x_reply *reply)
{
    if (mb_x_get32(reply->conn, reply->bytes + 8) != XCB_INPUT_FOCUS_POINTER_ROOT)
        mb_x_hide_window(reply->conn, reply->bytes + 8);
}

enum mb_x_verdict mb_x_select_device_events(struct mb_x_request *request)
{
    if (!mb_x_is_root(request->conn->group->server, mb_x_word(request, 0)))
        return MB_X_PASS;
    bool cut = false;
    for (size_t at = 2; at < request->words;) {
        size_t words = mb_x_get16(request->conn, request->body + 4 * at++ + 2);
        if (words > request->words - at)
            return MB_X_MALFORMED;
        uint8_t *mask = request->body + 4 * at;
        for (size_t i = 0; i < 4 * words; i++) {
            uint8_t kept = i < 4 ? mask[i] & (ROOT_DEVICE_EVENTS >> 8 * i) : 0;
            cut = cut || kept != mask[i];
            mask[i] = kept;
        }
        at += words;
    }
    if (cut)
        mb_x_report_denial(request);
    return MB_X_PASS;
}
