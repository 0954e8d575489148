/* Cutting the two streams into messages, and pairing each reply with its request. */
#include "x11/rules.h"

#include "base/arena.h"
#include "base/text.h"

enum {
    GREETING_BYTES = 12,
    WELCOME_BYTES = 8,
    WELCOME_BASE_AT = 12,
    BACKLOG_BYTES = 1 << 20,
    REPLY_BYTES_MAX = 256 << 20,
    KEYMAP_EXTRA_BYTES = 8,
    ERROR = 0,
    REPLY = 1,
};

/* Each `take` function returns the size of the message that it took, or one of these. */
enum { INCOMPLETE = 0, BROKEN = -1 };

static void send_request(struct mb_x_connection *conn, uint8_t opcode, uint8_t data,
                         const void *body, size_t words)
{
    bool big = words >= UINT16_MAX;
    uint8_t *head = mb_bytes_room(&conn->to_server, 4 * words + 8);
    head[0] = opcode;
    head[1] = data;
    mb_x_put16(conn, head + 2, big ? 0 : words + 1);
    if (big)
        mb_x_put32(conn, head + 4, words + 2);
    if (words > 0)
        memcpy(head + (big ? 8 : 4), body, 4 * words);
    mb_bytes_commit(&conn->to_server, 4 * words + (big ? 8 : 4));
}

/* Whatever authority the client offers is dropped, and the real cookie goes in its place. */
static long take_greeting(struct mb_x_connection *conn, const uint8_t *bytes, size_t size)
{
    if (bytes[0] != 'B' && bytes[0] != 'l')
        return BROKEN;
    conn->big_endian = bytes[0] == 'B';
    if (size < GREETING_BYTES)
        return INCOMPLETE;
    size_t whole = GREETING_BYTES + mb_x_padded(mb_x_get16(conn, bytes + 6)) +
                   mb_x_padded(mb_x_get16(conn, bytes + 8));
    if (size < whole)
        return INCOMPLETE;

    const struct mb_x_server *server = conn->group->server;
    size_t name = server->cookie_size > 0 ? strlen(MB_X_COOKIE_NAME) : 0;
    uint8_t *out = mb_bytes_add_zeros(&conn->to_server, GREETING_BYTES + mb_x_padded(name) +
                                                            mb_x_padded(server->cookie_size));
    memcpy(out, bytes, 6);
    mb_x_put16(conn, out + 6, name);
    mb_x_put16(conn, out + 8, server->cookie_size);
    strncpy((char *)out + GREETING_BYTES, MB_X_COOKIE_NAME, mb_x_padded(name));
    memcpy(out + GREETING_BYTES + mb_x_padded(name), server->cookie, server->cookie_size);
    conn->phase = MB_X_GREETED;
    return (long)whole;
}

static long take_welcome(struct mb_x_connection *conn, const uint8_t *bytes, size_t size)
{
    if (size < WELCOME_BYTES)
        return INCOMPLETE;
    size_t whole = WELCOME_BYTES + 4 * (size_t)mb_x_get16(conn, bytes + 6);
    if (size < whole)
        return INCOMPLETE;
    mb_bytes_add(&conn->to_client, bytes, whole);
    conn->phase = MB_X_TURNED_AWAY;
    if (bytes[0] != 1)
        return (long)whole;

    uint32_t mask = conn->group->server->id_mask;
    if (whole < WELCOME_BASE_AT + 8 || mb_x_get32(conn, bytes + WELCOME_BASE_AT + 4) != mask)
        return BROKEN;
    conn->base = mb_x_get32(conn, bytes + WELCOME_BASE_AT);
    conn->marks = mb_heap_alloc((size_t)mask + 1, 1);
    conn->synced = conn->group->sync_rounds;
    conn->phase = MB_X_OPEN;
    return (long)whole;
}

static const struct mb_x_row *find_row(const struct mb_x_server *server, uint8_t opcode,
                                       uint8_t data)
{
    const struct mb_x_table *table = &mb_x_tables[MB_X_CORE];
    size_t index = opcode;
    for (size_t i = MB_X_CORE + 1; opcode > XCB_NO_OPERATION && i < MB_X_FAMILY_COUNT; i++)
        if (server->families[i].opcode == opcode) {
            table = &mb_x_tables[i];
            index = data;
        }
    return index < table->count && table->rows[index].name != NULL ? &table->rows[index] : NULL;
}

