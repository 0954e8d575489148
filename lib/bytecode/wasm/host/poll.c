/* Waiting for clocks and descriptors. */
#include "bytecode/wasm/host/host.h"

#include "base/arena.h"
#include "base/clock.h"

#include <poll.h>
#include <sys/ioctl.h>

enum { SUBSCRIPTIONS_MAX = 4096 };
#define NEVER INT64_MAX

struct wait {
    struct wasi_subscription subscription;
    int64_t deadline; /* by mb_now */
    int error;
};

static int set_deadline(struct wait *wait, int64_t now)
{
    const struct wasi_subscription *asked = &wait->subscription;
    int clock = mb_wasi_clock(asked->subject);
    if (clock < 0 || (asked->flags & ~WASI_ABSOLUTE_TIME))
        return -EINVAL;
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
        return -ENOTSUP; /* processor time stands still during a wait */
    uint64_t left = asked->timeout;
    if (asked->flags & WASI_ABSOLUTE_TIME) {
        uint64_t passed = (uint64_t)mb_clock(clock);
        left = left > passed ? left - passed : 0;
        now = mb_now(); /* read after the other clock, so that the wait is never too short */
    }
    wait->deadline = left < (uint64_t)(NEVER - now) ? now + (int64_t)left : NEVER;
    return 0;
}

static int watch(struct mb_wasi *wasi, const struct wasi_subscription *asked,
                 struct pollfd *watched)
{
    bool reads = asked->type == WASI_ON_READ;
    int fd = mb_wasi_use(wasi, asked->subject, WASI_MAY_POLL);
    MB_TRY(fd);
    *watched = (struct pollfd){fd, reads ? POLLIN : POLLOUT};
    return 0;
}

static int sleep_until(int64_t deadline, struct pollfd *watched, size_t count)
{
    int ready;
    do {
        int64_t now = mb_now(), left = deadline > now ? deadline - now : 0;
        struct timespec timeout = {left / MB_SECOND, left % MB_SECOND};
        ready = mb_checked(ppoll(watched, count, deadline == NEVER ? NULL : &timeout, NULL));
    } while (ready == -EINTR);
    return ready;
}

static struct wasi_event event_of(const struct wait *wait, const struct pollfd *watched)
{
    int error = watched->revents & POLLNVAL ? -EBADF : wait->error, bytes = 0;
    if (watched->revents & POLLIN)
        (void)ioctl(watched->fd, FIONREAD, &bytes);
    return (struct wasi_event){.userdata = wait->subscription.userdata,
                               .error = mb_wasi_errno(error),
                               .type = wait->subscription.type,
                               .bytes = bytes > 0 ? (uint64_t)bytes : 0,
                               .flags = watched->revents & (POLLHUP | POLLERR) ? WASI_HUNG_UP : 0};
}

int mb_wasi_poll_oneoff(const struct mb_wasi_call *call)
{
    size_t count = call->arg[2];
    if (count == 0 || count > SUBSCRIPTIONS_MAX)
        return -EINVAL;
    MB_TRY(mb_wasi_room(call, 1, count * sizeof(struct wasi_event)));
    MB_TRY(mb_wasi_room(call, 3, sizeof(uint32_t)));

    MB_SCOPED_ARENA(arena);
    struct wait *waits = mb_arena_alloc(&arena, count, sizeof *waits);
    struct pollfd *watched = mb_arena_alloc(&arena, count, sizeof *watched);
    int64_t now = mb_now(), first = NEVER;
    for (size_t i = 0; i < count; i++) {
        struct wait *wait = &waits[i];
        struct wasi_subscription *asked = &wait->subscription;
        MB_TRY(mb_wasi_memory_get(call->memory, call->arg[0] + i * sizeof *asked, asked,
                                  sizeof *asked));
        if (asked->type > WASI_ON_WRITE)
            return -EINVAL;
        wait->deadline = NEVER;
        watched[i].fd = -1;
        wait->error = asked->type == WASI_ON_CLOCK ? set_deadline(wait, now)
                                                   : watch(call->wasi, asked, &watched[i]);
        if (wait->error < 0)
            wait->deadline = now;
        if (wait->deadline < first)
            first = wait->deadline;
    }
    MB_TRY(sleep_until(first, watched, count));

    uint32_t happened = 0;
    now = mb_now();
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents == 0 && waits[i].deadline > now)
            continue;
        struct wasi_event event = event_of(&waits[i], &watched[i]);
        MB_TRY(mb_wasi_memory_put(call->memory, call->arg[1] + happened++ * sizeof event, &event,
                                  sizeof event));
    }
    return MB_ANSWER(call, 3, happened);
}
