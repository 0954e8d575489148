/* Modules that run at once each start with all that is left, and add up what they spend at each
 * WASI call. So the run is over its budget exactly if the sum is, however they are scheduled. */
#include "ledger.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static struct mb_counter_page unshared, *page = &unshared;
static uint64_t whole_budget, last_fuel, peak_before;
static int64_t began_compiling, cpu_before;

bool ledger_open(int fd, uint64_t budget)
{
    whole_budget = budget;
    if (fd < 0)
        return true;
    page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (page != MAP_FAILED)
        page->started++;
    return page != MAP_FAILED;
}

static uint64_t peak_bytes(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (uint64_t)usage.ru_maxrss * 1024 : 0;
}

void ledger_begin_compiling(void)
{
    peak_before = peak_bytes();
    page->compiling++;
    began_compiling = mb_now();
    cpu_before = mb_thread_time();
}

void ledger_end_compiling(void)
{
    page->compile_cpu_ns += (uint64_t)(mb_thread_time() - cpu_before);
    page->compile_wall_ns += (uint64_t)(mb_now() - began_compiling);
    uint64_t bytes = peak_bytes() - peak_before, most = page->compile_bytes;
    while (most < bytes && !atomic_compare_exchange_weak(&page->compile_bytes, &most, bytes))
        continue;
    page->compiling--;
}

uint64_t ledger_first_fuel(void)
{
    uint64_t spent = page->instructions;
    return last_fuel = spent < whole_budget ? whole_budget - spent : 0;
}

void ledger_enter(void)
{
    page->running++;
}

bool ledger_leave(uint64_t fuel)
{
    uint64_t spent = atomic_fetch_add(&page->instructions, last_fuel - fuel) + (last_fuel - fuel);
    last_fuel = fuel;
    page->running--;
    return spent <= whole_budget;
}

void ledger_conclude(enum mb_counter_state state)
{
    page->state = state;
}

void ledger_end_run(enum mb_counter_state state)
{
    ledger_conclude(state);
    page->ends_run = true;
    for (;;)
        pause();
}
