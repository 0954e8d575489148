/* Liveness, and the webs that it gives. A compiler reuses a local for unrelated values, and each of
 * those should have a register of its own.
 *
 * Only a variable that some basic block reads before writing it needs a bit in the sets. To keep
 * the work linear, a large function tracks only the busiest of those. */
#include "bytecode/wasm/lower/steps.h"

#include <stdlib.h>
#include <string.h>

enum { BITS_FOR_EACH_STEP = 64, TRACKED_MAX = 1024, PASSES_MAX = 16, GAPS_ALLOWED = 2000 };
/* In place of a bit. */
enum { IN_ONE_BLOCK = -1, UNTRACKED = -2 };

struct variable {
    uint32_t written_in; /* the last block to write it, from 1 */
    uint32_t range;      /* its latest */
    int32_t bit;
    float weight;
    char type;
};

struct block {
    uint32_t first, last; /* steps */
    uint32_t *arrivals;   /* a range for each variable that is live at its label */
};

struct flow {
    struct mb_steps *f;
    struct mb_arena *arena;
    struct variable *variables;
    MB_LIST(struct variable *) tracked;
    MB_LIST(struct block) blocks;
    uint32_t *block_at; /* for each label */
    size_t gaps;        /* between the ranges of a variable that is not written there */
    size_t words;
    uint64_t *live_in, *written, *live_out; /* the last is one set, the others one for each block */
};

#define EACH_BIT(bit, set, words)                                               \
    for (size_t word_ = 0, bit; word_ < (words); word_++)                       \
        for (uint64_t rest_ = (set)[word_];                                     \
             rest_ != 0 && ((bit) = 64 * word_ + __builtin_ctzll(rest_), true); \
             rest_ &= rest_ - 1)

static void find_blocks(struct flow *flow)
{
    const struct mb_step *steps = flow->f->steps.items;
    for (uint32_t i = 0; i < flow->f->steps.count; i++) {
        const struct mb_step *step = &steps[i];
        if (i == 0 || steps[i - 1].kind >= MB_STEP_BRANCH ||
            (step->kind == MB_STEP_LABEL && steps[i - 1].kind != MB_STEP_LABEL))
            MB_PUSH(flow->arena, &flow->blocks, (struct block){i});
        uint32_t count = (uint32_t)flow->blocks.count;
        flow->blocks.items[count - 1].last = i;
        if (step->kind == MB_STEP_LABEL)
            flow->block_at[step->number] = count - 1;
        for (int k = 0; k < MB_INPUTS; k++) {
            if (step->in[k].kind != MB_VALUE_VARIABLE)
                continue;
            struct variable *variable = &flow->variables[step->in[k].id];
            variable->weight += mb_frequency(step);
            variable->type = step->in[k].type;
            if (variable->written_in != count && variable->bit == IN_ONE_BLOCK) {
                variable->bit = UNTRACKED;
                MB_PUSH(flow->arena, &flow->tracked, variable);
            }
        }
        if (step->result.kind == MB_VALUE_VARIABLE)
            flow->variables[step->result.id].written_in = count;
    }
}

static int busiest_first(const void *a, const void *b)
{
    const struct variable *first = *(struct variable *const *)a,
                          *second = *(struct variable *const *)b;
    if (first->weight != second->weight)
        return first->weight > second->weight ? -1 : 1;
    return (first > second) - (first < second);
}

static void choose_tracked(struct flow *flow)
{
    size_t most = BITS_FOR_EACH_STEP * (flow->f->steps.count + flow->f->targets.count) /
                  (2 * flow->blocks.count + flow->f->targets.count + 1);
    most = most < TRACKED_MAX ? most : TRACKED_MAX;
    if (flow->tracked.count > most) {
        qsort(flow->tracked.items, flow->tracked.count, sizeof *flow->tracked.items, busiest_first);
        flow->tracked.count = most;
    }
    for (size_t i = 0; i < flow->tracked.count; i++)
        flow->tracked.items[i]->bit = (int32_t)i;
    flow->words = (flow->tracked.count + 63) / 64;
}

static uint64_t *set_of(const struct flow *flow, uint64_t *sets, size_t block)
{
    return sets + block * flow->words;
}

static int32_t bit_of(const struct flow *flow, struct mb_value value)
{
    return value.kind == MB_VALUE_VARIABLE ? flow->variables[value.id].bit : UNTRACKED;
}

