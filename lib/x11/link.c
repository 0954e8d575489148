/* Whose a resource is. */
#include "x11/link.h"

#include <stdlib.h>

void mb_x_link_join(struct mb_x_link *link, struct mb_x_party *party)
{
    link->party = party;
    link->next = party->links;
    party->links = link;
}

void mb_x_link_leave(struct mb_x_link *link)
{
    struct mb_x_link **place = &link->party->links;
    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    mb_buffer_free(&link->from_client);
    mb_buffer_free(&link->to_server);
    mb_buffer_free(&link->from_server);
    mb_buffer_free(&link->to_client);
    mb_buffer_free(&link->awaited);
    free(link->marks);
}

struct mb_x_link *mb_x_maker(const struct mb_x_link *link, uint32_t id)
{
    uint32_t base = id & ~link->party->server->id_mask;
    struct mb_x_link *maker = link->party->links;
    while (maker != NULL && (maker->phase != MB_X_OPEN || maker->base != base))
        maker = maker->next;
    return maker;
}

bool mb_x_owns(const struct mb_x_link *link, uint32_t id)
{
    struct mb_x_link *maker = mb_x_maker(link, id);
    if (maker != NULL && maker != link)
        maker->lent = true;
    return maker != NULL;
}

uint8_t *mb_x_marks(const struct mb_x_link *link, uint32_t id)
{
    uint32_t mask = link->party->server->id_mask;
    return (id & ~mask) == link->base ? &link->marks[id & mask] : NULL;
}

bool mb_x_may_see(const struct mb_x_link *link, uint32_t window)
{
    const struct mb_x_party *party = link->party;
    for (size_t i = 0; i < party->frame_count && i < MB_X_FRAMES_MAX; i++)
        if (party->frames[i] == window)
            return true;
    return mb_x_is_root(party->server, window) || mb_x_maker(link, window) != NULL;
}

void mb_x_note_frame(const struct mb_x_link *link, uint32_t window)
{
    struct mb_x_party *party = link->party;
    if (window != 0 && !mb_x_may_see(link, window) && !mb_x_is_retired_id(link, window))
        party->frames[party->frame_count++ % MB_X_FRAMES_MAX] = window;
}

void mb_x_hide_window(const struct mb_x_link *link, uint8_t *at)
{
    if (!mb_x_may_see(link, mb_x_get32(link, at)))
        mb_x_put32(link, at, 0);
}

bool mb_x_is_retired_id(const struct mb_x_link *link, uint32_t id)
{
    for (const struct mb_x_link *other = link->party->links; other != NULL; other = other->next)
        if (other->phase == MB_X_RETIRED && other->base == (id & ~link->party->server->id_mask))
            return true;
    return false;
}
