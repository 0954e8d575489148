/* Any bytes as a client's requests, and then as what the server answers. The first byte chooses the
 * byte order and the clipboard; the second, how the bytes are cut into reads. */
#include "fuzz.h"
#include "x11/rules.h"

enum { BASE = 0x100, ID_MASK = 0xff, ROOT = 0x42, FIRST_OPCODE = 127, FIRST_EVENT = 60 };

static uint32_t intern(const struct mb_x_server *server, const char *name)
{
    (void)server;
    return (uint32_t)strlen(name);
}

static uint32_t keyboard_holder(const struct mb_x_server *server)
{
    return server->own_base;
}

static void deny(struct mb_x_connection *conn, const char *what)
{
    require(conn != NULL && strlen(what) < 64);
}

static void make_server(struct mb_x_server *server)
{
    *server = (struct mb_x_server){.screen_count = 1,
                                   .roots = {ROOT},
                                   .id_mask = ID_MASK,
                                   .own_base = 2 * BASE,
                                   .words_max = 1 << 17,
                                   .intern = intern,
                                   .keyboard_holder = keyboard_holder};
    for (size_t i = MB_X_CORE + 1; i < MB_X_FAMILY_COUNT; i++) {
        server->families[i].opcode = FIRST_OPCODE + i;
        server->families[i].first_event = FIRST_EVENT + 4 * i;
    }
    for (size_t i = 0; i < mb_x_known_atom_count; i++)
        server->atoms[i] = i + 1;
}

static void open_conn(struct mb_x_connection *conn, bool big_endian)
{
    mb_bytes_add_zeros(&conn->from_client, 12)[0] = big_endian ? 'B' : 'l';
    require(mb_x_process_client(conn));
    uint8_t *welcome = mb_bytes_add_zeros(&conn->from_server, 20);
    welcome[0] = 1;
    mb_x_put16(conn, welcome + 6, 3);
    mb_x_put32(conn, welcome + 12, BASE);
    mb_x_put32(conn, welcome + 16, ID_MASK);
    require(mb_x_process_server(conn) && conn->phase == MB_X_OPEN);
    mb_bytes_free(&conn->to_server);
}

/* The server gets one whole request for each that was taken, and none that harms another. */
static void check_requests(const struct mb_x_connection *conn)
{
    uint16_t count = 0;
    for (size_t at = 0; at < conn->to_server.size; count++) {
        const uint8_t *request = (const uint8_t *)conn->to_server.data + at;
        size_t size = 4 * (size_t)mb_x_get16(conn, request + 2);
        require(size > 0 && size <= conn->to_server.size - at);
        require(request[0] != XCB_GRAB_SERVER && request[0] != XCB_GRAB_KEYBOARD &&
                request[0] != XCB_KILL_CLIENT && request[0] < FIRST_OPCODE + MB_X_FAMILY_COUNT);
        if (request[0] == XCB_DESTROY_WINDOW || request[0] == XCB_COPY_AREA)
            require((mb_x_get32(conn, request + 4) & ~ID_MASK) == BASE);
        at += size;
    }
    require(count == conn->sequence);
}

/* Each awaited reply is made of the input's bytes, so that every censor meets them. */
static void answer(struct mb_x_connection *conn, const uint8_t *data, size_t size)
{
    while (conn->awaited.size > 0) {
        struct mb_x_awaited awaited;
        memcpy(&awaited, conn->awaited.data, sizeof awaited);
        uint8_t *reply = mb_bytes_add_zeros(&conn->from_server, 32 + mb_x_padded(size));
        memcpy(reply + 8, data, size);
        reply[0] = 1;
        reply[1] = awaited.opcode == XCB_LIST_FONTS_WITH_INFO ? 0 : data[0];
        mb_x_put16(conn, reply + 2, awaited.sequence);
        mb_x_put32(conn, reply + 4, mb_x_padded(size) / 4);
        require(mb_x_process_server(conn));
    }
    mb_bytes_add(&conn->from_server, data, size);
    (void)mb_x_process_server(conn);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mb_x_server server;
    if (size < 3)
        return 0;
    make_server(&server);
    struct mb_x_group group = {.server = &server, .clipboard = data[0] & 2};
    struct mb_x_connection conn = {.deny = deny};
    mb_x_group_join(&conn, &group);
    open_conn(&conn, data[0] & 1);
    bool send_sync = true;
    for (size_t at = 2, piece = data[1] + 1U; send_sync && at < size; at += piece) {
        mb_bytes_add(&conn.from_client, data + at, piece < size - at ? piece : size - at);
        send_sync = mb_x_process_client(&conn);
    }
    check_requests(&conn);
    answer(&conn, data + 2, size - 2);
    mb_x_retire(&conn);
    require(!mb_x_may_close(&conn));
    mb_x_group_leave(&conn);
    return 0;
}
