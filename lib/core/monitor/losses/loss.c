#include "core/monitor/losses/loss.h"

#include "base/text.h"
#include "core/monitor/syscall_req.h"

static bool is_warning(enum mb_cause cause)
{
    return cause == MB_LOSS_SET_ID || cause == MB_LOSS_IF_FAILED;
}

void mb_losses_add(struct mb_losses *losses, enum mb_cause cause, const char *path, unsigned rights)
{
    losses->fails |= !is_warning(cause);
    struct mb_loss *place = NULL;
    for (struct mb_loss *loss = losses->items; loss < losses->items + losses->count; loss++) {
        if (loss->cause == cause && mb_equal(loss->path, path)) {
            loss->rights |= rights;
            return;
        }
        /* In a full list, warnings give way to what decides the status. */
        if (is_warning(loss->cause) && !is_warning(cause))
            place = loss;
    }
    if (losses->count < MB_LOSSES_MAX)
        place = &losses->items[losses->count++];
    else
        losses->more |= cause != MB_LOSS_IF_FAILED;
    if (place == NULL)
        return;
    place->cause = cause;
    place->rights = rights;
    snprintf(place->path, sizeof place->path, "%s", path);
}

void mb_loss_note(const struct mb_syscall_req *req, enum mb_cause cause, const char *path,
                  unsigned rights)
{
    /* Reader threads (trace/readers.h) can note losses at the same time. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct mb_monitor_settings *settings = req->monitor->settings;
    pthread_mutex_lock(&lock);
    if (settings->notes_losses || cause == MB_LOSS_SET_ID)
        mb_losses_add(settings->losses, cause, path, rights);
    /* Freeze the run, or the program would rename(2) a copy that lost its group over the original.
     * In a world the original is safe anyway. */
    if (settings->notes_losses && cause == MB_LOSS_UNMAPPED_ID && !settings->vfs->overlaid)
        settings->losses->frozen |= !settings->attended;
    pthread_mutex_unlock(&lock);
}
