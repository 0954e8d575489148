/* Filters events on their way to a client. Any client can forge an event with SendEvent, so a sent
 * event never counts as input from the user. */
#include "x11/rules.h"

#include <string.h>

enum { SENT = 0x80 };

enum xkb_event { XKB_NEW_KEYBOARD, XKB_MAP, XKB_STATE, XKB_NAMES = 6, XKB_COMPATIBILITY };
enum { XKB_BUTTONS_AT = 24, XKB_CHANGED_AT = 26, XKB_CAUSE_AT = 28 };

enum device_event {
    DEVICE_CHANGED = 1,
    DEVICE_KEY_PRESS,
    DEVICE_KEY_RELEASE,
    DEVICE_BUTTON_PRESS,
    DEVICE_BUTTON_RELEASE,
    DEVICE_MOTION,
    DEVICE_FOCUS_OUT = 10,
    DEVICE_HIERARCHY,
    DEVICE_PROPERTY,
    DEVICE_RAW_MOTION = 17,
    DEVICE_TOUCH_BEGIN,
    DEVICE_TOUCH_END = 20,
    DEVICE_FIRST_GESTURE = 27,
    DEVICE_LAST_GESTURE = 32,
};
enum { DEVICE_AT = 10, DEVICE_WINDOW_AT = 24, DEVICE_SOURCE_AT = 52 };

/* XKB reports the modifiers of every window. Only the latest report is kept, until it matters. */
static void hold_state(struct mb_x_connection *conn, const uint8_t *event)
{
    uint8_t *held = conn->held_state;
    unsigned changed = held[0] != 0 ? mb_x_get16(conn, held + XKB_CHANGED_AT) : 0;
    memcpy(held, event, MB_X_EVENT_BYTES);
    mb_x_put16(conn, held + XKB_CHANGED_AT, changed | mb_x_get16(conn, event + XKB_CHANGED_AT));
    memset(held + XKB_BUTTONS_AT, 0, 2);
    memset(held + XKB_CAUSE_AT, 0, 4);
}

static void note_input(struct mb_x_connection *conn, const uint8_t *event, bool is_click)
{
    mb_x_note_use(conn);
    if (is_click)
        mb_x_note_invitation(conn);
    if (conn->held_state[0] == 0)
        return;
    memcpy(conn->held_state + 2, event + 2, 2); /* sequence numbers never go back */
    mb_bytes_add(&conn->to_client, conn->held_state, MB_X_EVENT_BYTES);
    conn->held_state[0] = 0;
}

static bool admit_device_event(struct mb_x_connection *conn, uint8_t *event, size_t size)
{
    unsigned type = mb_x_get16(conn, event + 8);
    if (type == DEVICE_CHANGED)
        mb_x_censor_device_change(conn, event, size);
    if (type == DEVICE_CHANGED || type == DEVICE_HIERARCHY || type == DEVICE_PROPERTY ||
        type == DEVICE_RAW_MOTION)
        return true;
    if (size < DEVICE_SOURCE_AT + 2 ||
        mb_x_creator(conn, mb_x_get32(conn, event + DEVICE_WINDOW_AT)) == NULL)
        return false;
    /* A keyboard's own events, unlike its master's, follow the pointer and not the focus. */
    bool is_key = type == DEVICE_KEY_PRESS || type == DEVICE_KEY_RELEASE;
    if (is_key && memcmp(event + DEVICE_AT, event + DEVICE_SOURCE_AT, 2) == 0)
        return false;
    bool is_click = type == DEVICE_BUTTON_PRESS || type == DEVICE_TOUCH_BEGIN;
    if (is_key || is_click || type == DEVICE_BUTTON_RELEASE)
        note_input(conn, event, is_click);
    if (type >= DEVICE_MOTION && type <= DEVICE_FOCUS_OUT)
        mb_x_censor_device_event(conn, event, size, type == DEVICE_MOTION);
    return type <= DEVICE_FOCUS_OUT || (type >= DEVICE_TOUCH_BEGIN && type <= DEVICE_TOUCH_END) ||
           (type >= DEVICE_FIRST_GESTURE && type <= DEVICE_LAST_GESTURE);
}

