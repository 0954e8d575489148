/* Register allocation by priority: the busiest web chooses first, and keeps its register for all of
 * its life. A call keeps no register, so a web that crosses many calls stays in the frame. */
#include "bytecode/wasm/lower/steps.h"

enum { PRIORITIES = 256 };

/* A segment tree over positions, of sets of registers. */
struct node {
    uint32_t everywhere, somewhere;
};

struct allocator {
    struct mb_steps *f;
    struct node *taken;
    uint32_t leaves;
    double *calls_before; /* how often the calls before each step run */
};

static uint32_t taken_in(const struct allocator *a, uint32_t start, uint32_t end)
{
    uint32_t taken = 0, left = a->leaves + start, right = a->leaves + end;
    for (uint32_t low = left, high = right + 1; low < high; low /= 2, high /= 2) {
        taken |= low % 2 ? a->taken[low++].somewhere : 0;
        taken |= high % 2 ? a->taken[--high].somewhere : 0;
    }
    for (; left > 0; left /= 2, right /= 2)
        taken |= a->taken[left].everywhere | a->taken[right].everywhere;
    return taken;
}

static void take(struct allocator *a, uint32_t start, uint32_t end, uint32_t registers)
{
    uint32_t left = a->leaves + start, right = a->leaves + end;
    for (uint32_t low = left, high = right + 1; low < high; low /= 2, high /= 2) {
        for (int side = 0; side < 2; side++) {
            if ((side == 0 ? low : high) % 2 == 0)
                continue;
            struct node *node = &a->taken[side == 0 ? low++ : --high];
            node->everywhere |= registers;
            node->somewhere |= registers;
        }
    }
    for (; left > 0; left /= 2, right /= 2) {
        a->taken[left].somewhere |= registers;
        a->taken[right].somewhere |= registers;
    }
}

static uint32_t allocatable(const struct mb_steps *f)
{
    return ~(1U << MB_RAX | 1U << MB_RCX | 1U << MB_RSP | 1U << MB_IR_BASE | 1U << MB_XMM_WORK |
             1U << MB_XMM_SPARE | (f->metered ? 1U << MB_IR_FUEL : 0));
}

/* A step that overwrites an input is shortest when the result has that input's register. */
static void note_kinship(struct mb_steps *f, const struct mb_step *step, uint32_t position)
{
    int first = step->kind == MB_STEP_SELECT ? 2 : 0;
    int count = step->kind == MB_STEP_SELECT || step->commutes || step->kind == MB_STEP_SUM ? 2 : 1;
    for (int k = first + count - 1; k >= first; k--) {
        struct mb_value input = step->in[k];
        if (input.kind == MB_VALUE_VARIABLE && f->ranges.items[input.id].end == position) {
            f->ranges.items[step->result.id].from = input.id;
            f->ranges.items[input.id].to = step->result.id;
        }
    }
}

static void weigh(struct allocator *a)
{
    struct mb_steps *f = a->f;
    for (uint32_t i = 0; i < f->steps.count; i++) {
        const struct mb_step *step = &f->steps.items[i];
        float frequency = mb_frequency(step);
        a->calls_before[i + 1] = a->calls_before[i] + (step->kind == MB_STEP_CALL ? frequency : 0);
        for (int k = 0; k < MB_INPUTS; k++)
            if (step->in[k].kind == MB_VALUE_VARIABLE)
                mb_web(f, step->in[k].id)->reads += frequency;
        if (step->result.kind == MB_VALUE_VARIABLE) {
            mb_web(f, step->result.id)->writes += frequency;
            note_kinship(f, step, 2 * i);
        }
        if (step->kind == MB_STEP_PARAMETER)
            mb_web(f, step->result.id)->wish = (uint8_t)step->number;
        else if (step->kind == MB_STEP_ARGUMENT && step->in[0].kind == MB_VALUE_VARIABLE)
            mb_web(f, step->in[0].id)->wish = (uint8_t)step->number;
        else if (mb_divides(step) &&
                 (step->result.type == 'l' || step->in[1].kind != MB_VALUE_CONSTANT))
            take(a, 2 * i, 2 * i, 1U << MB_RDX);
    }
}