static long take_request(struct mb_x_connection *conn, uint8_t *bytes, size_t size)
{
    const struct mb_x_server *server = conn->group->server;
    if (size < 4)
        return INCOMPLETE;
    size_t words = mb_x_get16(conn, bytes + 2), head = 1;
    if (words == 0 && conn->big_requests) {
        if (size < 8)
            return INCOMPLETE;
        words = mb_x_get32(conn, bytes + 4);
        head = 2;
    }
    if (words < head || words > server->words_max)
        return BROKEN;
    if (size < 4 * words)
        return INCOMPLETE;

    const struct mb_x_row *row = find_row(server, bytes[0], bytes[1]);
    struct mb_x_request request;
    request.conn = conn;
    request.data = bytes[1];
    request.body = bytes + 4 * head;
    request.words = words - head;
    request.awaited = (struct mb_x_awaited){row, conn->sequence + 1, bytes[0], bytes[1]};
    enum mb_x_verdict verdict = mb_x_judge(&request);
    if (verdict == MB_X_MALFORMED)
        return BROKEN;

    conn->sequence++;
    bool answered = row == NULL || mb_ends_with(row->name, "?");
    request.awaited.refused = verdict != MB_X_PASS;
    if (answered)
        mb_bytes_add(&conn->awaited, &request.awaited, sizeof request.awaited);
    if (verdict == MB_X_PASS)
        send_request(conn, bytes[0], request.data, request.body, request.words);
    else
        send_request(conn, answered ? XCB_GET_INPUT_FOCUS : XCB_NO_OPERATION, 0, NULL, 0);
    return (long)(4 * words);
}

static void make_up_answer(struct mb_x_connection *conn, const struct mb_x_awaited *awaited)
{
    size_t extra = awaited->opcode == XCB_QUERY_KEYMAP ? KEYMAP_EXTRA_BYTES : 0;
    uint8_t *out = mb_bytes_add_zeros(&conn->to_client, MB_X_EVENT_BYTES + extra);
    mb_x_put16(conn, out + 2, awaited->sequence);
    if (awaited->row != NULL) {
        out[0] = REPLY;
        out[1] = awaited->status;
        mb_x_put32(conn, out + 4, extra / 4);
    } else {
        out[1] = XCB_REQUEST;
        mb_x_put16(conn, out + 8, awaited->opcode > XCB_NO_OPERATION ? awaited->data : 0);
        out[10] = awaited->opcode;
    }
}

static bool peek_awaited(const struct mb_x_connection *conn, struct mb_x_awaited *awaited)
{
    if (conn->awaited.size == 0)
        return false;
    memcpy(awaited, conn->awaited.data, sizeof *awaited);
    return true;
}

static bool pass_reply(struct mb_x_connection *conn, uint8_t *bytes, size_t size)
{
    struct mb_x_awaited awaited;
    if (!peek_awaited(conn, &awaited) || awaited.sequence != mb_x_get16(conn, bytes + 2))
        return false;
    if (awaited.refused || awaited.opcode != XCB_LIST_FONTS_WITH_INFO || bytes[1] == 0)
        mb_bytes_consume(&conn->awaited, sizeof awaited);
    if (awaited.sync_round != 0) {
        conn->synced = awaited.sync_round;
        conn->unseen++;
        return true;
    }
    if (awaited.refused) {
        make_up_answer(conn, &awaited);
        return true;
    }
    struct mb_x_reply reply = {conn, bytes, size, awaited.special};
    if (awaited.row->censor != NULL)
        awaited.row->censor(&reply);
    mb_x_put32(conn, bytes + 4, (reply.size - MB_X_EVENT_BYTES) / 4);
    mb_bytes_add(&conn->to_client, bytes, reply.size);
    return true;
}

/* Sequence numbers wrap, so the opcode must also show that an error stands for the next reply. */
static void pass_error(struct mb_x_connection *conn, const uint8_t *bytes)
{
    struct mb_x_awaited awaited;
    if (peek_awaited(conn, &awaited) && !awaited.refused &&
        awaited.sequence == mb_x_get16(conn, bytes + 2) && awaited.opcode == bytes[10] &&
        (awaited.opcode <= XCB_NO_OPERATION || awaited.data == mb_x_get16(conn, bytes + 8)))
        mb_bytes_consume(&conn->awaited, sizeof awaited);
    mb_bytes_add(&conn->to_client, bytes, MB_X_EVENT_BYTES);
}

