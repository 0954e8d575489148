/* A forward data-flow analysis. A set only shrinks, so an instruction is visited 17 times at most.
 */
#include "bytecode/wasm/ir/narrow.h"

#include "base/arena.h"
#include "bytecode/wasm/ir/check.h"

enum progress { UNREACHED, WAITING, VISITED };

struct analysis {
    struct mb_ir_function *function;
    uint8_t *progress;
    uint32_t *waiting, waiting_count;
};

static void reach(struct analysis *analysis, uint32_t at, uint32_t narrow)
{
    if (at >= analysis->function->count)
        return;
    struct mb_ir_instruction *in = &analysis->function->code[at];
    const enum progress progress = analysis->progress[at];
    if (progress != UNREACHED)
        narrow &= in->narrow;
    if (progress == UNREACHED || (progress == VISITED && narrow != in->narrow)) {
        analysis->progress[at] = WAITING;
        analysis->waiting[analysis->waiting_count++] = at;
    }
    in->narrow = (uint16_t)narrow;
}

static int32_t count_labels(const struct mb_ir_instruction *in)
{
    switch (mb_ir_forms[in->form].kind) {
    case MB_IR_KIND_JUMP:
    case MB_IR_KIND_BRANCH:
    case MB_IR_KIND_TABLE_GET:
    case MB_IR_KIND_CALL_REFERENCE:
        return 1;
    case MB_IR_KIND_SWITCH:
        return in->disp;
    default:
        return 0;
    }
}

static void visit(struct analysis *analysis, uint32_t at)
{
    const struct mb_ir_instruction *in = &analysis->function->code[at];
    const uint32_t after = mb_ir_narrow_after(in);
    analysis->progress[at] = VISITED;
    for (int32_t i = count_labels(in) - 1; i >= 0; i--)
        reach(analysis, analysis->function->labels[in->imm + i], after);
    if (in->form != MB_IR_JUMP && in->form != MB_IR_RETURN && in->form != MB_IR_TRAP)
        reach(analysis, at + 1, after);
}

static void spread_from(struct analysis *analysis, uint32_t at, uint32_t narrow)
{
    reach(analysis, at, narrow);
    while (analysis->waiting_count > 0)
        visit(analysis, analysis->waiting[--analysis->waiting_count]);
}

void mb_ir_find_narrow(struct mb_ir_function *function)
{
    MB_SCOPED_ARENA(arena);
    struct analysis analysis = {function, mb_arena_alloc(&arena, function->count, sizeof(uint8_t)),
                                mb_arena_alloc(&arena, function->count, sizeof(uint32_t))};
    spread_from(&analysis, 0, 0);
    /* The checker judges dead code too. Claiming everything there costs live code the least. */
    for (uint32_t at = 0; at < function->count; at++)
        if (analysis.progress[at] == UNREACHED)
            spread_from(&analysis, at, UINT16_MAX);
    for (uint32_t at = 0; at < function->count; at++) {
        struct mb_ir_instruction *in = &function->code[at];
        if (in->mode == MB_IR_MEMORY && (in->narrow & 1 << in->rm) != 0)
            in->mode = MB_IR_MEMORY_NARROW;
    }
}