static bool is_event_of(const struct mb_x_server *server, enum mb_x_family family, unsigned type,
                        unsigned count)
{
    unsigned first = server->families[family].first_event;
    return first != 0 && type >= first && type < first + count;
}

static bool admit_extension_event(struct mb_x_connection *conn, const uint8_t *event, unsigned type)
{
    const struct mb_x_server *server = conn->group->server;
    if (!is_event_of(server, MB_X_XKB, type, 1))
        return is_event_of(server, MB_X_SHAPE, type, 1) ||
               is_event_of(server, MB_X_XFIXES, type, 1) ||
               is_event_of(server, MB_X_RANDR, type, 2);
    if (event[1] == XKB_STATE)
        hold_state(conn, event);
    return event[1] == XKB_NEW_KEYBOARD || event[1] == XKB_MAP || event[1] == XKB_NAMES ||
           event[1] == XKB_COMPATIBILITY;
}

static bool admit_message(const struct mb_x_connection *conn, const uint8_t *event)
{
    const struct mb_x_server *server = conn->group->server;
    if (mb_x_creator(conn, mb_x_get32(conn, event + 4)) == NULL)
        return false;
    if (mb_x_role_of(server, mb_x_get32(conn, event + 8)) == MB_X_WM_PROTOCOLS && event[1] == 32 &&
        mb_x_role_of(server, mb_x_get32(conn, event + 12)) == MB_X_WM_TAKE_FOCUS)
        mb_x_note_invitation(conn);
    return true;
}

/* An old client names no property, and means the target. */
static void note_selection_request(const struct mb_x_connection *conn, const uint8_t *event)
{
    uint32_t property = mb_x_get32(conn, event + 24);
    mb_x_begin_transfer(conn, mb_x_get32(conn, event + 12),
                        property != XCB_NONE ? property : mb_x_get32(conn, event + 20));
}

bool mb_x_admit_event(struct mb_x_connection *conn, uint8_t *event, size_t size)
{
    unsigned type = event[0] & ~SENT;
    bool real = !(event[0] & SENT);
    switch (type) {
    case XCB_KEY_PRESS:
    case XCB_KEY_RELEASE:
    case XCB_BUTTON_PRESS:
    case XCB_BUTTON_RELEASE:
        if (real)
            note_input(conn, event, type == XCB_BUTTON_PRESS);
        return true;
    case XCB_MOTION_NOTIFY:
    case XCB_ENTER_NOTIFY:
    case XCB_LEAVE_NOTIFY:
        if (real)
            mb_x_censor_pointer_event(conn, event, type == XCB_MOTION_NOTIFY);
        return true;
    case XCB_KEYMAP_NOTIFY:
        memset(event + 1, 0, MB_X_EVENT_BYTES - 1);
        return true;
    case XCB_REPARENT_NOTIFY:
        if (real)
            mb_x_note_frame(conn, mb_x_get32(conn, event + 12));
        return true;
    case XCB_PROPERTY_NOTIFY:
        return mb_x_may_read_property(conn, mb_x_get32(conn, event + 4),
                                      mb_x_get32(conn, event + 8));
    case XCB_SELECTION_REQUEST:
        if (real)
            note_selection_request(conn, event);
        mb_x_restore_selection(conn, event + 16);
        return true;
    case XCB_SELECTION_CLEAR:
    case XCB_SELECTION_NOTIFY:
        mb_x_restore_selection(conn, event + 12);
        return true;
    case XCB_CLIENT_MESSAGE:
        return admit_message(conn, event);
    case XCB_GE_GENERIC:
        return real && event[1] == conn->group->server->families[MB_X_XINPUT].opcode &&
               admit_device_event(conn, event, size);
    default:
        return type < XCB_GE_GENERIC || admit_extension_event(conn, event, type);
    }
}
