/* The box line that would have prevented a loss (core/monitor/loss.h). */
#include "core/launch/run.h"

#include "base/quote.h"

const char *mb_loss_rule(struct mb_arena *arena, const struct mb_loss *loss)
{
    if (loss->rights == 0 || loss->cause == MB_LOSS_UNMAPPED_ID)
        return NULL;
    return mb_arena_format(arena, "path allow read%s%s %s", loss->rights & MB_WRITE ? ",write" : "",
                           loss->rights & MB_EXEC ? ",exec" : "",
                           mb_quote_for_box(arena, loss->path));
}
