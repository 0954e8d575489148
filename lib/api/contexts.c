#include "api/mapbox.h"

#include "protocol/contexts.h"

#include <errno.h>
#include <sys/prctl.h>

/* The kernel, which answers when there is no mapbox, says EINVAL. */
static int ask(enum mb_context_order order, int argument)
{
    int result = prctl(MB_PRCTL_CONTEXT, (long)order, (long)argument, 0L, 0L);
    if (result < 0 && errno == EINVAL)
        errno = ENOSYS;
    return result;
}

int mapbox_context_create(enum mapbox_mode mode)
{
    if (mode == MAPBOX_OFF || mode == MAPBOX_SIMULATE)
        return ask(MB_CONTEXT_CREATE, (int)mode);
    errno = EINVAL;
    return -1;
}

int mapbox_context_enter(int context)
{
    return ask(MB_CONTEXT_ENTER, context);
}

int mapbox_context_leave(void)
{
    return ask(MB_CONTEXT_LEAVE, 0);
}

int mapbox_context_current(void)
{
    return ask(MB_CONTEXT_CURRENT, 0);
}

int mapbox_context_commit(int context)
{
    return ask(MB_CONTEXT_COMMIT, context);
}

int mapbox_context_destroy(int context)
{
    return ask(MB_CONTEXT_DESTROY, context);
}