static long take_answer(struct mb_x_connection *conn, uint8_t *bytes, size_t size)
{
    if (size < MB_X_EVENT_BYTES)
        return INCOMPLETE;
    bool has_length = bytes[0] == REPLY || (bytes[0] & 0x7f) == XCB_GE_GENERIC;
    size_t whole = MB_X_EVENT_BYTES + (has_length ? 4 * (size_t)mb_x_get32(conn, bytes + 4) : 0);
    if (whole > REPLY_BYTES_MAX)
        return BROKEN;
    if (size < whole)
        return INCOMPLETE;
    if ((bytes[0] & 0x7f) != XCB_KEYMAP_NOTIFY)
        mb_x_put16(conn, bytes + 2, mb_x_get16(conn, bytes + 2) - conn->unseen);
    if (bytes[0] == REPLY)
        return pass_reply(conn, bytes, whole) ? (long)whole : BROKEN;
    if (bytes[0] == ERROR)
        pass_error(conn, bytes);
    else if (mb_x_admit_event(conn, bytes, whole))
        mb_bytes_add(&conn->to_client, bytes, whole);
    return (long)whole;
}

static long take_from_client(struct mb_x_connection *conn, uint8_t *bytes, size_t size)
{
    if (conn->phase == MB_X_NEW)
        return take_greeting(conn, bytes, size);
    return conn->phase == MB_X_OPEN ? take_request(conn, bytes, size) : INCOMPLETE;
}

static long take_from_server(struct mb_x_connection *conn, uint8_t *bytes, size_t size)
{
    if (conn->phase == MB_X_GREETED)
        return take_welcome(conn, bytes, size);
    return conn->phase == MB_X_OPEN || conn->phase == MB_X_RETIRED ? take_answer(conn, bytes, size)
                                                                   : BROKEN;
}

static bool take_all(struct mb_x_connection *conn, struct mb_bytes *in,
                     long (*take)(struct mb_x_connection *conn, uint8_t *bytes, size_t size))
{
    long taken = INCOMPLETE;
    while (in->size > 0 && (taken = take(conn, (uint8_t *)in->data, in->size)) > 0)
        mb_bytes_consume(in, (size_t)taken);
    return taken != BROKEN;
}

bool mb_x_process_client(struct mb_x_connection *conn)
{
    return take_all(conn, &conn->from_client, take_from_client);
}

bool mb_x_process_server(struct mb_x_connection *conn)
{
    bool was_greeted = conn->phase == MB_X_GREETED;
    return take_all(conn, &conn->from_server, take_from_server) &&
           (!was_greeted || mb_x_process_client(conn));
}

bool mb_x_is_backed_up(const struct mb_x_connection *conn)
{
    return conn->phase == MB_X_GREETED || conn->phase == MB_X_TURNED_AWAY ||
           conn->to_server.size > BACKLOG_BYTES || conn->awaited.size > BACKLOG_BYTES;
}

static bool is_served(const struct mb_x_connection *conn)
{
    return conn->phase == MB_X_OPEN || conn->phase == MB_X_RETIRED;
}

static void send_sync(struct mb_x_connection *conn)
{
    struct mb_x_awaited awaited = {
        .sequence = conn->sequence + 1, .refused = true, .sync_round = conn->group->sync_rounds};
    mb_bytes_add(&conn->awaited, &awaited, sizeof awaited);
    send_request(conn, XCB_GET_INPUT_FOCUS, 0, NULL, 0);
}

void mb_x_mark_events_stale(struct mb_x_connection *conn)
{
    if (conn->phase != MB_X_OPEN)
        return;
    conn->stale_until = ++conn->group->sync_rounds;
    send_sync(conn);
}

void mb_x_retire(struct mb_x_connection *conn)
{
    if (conn->phase != MB_X_OPEN)
        return;
    conn->phase = MB_X_RETIRED;
    conn->retired_at = ++conn->group->sync_rounds;
    for (struct mb_x_connection *other = conn->group->connections; other != NULL;
         other = other->next)
        if (is_served(other))
            send_sync(other);
}

bool mb_x_may_close(const struct mb_x_connection *conn)
{
    for (const struct mb_x_connection *other = conn->group->connections; other != NULL;
         other = other->next)
        if (is_served(other) && other->synced < conn->retired_at)
            return false;
    return true;
}
