/* Selections. Each but a granted clipboard goes under an atom that only this group uses, so that
 * copying and pasting still work within the box. */
#include "x11/rules.h"

#include <inttypes.h>
#include <stdio.h>

enum { TRANSFER_SECONDS = 30 };

static bool is_clipboard(const struct mb_x_group *group, uint32_t selection)
{
    return mb_x_role_of(group->server, selection) == MB_X_CLIPBOARD;
}

static uint32_t find_own(const struct mb_x_group *group, uint32_t usual, bool may_share)
{
    if (may_share && group->clipboard && is_clipboard(group, usual))
        return usual;
    for (size_t i = 0; i < group->selection_count; i++)
        if (group->selections[i].usual == usual)
            return group->selections[i].own;
    return XCB_NONE;
}

/* The X server never frees an atom, so unique names would leak its memory. Use a name that a later
 * run can reuse. */
static uint32_t make_own(struct mb_x_group *group, uint32_t usual)
{
    const struct mb_x_server *server = group->server;
    char name[64];
    if (group->selection_count == MB_X_SELECTIONS_MAX)
        return XCB_NONE;
    snprintf(name, sizeof name, "_MAPBOX_%" PRIx32 "_%" PRIu64 "_%zu", server->own_base,
             group->serial, group->selection_count);
    uint32_t own = server->intern(server, name);
    if (own != XCB_NONE)
        group->selections[group->selection_count++] = (struct mb_x_selection){usual, own};
    return own;
}

static void tell_if_clipboard(struct mb_x_connection *conn, uint32_t selection)
{
    if (conn->deny != NULL && !conn->group->clipboard && is_clipboard(conn->group, selection))
        conn->deny(conn, "");
}

static enum mb_x_verdict rename_selection(const struct mb_x_request *request, bool may_share)
{
    struct mb_x_group *group = request->conn->group;
    uint32_t usual = mb_x_word(request, 1), own = find_own(group, usual, may_share);
    tell_if_clipboard(request->conn, usual);
    if (own == XCB_NONE && (own = make_own(group, usual)) == XCB_NONE)
        return MB_X_REFUSE;
    mb_x_set_word(request, 1, own);
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_own_selection(struct mb_x_request *request)
{
    return rename_selection(request, true);
}

/* The requestor's id goes to the owner in an event, and that may be another connection of the
 * group. */
enum mb_x_verdict mb_x_convert_selection(struct mb_x_request *request)
{
    mb_x_creator(request->conn, mb_x_word(request, 0))->lent |= request->conn->group->clipboard;
    return rename_selection(
        request, mb_x_role_of(request->conn->group->server, mb_x_word(request, 2)) != MB_X_EDIT);
}

enum mb_x_verdict mb_x_get_selection_owner(struct mb_x_request *request)
{
    uint32_t usual = mb_x_word(request, 0), own = find_own(request->conn->group, usual, true);
    tell_if_clipboard(request->conn, usual);
    mb_x_set_word(request, 0, own);
    return own != XCB_NONE ? MB_X_PASS : MB_X_IGNORE;
}

enum mb_x_verdict mb_x_watch_selection(struct mb_x_request *request)
{
    const struct mb_x_group *group = request->conn->group;
    return group->clipboard && is_clipboard(group, mb_x_word(request, 1)) ? MB_X_PASS : MB_X_IGNORE;
}

void mb_x_restore_selection(const struct mb_x_connection *conn, uint8_t *at)
{
    const struct mb_x_group *group = conn->group;
    uint32_t atom = mb_x_get32(conn, at);
    for (size_t i = 0; i < group->selection_count; i++)
        if (group->selections[i].own == atom)
            mb_x_put32(conn, at, group->selections[i].usual);
}

void mb_x_begin_transfer(const struct mb_x_connection *conn, uint32_t window, uint32_t property)
{
    struct mb_x_group *group = conn->group;
    if (group->clipboard && mb_x_creator(conn, window) == NULL && !mb_x_is_retired_id(conn, window))
        group->transfers[group->transfer_count++ % MB_X_TRANSFERS_MAX] =
            (struct mb_x_transfer){window, property, group->server->now + TRANSFER_SECONDS};
}

bool mb_x_in_transfer(const struct mb_x_connection *conn, uint32_t window, uint32_t property)
{
    const struct mb_x_group *group = conn->group;
    for (size_t i = 0; i < MB_X_TRANSFERS_MAX; i++) {
        const struct mb_x_transfer *transfer = &group->transfers[i];
        if (transfer->window == window && group->server->now < transfer->until &&
            (property == XCB_NONE || transfer->property == property))
            return true;
    }
    return false;
}
