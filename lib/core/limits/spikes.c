#include "core/limits/spikes.h"

#include <unistd.h>

/* A fault maps one anonymous page, but this many of a file (the kernel's fault_around_bytes). */
enum { FAULT_AROUND_PAGES = 16 };

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t peak_between(const struct mb_resident *before, const struct mb_resident *now)
{
    if (now->peak <= before->peak)
        return 0;
    /* Solves: anonymous + file = growth, and anonymous + file / FAULT_AROUND_PAGES = faulted. */
    uint64_t growth = excess(now->peak, before->counted + before->file);
    uint64_t faulted = excess(now->faults, before->faults) * (uint64_t)getpagesize();
    uint64_t anonymous = excess(faulted * FAULT_AROUND_PAGES, growth) / (FAULT_AROUND_PAGES - 1);
    return smaller(before->counted + smaller(anonymous, growth), excess(now->peak, now->file));
}

uint64_t mb_spikes_note(struct mb_arena *arena, mb_residents *last, struct mb_resident now)
{
    MB_EACH(before, last) {
        if (before->process != now.process)
            continue;
        uint64_t bytes = peak_between(before, &now);
        *before = now;
        return bytes;
    }
    MB_PUSH(arena, last, now);
    return peak_between(&(struct mb_resident){0}, &now);
}

void mb_spikes_forget(mb_residents *last, pid_t process)
{
    MB_EACH(each, last)
        if (each->process == process)
            *each = last->items[--last->count];
}
