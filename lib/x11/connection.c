/* Whose a resource is. */
#include "x11/connection.h"

#include <stdlib.h>

void mb_x_group_join(struct mb_x_connection *conn, struct mb_x_group *group)
{
    conn->group = group;
    conn->next = group->connections;
    group->connections = conn;
}

void mb_x_group_leave(struct mb_x_connection *conn)
{
    struct mb_x_connection **place = &conn->group->connections;
    while (*place != conn)
        place = &(*place)->next;
    *place = conn->next;
    mb_bytes_free(&conn->from_client);
    mb_bytes_free(&conn->to_server);
    mb_bytes_free(&conn->from_server);
    mb_bytes_free(&conn->to_client);
    mb_bytes_free(&conn->awaited);
    free(conn->marks);
}

struct mb_x_connection *mb_x_creator(const struct mb_x_connection *conn, uint32_t id)
{
    uint32_t base = id & ~conn->group->server->id_mask;
    struct mb_x_connection *maker = conn->group->connections;
    while (maker != NULL && (maker->phase != MB_X_OPEN || maker->base != base))
        maker = maker->next;
    return maker;
}

bool mb_x_owns(const struct mb_x_connection *conn, uint32_t id)
{
    struct mb_x_connection *maker = mb_x_creator(conn, id);
    if (maker != NULL && maker != conn)
        maker->lent = true;
    return maker != NULL;
}

uint8_t *mb_x_marks(const struct mb_x_connection *conn, uint32_t id)
{
    uint32_t mask = conn->group->server->id_mask;
    return (id & ~mask) == conn->base ? &conn->marks[id & mask] : NULL;
}

bool mb_x_may_see(const struct mb_x_connection *conn, uint32_t window)
{
    const struct mb_x_group *group = conn->group;
    for (size_t i = 0; i < group->frame_count && i < MB_X_FRAMES_MAX; i++)
        if (group->frames[i] == window)
            return true;
    return mb_x_is_root(group->server, window) || mb_x_creator(conn, window) != NULL;
}

void mb_x_note_frame(const struct mb_x_connection *conn, uint32_t window)
{
    struct mb_x_group *group = conn->group;
    if (window != 0 && !mb_x_may_see(conn, window) && !mb_x_is_retired_id(conn, window))
        group->frames[group->frame_count++ % MB_X_FRAMES_MAX] = window;
}

void mb_x_hide_window(const struct mb_x_connection *conn, uint8_t *at)
{
    if (!mb_x_may_see(conn, mb_x_get32(conn, at)))
        mb_x_put32(conn, at, 0);
}

bool mb_x_is_retired_id(const struct mb_x_connection *conn, uint32_t id)
{
    for (const struct mb_x_connection *other = conn->group->connections; other != NULL;
         other = other->next)
        if (other->phase == MB_X_RETIRED && other->base == (id & ~conn->group->server->id_mask))
            return true;
    return false;
}
