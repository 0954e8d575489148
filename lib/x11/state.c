/* The state of modifiers and buttons, which a client could poll to watch what is done elsewhere.
 * A group sees those that have been down ever since a key or a button last came to it. */
#include "x11/rules.h"

#include <string.h>

enum {
    LOCKS = XCB_MOD_MASK_LOCK | XCB_MOD_MASK_2,
    GROUP = 3 << 13,
    MODIFIERS = 0xff,
    CORE_BUTTONS = 0x1f00,
    BUTTON_SHIFT = 7, /* from XInput's mask of buttons to the core's */
    BUTTON_CLASS = 1,
    DEVICE_HEAD_BYTES = 12,
    /* XInput's state: four words of modifiers, one of groups, and then the buttons. */
    EFFECTIVE_AT = 12,
    BUTTONS_AT = 20,
};

static unsigned shown(const struct mb_x_connection *conn)
{
    return conn->group->own_state | LOCKS | GROUP;
}

/* Whenever the real state is seen, forget the modifiers and buttons that have been released. Those
 * in `exempt` are shown regardless. */
static void censor_core(const struct mb_x_connection *conn, uint8_t *state, unsigned exempt)
{
    conn->group->own_state &= mb_x_get16(conn, state);
    mb_x_put16(conn, state, mb_x_get16(conn, state) & (shown(conn) | exempt));
}

static void censor_device(const struct mb_x_connection *conn, uint8_t *bytes, size_t at,
                          size_t size, unsigned exempt)
{
    if (size < at + BUTTONS_AT)
        return;
    uint8_t *state = bytes + at;
    unsigned down = (mb_x_get32(conn, state) | mb_x_get32(conn, state + 4)) & MODIFIERS;
    conn->group->own_state &=
        down | (size > at + BUTTONS_AT ? state[BUTTONS_AT] << BUTTON_SHIFT : 0);
    for (size_t i = 0; i <= EFFECTIVE_AT; i += 4)
        mb_x_put32(conn, state + i, mb_x_get32(conn, state + i) & shown(conn) & MODIFIERS);
    for (size_t i = BUTTONS_AT; exempt == 0 && i < size - at; i++)
        state[i] &= i == BUTTONS_AT ? (shown(conn) & CORE_BUTTONS) >> BUTTON_SHIFT : 0;
}

/* While another client's button is down, that client has the motion. */
void mb_x_censor_pointer_event(const struct mb_x_connection *conn, uint8_t *event, bool is_motion)
{
    censor_core(conn, event + 28, is_motion ? CORE_BUTTONS : 0);
}

void mb_x_censor_device_event(const struct mb_x_connection *conn, uint8_t *event, size_t size,
                              bool is_motion)
{
    censor_device(conn, event, is_motion ? 60 : 52, size, is_motion ? CORE_BUTTONS : 0);
}

void mb_x_pointer(struct mb_x_reply *reply)
{
    mb_x_hide_window(reply->conn, reply->bytes + 12);
    censor_core(reply->conn, reply->bytes + 24, 0);
}

void mb_x_device_pointer(struct mb_x_reply *reply)
{
    mb_x_hide_window(reply->conn, reply->bytes + 12);
    censor_device(reply->conn, reply->bytes, 36, reply->size, 0);
}

void mb_x_keyboard_state(struct mb_x_reply *reply)
{
    static const uint8_t modifiers[] = {8, 9, 10, 18, 19, 20, 21, 22};
    const size_t locked = 11, buttons = 24;
    uint8_t *bytes = reply->bytes;
    reply->conn->group->own_state &= bytes[8] | mb_x_get16(reply->conn, bytes + buttons);
    for (size_t i = 0; i < sizeof modifiers; i++)
        bytes[modifiers[i]] &= shown(reply->conn) | bytes[locked];
    mb_x_put16(reply->conn, bytes + buttons,
               mb_x_get16(reply->conn, bytes + buttons) & shown(reply->conn));
}

/* Returns where a device's classes end. */
static size_t clear_buttons(const struct mb_x_connection *conn, uint8_t *bytes, size_t at,
                            size_t size, size_t classes)
{
    while (classes-- > 0 && at + 8 <= size) {
        size_t state = 4 * (((size_t)mb_x_get16(conn, bytes + at + 6) + 31) / 32);
        if (mb_x_get16(conn, bytes + at) == BUTTON_CLASS && at + 8 + state <= size)
            memset(bytes + at + 8, 0, state);
        at += 4 * (size_t)mb_x_get16(conn, bytes + at + 2);
    }
    return at;
}

void mb_x_censor_device_change(const struct mb_x_connection *conn, uint8_t *event, size_t size)
{
    clear_buttons(conn, event, MB_X_EVENT_BYTES, size, mb_x_get16(conn, event + 16));
}

void mb_x_devices(struct mb_x_reply *reply)
{
    const struct mb_x_connection *conn = reply->conn;
    for (size_t at = MB_X_EVENT_BYTES; at + DEVICE_HEAD_BYTES <= reply->size;) {
        size_t name = mb_x_padded(mb_x_get16(conn, reply->bytes + at + 8));
        at = clear_buttons(conn, reply->bytes, at + DEVICE_HEAD_BYTES + name, reply->size,
                           mb_x_get16(conn, reply->bytes + at + 6));
    }
}
