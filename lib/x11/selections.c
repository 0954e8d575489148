/* Selections. Each but a granted clipboard goes under an atom that only this party uses, so that
 * copying and pasting still work within the box. */
#include "x11/rules.h"

#include <inttypes.h>
#include <stdio.h>

enum { TRANSFER_SECONDS = 30 };

static bool is_clipboard(const struct mb_x_party *party, uint32_t selection)
{
    return mb_x_role_of(party->server, selection) == MB_X_CLIPBOARD;
}

static uint32_t find_own(const struct mb_x_party *party, uint32_t usual, bool may_share)
{
    if (may_share && party->clipboard && is_clipboard(party, usual))
        return usual;
    for (size_t i = 0; i < party->selection_count; i++)
        if (party->selections[i].usual == usual)
            return party->selections[i].own;
    return XCB_NONE;
}

/* A server never forgets an atom, so the name is one that a later run can use again. */
static uint32_t make_own(struct mb_x_party *party, uint32_t usual)
{
    const struct mb_x_server *server = party->server;
    char name[64];
    if (party->selection_count == MB_X_SELECTIONS_MAX)
        return XCB_NONE;
    snprintf(name, sizeof name, "_MAPBOX_%" PRIx32 "_%" PRIu64 "_%zu", server->own_base,
             party->serial, party->selection_count);
    uint32_t own = server->intern(server, name);
    if (own != XCB_NONE)
        party->selections[party->selection_count++] = (struct mb_x_selection){usual, own};
    return own;
}

static void tell_if_clipboard(struct mb_x_link *link, uint32_t selection)
{
    if (link->deny != NULL && !link->party->clipboard && is_clipboard(link->party, selection))
        link->deny(link, "");
}

static enum mb_x_verdict rename_selection(const struct mb_x_request *request, bool may_share)
{
    struct mb_x_party *party = request->link->party;
    uint32_t usual = mb_x_word(request, 1), own = find_own(party, usual, may_share);
    tell_if_clipboard(request->link, usual);
    if (own == XCB_NONE && (own = make_own(party, usual)) == XCB_NONE)
        return MB_X_REFUSE;
    mb_x_set_word(request, 1, own);
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_own_selection(struct mb_x_request *request)
{
    return rename_selection(request, true);
}

/* The requestor's id goes to the owner in an event, and that may be another link of the party. */
enum mb_x_verdict mb_x_convert_selection(struct mb_x_request *request)
{
    mb_x_maker(request->link, mb_x_word(request, 0))->lent |= request->link->party->clipboard;
    return rename_selection(
        request, mb_x_role_of(request->link->party->server, mb_x_word(request, 2)) != MB_X_EDIT);
}

enum mb_x_verdict mb_x_get_selection_owner(struct mb_x_request *request)
{
    uint32_t usual = mb_x_word(request, 0), own = find_own(request->link->party, usual, true);
    tell_if_clipboard(request->link, usual);
    mb_x_set_word(request, 0, own);
    return own != XCB_NONE ? MB_X_PASS : MB_X_IGNORE;
}

enum mb_x_verdict mb_x_watch_selection(struct mb_x_request *request)
{
    const struct mb_x_party *party = request->link->party;
    return party->clipboard && is_clipboard(party, mb_x_word(request, 1)) ? MB_X_PASS : MB_X_IGNORE;
}

void mb_x_restore_selection(const struct mb_x_link *link, uint8_t *at)
{
    const struct mb_x_party *party = link->party;
    uint32_t atom = mb_x_get32(link, at);
    for (size_t i = 0; i < party->selection_count; i++)
        if (party->selections[i].own == atom)
            mb_x_put32(link, at, party->selections[i].usual);
}

void mb_x_begin_transfer(const struct mb_x_link *link, uint32_t window, uint32_t property)
{
    struct mb_x_party *party = link->party;
    if (party->clipboard && mb_x_maker(link, window) == NULL && !mb_x_is_retired_id(link, window))
        party->transfers[party->transfer_count++ % MB_X_TRANSFERS_MAX] =
            (struct mb_x_transfer){window, property, party->server->now + TRANSFER_SECONDS};
}

bool mb_x_in_transfer(const struct mb_x_link *link, uint32_t window, uint32_t property)
{
    const struct mb_x_party *party = link->party;
    for (size_t i = 0; i < MB_X_TRANSFERS_MAX; i++) {
        const struct mb_x_transfer *transfer = &party->transfers[i];
        if (transfer->window == window && party->server->now < transfer->until &&
            (property == XCB_NONE || transfer->property == property))
            return true;
    }
    return false;
}