/* Below PRIORITIES; or 0 if it is better off in the frame. */
static unsigned priority_of(const struct allocator *a, uint32_t number)
{
    struct mb_range *ranges = a->f->ranges.items, *web = &ranges[number];
    if (web->untracked || web->reads == 0)
        return 0;
    uint32_t length = 0;
    double calls = 0;
    for (uint32_t i = number; i != 0; i = ranges[i].next) {
        length += ranges[i].end - ranges[i].start + 1;
        calls +=
            a->calls_before[(ranges[i].end + 1) / 2] - a->calls_before[(ranges[i].start + 1) / 2];
    }
    web->saved_when_written = calls > 0 && web->writes <= calls;
    double gain =
        web->reads + web->writes - calls - (web->saved_when_written ? web->writes : calls);
    if (gain < 1)
        return 0;
    /* A short one is in the way of few others. Four priorities make a factor of two. */
    uint64_t scaled = (uint64_t)gain * (length <= 8 ? 32 : length <= 64 ? 8 : 4);
    int exponent = 63 - __builtin_clzll(scaled);
    return 4 * (unsigned)exponent + (scaled >> (exponent - 2) & 3);
}

static unsigned choose(const struct mb_steps *f, uint32_t web, uint64_t unused)
{
    const struct mb_range *ranges = f->ranges.items;
    for (uint32_t i = web; i != 0; i = ranges[i].next) {
        if (unused >> mb_web(f, ranges[i].to)->reg & 1)
            return mb_web(f, ranges[i].to)->reg;
        if (unused >> mb_web(f, ranges[i].from)->reg & 1)
            return mb_web(f, ranges[i].from)->reg;
    }
    if (unused >> ranges[web].wish & 1)
        return ranges[web].wish;
    if (mb_is_float(ranges[web].type))
        return 63 - (unsigned)__builtin_clzll(unused);
    /* Those that pass arguments are last. */
    static const uint8_t order[] = {MB_RDX, MB_RBX, MB_RBP, MB_R12, MB_R13, MB_R14,
                                    MB_R11, MB_R10, MB_R9,  MB_R8,  MB_RSI, MB_RDI};
    size_t i = 0;
    while (!(unused >> order[i] & 1))
        i++;
    return order[i];
}

static void assign(struct allocator *a, uint32_t web)
{
    struct mb_range *ranges = a->f->ranges.items;
    uint32_t unused = allocatable(a->f) & (mb_is_float(ranges[web].type) ? 0xffff0000 : 0xffff);
    for (uint32_t i = web; i != 0 && unused != 0; i = ranges[i].next)
        unused &= ~taken_in(a, ranges[i].start, ranges[i].end);
    if (unused == 0)
        return;
    ranges[web].reg = (uint8_t)choose(a->f, web, unused);
    for (uint32_t i = web; i != 0; i = ranges[i].next)
        take(a, ranges[i].start, ranges[i].end, 1U << ranges[web].reg);
}

void mb_lower_allocate(struct mb_steps *f)
{
    MB_SCOPED_ARENA(arena);
    struct allocator a = {f, .leaves = 2};
    while (a.leaves < 2 * f->steps.count)
        a.leaves *= 2;
    a.taken = mb_arena_alloc(&arena, 2 * (size_t)a.leaves, sizeof *a.taken);
    a.calls_before = mb_arena_alloc(&arena, f->steps.count + 1, sizeof *a.calls_before);
    weigh(&a);

    uint32_t first[PRIORITIES] = {0}, *next = mb_arena_alloc(&arena, f->ranges.count, sizeof *next);
    for (uint32_t web = (uint32_t)f->ranges.count - 1; web > 0; web--) {
        unsigned priority = f->ranges.items[web].web == web ? priority_of(&a, web) : 0;
        next[web] = first[priority];
        first[priority] = web;
    }
    for (unsigned priority = PRIORITIES - 1; priority > 0; priority--)
        for (uint32_t web = first[priority]; web != 0; web = next[web])
            assign(&a, web);

    MB_EACH(loop, &f->loops)
        if (loop->last < f->steps.count &&
            a.calls_before[loop->last + 1] == a.calls_before[loop->first])
            loop->unused = allocatable(f) & ~taken_in(&a, 2 * loop->first, 2 * loop->last + 1);
}