static void note_reads_and_writes(struct flow *flow, size_t block)
{
    uint64_t *read = set_of(flow, flow->live_in, block),
             *written = set_of(flow, flow->written, block);
    for (uint32_t i = flow->blocks.items[block].first; i <= flow->blocks.items[block].last; i++) {
        const struct mb_step *step = &flow->f->steps.items[i];
        for (int k = 0; k < MB_INPUTS; k++) {
            int32_t bit = bit_of(flow, step->in[k]);
            if (bit >= 0)
                read[bit / 64] |= UINT64_C(1) << bit % 64 & ~written[bit / 64];
        }
        int32_t bit = bit_of(flow, step->result);
        if (bit >= 0)
            written[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

/* Returns how many labels the step may go to. */
static uint32_t labels_of(const struct flow *flow, const struct mb_step *step,
                          const uint32_t **labels)
{
    if (step->kind == MB_STEP_SWITCH && step->offset > 0) {
        *labels = flow->f->targets.items + step->number;
        return step->offset;
    }
    *labels = (const uint32_t *)&step->number;
    return step->kind == MB_STEP_BRANCH || step->kind == MB_STEP_JUMP;
}

static void find_live_out(struct flow *flow, size_t block)
{
    const struct mb_step *last = &flow->f->steps.items[flow->blocks.items[block].last];
    bool goes_on = last->kind < MB_STEP_JUMP && block + 1 < flow->blocks.count;
    for (size_t w = 0; w < flow->words; w++)
        flow->live_out[w] = goes_on ? set_of(flow, flow->live_in, block + 1)[w] : 0;
    const uint32_t *labels;
    for (uint32_t i = labels_of(flow, last, &labels); i-- > 0;)
        for (size_t w = 0; w < flow->words; w++)
            flow->live_out[w] |= set_of(flow, flow->live_in, flow->block_at[labels[i]])[w];
}

static void solve(struct flow *flow)
{
    for (size_t block = 0; block < flow->blocks.count; block++)
        note_reads_and_writes(flow, block);
    for (int pass = 0; pass < PASSES_MAX; pass++) {
        uint64_t news = 0;
        for (size_t block = flow->blocks.count; block-- > 0;) {
            find_live_out(flow, block);
            uint64_t *live = set_of(flow, flow->live_in, block);
            for (size_t w = 0; w < flow->words; w++) {
                uint64_t through = flow->live_out[w] & ~set_of(flow, flow->written, block)[w];
                news |= through & ~live[w];
                live[w] |= through;
            }
        }
        if (news == 0 || flow->f->loops.count == 0)
            return;
    }
    /* Each level of loops may take a pass, and there may be thousands. */
    MB_EACH(variable, &flow->tracked)
        (*variable)->bit = UNTRACKED;
    flow->words = 0;
}

static void open_range(struct flow *flow, struct variable *variable, char type, uint32_t position)
{
    struct mb_steps *f = flow->f;
    uint32_t id = (uint32_t)(variable - flow->variables);
    variable->range = (uint32_t)f->ranges.count;
    MB_PUSH(f->arena, &f->ranges,
            (struct mb_range){position, position, variable->range,
                              .home = id < f->locals ? id : f->locals + (id - f->locals) / 4,
                              .type = type, .reg = MB_IN_FRAME, .wish = MB_IN_FRAME,
                              .untracked = variable->bit == UNTRACKED});
}

static uint32_t find_web(struct mb_range *ranges, uint32_t range)
{
    while (ranges[range].web != range)
        range = ranges[range].web = ranges[ranges[range].web].web;
    return range;
}

/* The latest ranges flow into the block. */
static void arrive(struct flow *flow, size_t block)
{
    const uint64_t *live = set_of(flow, flow->live_in, block);
    struct mb_range *ranges = flow->f->ranges.items;
    uint32_t *arrival = flow->blocks.items[block].arrivals;
    if (arrival == NULL) {
        size_t count = 1;
        for (size_t w = 0; w < flow->words; w++)
            count += (size_t)__builtin_popcountll(live[w]);
        arrival = flow->blocks.items[block].arrivals =
            mb_arena_alloc(flow->arena, count, sizeof *arrival);
    }
    EACH_BIT(bit, live, flow->words)
    {
        uint32_t range = flow->tracked.items[bit]->range;
        if (*arrival != 0 && *arrival != range) {
            uint32_t a = find_web(ranges, *arrival), b = find_web(ranges, range);
            ranges[a > b ? a : b].web = a > b ? b : a;
        }
        *arrival++ = range;
    }
}

static void rename_value(struct flow *flow, struct mb_value *value, uint32_t position, bool writes)
{
    struct variable *variable = &flow->variables[value->id];
    if (variable->range == 0 || (writes && variable->bit != UNTRACKED))
        open_range(flow, variable, value->type, position);
    value->id = variable->range;
    flow->f->ranges.items[value->id].end = position;
}

/* The variable is live where a block starts. Once gaps outnumber the steps, its latest range covers
 * the gap. An operand then stays in the frame: a call in the gap would save its register, in a home
 * that operands of other types share. */
static void resume(struct flow *flow, struct variable *variable, uint32_t position)
{
    struct mb_range *latest = &flow->f->ranges.items[variable->range];
    if (variable->range != 0 && latest->end + 1 >= position)
        return;
    if (variable->range == 0 || flow->gaps++ < position / 2 + GAPS_ALLOWED)
        open_range(flow, variable, variable->type, position);
    else if (latest->home >= flow->f->locals)
        latest->untracked = true;
}

static void find_ranges(struct flow *flow, size_t number)
{
    struct mb_steps *f = flow->f;
    const struct block block = flow->blocks.items[number];
    if (f->steps.items[block.first].kind == MB_STEP_LABEL || number == 0 ||
        f->steps.items[block.first - 1].kind >= MB_STEP_JUMP) {
        EACH_BIT(bit, set_of(flow, flow->live_in, number), flow->words)
        resume(flow, flow->tracked.items[bit], 2 * block.first);
        arrive(flow, number);
    }
    for (uint32_t i = block.first; i <= block.last; i++) {
        struct mb_step *step = &f->steps.items[i];
        for (int k = 0; k < MB_INPUTS; k++)
            if (step->in[k].kind == MB_VALUE_VARIABLE)
                rename_value(flow, &step->in[k], 2 * i, false);
        if (step->result.kind == MB_VALUE_VARIABLE)
            rename_value(flow, &step->result, 2 * i + 1, true);
    }
    find_live_out(flow, number);
    EACH_BIT(bit, flow->live_out, flow->words)
    f->ranges.items[flow->tracked.items[bit]->range].end = 2 * block.last + 1;
    const uint32_t *labels;
    for (uint32_t i = labels_of(flow, &f->steps.items[block.last], &labels); i-- > 0;)
        if (i == 0 || labels[i] != labels[i - 1])
            arrive(flow, flow->block_at[labels[i]]);
}

void mb_lower_find_webs(struct mb_steps *f)
{
    MB_SCOPED_ARENA(arena);
    struct flow flow = {f, &arena,
                        mb_arena_alloc(&arena, f->variables + 1, sizeof *flow.variables)};
    flow.block_at = mb_arena_alloc(&arena, f->labels, sizeof *flow.block_at);
    for (uint32_t i = 0; i < f->variables; i++)
        flow.variables[i].bit = IN_ONE_BLOCK;
    find_blocks(&flow);
    choose_tracked(&flow);
    flow.live_in =
        mb_arena_alloc(&arena, (2 * flow.blocks.count + 1) * flow.words + 1, sizeof(uint64_t));
    flow.written = set_of(&flow, flow.live_in, flow.blocks.count);
    flow.live_out = set_of(&flow, flow.written, flow.blocks.count);
    solve(&flow);

    MB_RESERVE(f->arena, &f->ranges, f->steps.count + 1);
    MB_PUSH(f->arena, &f->ranges, (struct mb_range){.reg = MB_IN_FRAME});
    for (size_t block = 0; block < flow.blocks.count; block++)
        find_ranges(&flow, block);
    struct mb_range *ranges = f->ranges.items;
    for (uint32_t i = 1; i < f->ranges.count; i++) {
        uint32_t web = ranges[i].web = find_web(ranges, i);
        if (web != i) {
            ranges[i].next = ranges[web].next;
            ranges[web].next = i;
            ranges[web].untracked |= ranges[i].untracked;
        }
    }
}
