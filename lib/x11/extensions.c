/* Which extensions a client is shown. */
#include "x11/rules.h"

#include <stdio.h>
#include <string.h>

static bool is_understood(const uint8_t *name, size_t length)
{
    for (size_t i = MB_X_CORE + 1; i < MB_X_FAMILY_COUNT; i++)
        if (strlen(mb_x_extension_names[i]) == length &&
            memcmp(mb_x_extension_names[i], name, length) == 0)
            return true;
    return false;
}

enum mb_x_verdict mb_x_query_extension(struct mb_x_request *request)
{
    struct mb_x_connection *conn = request->conn;
    size_t length = mb_x_get16(conn, request->body);
    if (4 * request->words != 4 + mb_x_padded(length))
        return MB_X_MALFORMED;
    if (is_understood(request->body + 4, length))
        return MB_X_PASS;
    char what[64];
    snprintf(what, sizeof what, "extension %.*s", (int)length, (const char *)request->body + 4);
    if (conn->deny != NULL)
        conn->deny(conn, what);
    return MB_X_IGNORE;
}

void mb_x_list_extensions(struct mb_x_reply *reply)
{
    uint8_t *bytes = reply->bytes;
    size_t in = MB_X_EVENT_BYTES, out = in, count = bytes[1];
    bytes[1] = 0;
    while (count-- > 0 && in < reply->size && bytes[in] < reply->size - in) {
        size_t size = 1 + (size_t)bytes[in];
        if (is_understood(bytes + in + 1, size - 1)) {
            memmove(bytes + out, bytes + in, size);
            out += size;
            bytes[1]++;
        }
        in += size;
    }
    reply->size = mb_x_padded(out);
    memset(bytes + out, 0, reply->size - out);
}

/* BigReqEnable changes how requests are framed. If the server rejected a malformed one that the
 * filter accepted, the two would split the stream differently and a request could pass unchecked.
 * So a malformed one closes the connection. */
enum mb_x_verdict mb_x_enable_big_requests(struct mb_x_request *request)
{
    request->conn->big_requests = true;
    return request->words == 0 ? MB_X_PASS : MB_X_MALFORMED;
}

/* Ids that the server says are free lose their marks, unless a later request may have used one. */
void mb_x_free_ids(struct mb_x_reply *reply)
{
    const struct mb_x_connection *conn = reply->conn;
    uint32_t first = mb_x_get32(conn, reply->bytes + 8),
             count = mb_x_get32(conn, reply->bytes + 12);
    uint32_t mask = conn->group->server->id_mask;
    uint8_t *marks = mb_x_marks(conn, first);
    if (marks != NULL && count <= mask - (first & mask) + 1 &&
        mb_x_get16(conn, reply->bytes + 2) == conn->sequence)
        memset(marks, 0, count);
}
