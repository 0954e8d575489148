/* From steps and their registers to instructions. A web that is live across a call is saved in the
 * frame, and loaded again when it is next read or when the basic block ends. */
#include "bytecode/wasm/lower/emit.h"

enum { PASSED_MAX = 16, HOISTED_MAX = 12 };

struct move {
    struct mb_place to, from;
};

struct generator {
    struct mb_emitter e;
    struct mb_steps *f;
    uint32_t position;
    uint32_t *homes, used_homes;        /* each one's place in the frame, from 1 */
    uint32_t opened;                    /* the ranges before this have started */
    uint32_t holders[MB_ALL_REGISTERS]; /* the latest range in each */
    uint32_t saved, stale; /* the registers whose value is in the frame too, or only there */
    struct move moves[PASSED_MAX];
    size_t move_count;
    /* Constants that the current loop keeps in registers. */
    struct move hoisted[HOISTED_MAX];
    size_t hoisted_count, next_loop;
    uint32_t loop_end;
};

static struct mb_place home_of(struct generator *g, const struct mb_range *web)
{
    if (g->homes[web->home] == 0)
        g->homes[web->home] = ++g->used_homes;
    return (struct mb_place){MB_IR_FRAME, 0, web->type, 8 * (int32_t)(g->homes[web->home] - 1)};
}

static void reload(struct generator *g, unsigned reg)
{
    mb_emit_load(&g->e, reg, home_of(g, mb_web(g->f, g->holders[reg])));
    g->stale &= ~(1U << reg);
}

/* Control is about to leave the basic block, whose last position this is. */
static void reload_all(struct generator *g, uint32_t position)
{
    for (uint32_t rest = g->stale; rest != 0; rest &= rest - 1) {
        unsigned reg = (unsigned)__builtin_ctz(rest);
        if (g->f->ranges.items[g->holders[reg]].end >= position)
            reload(g, reg);
    }
    g->stale = 0;
}

static void open_ranges(struct generator *g, uint32_t position)
{
    for (; g->opened < g->f->ranges.count && g->f->ranges.items[g->opened].start <= position;
         g->opened++) {
        unsigned reg = mb_web(g->f, g->opened)->reg;
        if (reg == MB_IN_FRAME)
            continue;
        g->holders[reg] = g->opened;
        g->saved &= ~(1U << reg);
        g->stale &= ~(1U << reg);
    }
}

static struct mb_place constant_of(const struct generator *g, struct mb_value value)
{
    uint64_t bits = g->f->constants.items[value.id];
    for (size_t i = 0; i < g->hoisted_count; i++)
        if (g->hoisted[i].from.bits == bits && g->hoisted[i].from.type == value.type)
            return g->hoisted[i].to;
    return mb_known(value.type, bits);
}

static struct mb_place input_of(struct generator *g, const struct mb_step *step,
                                struct mb_value value)
{
    /* The allocator knows a division by a constant to need fewer registers. */
    if (value.kind == MB_VALUE_CONSTANT)
        return mb_divides(step) ? mb_known(value.type, g->f->constants.items[value.id])
                                : constant_of(g, value);
    if (value.kind != MB_VALUE_VARIABLE)
        return (struct mb_place){MB_PLACE_NONE};
    const struct mb_range *web = mb_web(g->f, value.id);
    bool stale = web->reg != MB_IN_FRAME && g->stale >> web->reg & 1;
    if (web->reg == MB_IN_FRAME || (stale && step->kind == MB_STEP_ARGUMENT))
        return home_of(g, web);
    if (stale)
        reload(g, web->reg);
    return mb_in_register(web->type, web->reg);
}

static struct mb_place output_of(struct generator *g, struct mb_value value)
{
    const struct mb_range *web = mb_web(g->f, value.kind == MB_VALUE_VARIABLE ? value.id : 0);
    if (web->reads == 0)
        return (struct mb_place){MB_PLACE_NONE, 0, value.type};
    return web->reg == MB_IN_FRAME ? home_of(g, web) : mb_in_register(web->type, web->reg);
}

static bool is_source(const struct generator *g, size_t but, unsigned reg)
{
    for (size_t i = 0; i < g->move_count; i++)
        if (i != but && mb_is_register(g->moves[i].from, reg))
            return true;
    return false;
}

/* Makes the moves as if all at once. */
static void move_together(struct generator *g)
{
    while (g->move_count > 0) {
        size_t i = 0;
        while (i < g->move_count && g->moves[i].to.mode == MB_IR_DIRECT &&
               !mb_is_register(g->moves[i].from, g->moves[i].to.reg) &&
               is_source(g, i, g->moves[i].to.reg))
            i++;
        if (i < g->move_count) {
            mb_emit_move(&g->e, g->moves[i].to, g->moves[i].from);
            g->moves[i] = g->moves[--g->move_count];
            continue;
        }
        /* Only cycles are left. */
        struct mb_place *from = &g->moves[0].from;
        unsigned spare = mb_is_float(from->type) ? MB_XMM_WORK : MB_RAX;
        mb_emit_load(&g->e, spare, *from);
        from->reg = (uint8_t)spare;
    }
}

static void call(struct generator *g, const struct mb_placed *p)
{
    struct mb_emitter *e = &g->e;
    const struct mb_step *step = p->step;
    for (unsigned reg = 0; reg < MB_ALL_REGISTERS; reg++) {
        if (g->f->ranges.items[g->holders[reg]].end <= g->position)
            continue;
        const struct mb_range *web = mb_web(g->f, g->holders[reg]);
        if (!web->saved_when_written && !(g->saved >> reg & 1))
            mb_emit_store(e, home_of(g, web), reg);
        g->saved |= 1U << reg;
        g->stale |= 1U << reg;
    }
    if (step->code == MB_IR_CALL_REFERENCE)
        g->moves[g->move_count++] = (struct move){mb_in_register('i', MB_RCX), p->in[0]};
    move_together(g);
    if (step->code != MB_IR_CALL_REFERENCE) {
        mb_emit_with(e, step->code, 0, step->number);
        return;
    }
    int32_t undefined = (int32_t)mb_emit_trap_label(e, MB_IR_UNDEFINED_ELEMENT);
    int32_t wrong = (int32_t)mb_emit_trap_label(e, MB_IR_WRONG_CALLEE);
    mb_emit_direct(e, MB_IR_MOV32, MB_RAX, MB_RCX);
    mb_emit(e, MB_IR_TABLE_GET, 0, (struct mb_place){.disp = step->number})->imm = undefined;
    mb_emit(e, MB_IR_CALL_REFERENCE, 0, (struct mb_place){.disp = (int32_t)step->offset})->imm =
        wrong;
}

static void save_if_due(struct generator *g, struct mb_value written)
{
    const struct mb_range *web = mb_web(g->f, written.kind == MB_VALUE_VARIABLE ? written.id : 0);
    if (web->reg != MB_IN_FRAME && web->saved_when_written)
        mb_emit_store(&g->e, home_of(g, web), web->reg);
}

/* Returns how many steps that took. */
static uint32_t enter(struct generator *g)
{
    const struct mb_step *steps = g->f->steps.items;
    if (g->f->frame > 0) {
        mb_emit(&g->e, MB_IR_CMP64, MB_RSP, mb_in_instance('l', MB_IR_FIELD(stack_limit)));
        mb_emit_trap_if(&g->e, MB_IR_B, MB_IR_STACK_EXHAUSTED);
    }
    uint32_t count = 0;
    for (; count < g->f->steps.count && steps[count].kind == MB_STEP_PARAMETER; count++) {
        struct move move = {
            output_of(g, steps[count].result),
            mb_in_register(steps[count].result.type, (unsigned)steps[count].number)};
        /* The checker does not know that the caller left it narrow. */
        if (move.from.type == 'i' && mb_is_register(move.to, move.from.reg))
            mb_emit_direct(&g->e, MB_IR_MOV32, move.to.reg, move.to.reg);
        g->moves[g->move_count++] = move;
    }
    move_together(g);
    for (uint32_t i = 0; i < count; i++)
        save_if_due(g, steps[i].result);
    return count;
}

static void hoist(struct generator *g, struct mb_value value, uint32_t *unused)
{
    if (value.kind != MB_VALUE_CONSTANT || g->hoisted_count == HOISTED_MAX)
        return;
    struct mb_place constant = constant_of(g, value);
    uint32_t choices = *unused & (mb_is_float(value.type) ? 0xffff0000 : 0xffff);
    if (constant.mode != MB_PLACE_CONSTANT || mb_fits(constant) || choices == 0)
        return;
    unsigned reg = (unsigned)__builtin_ctz(choices);
    *unused &= ~(1U << reg);
    mb_emit_load(&g->e, reg, constant);
    g->hoisted[g->hoisted_count++] = (struct move){mb_in_register(value.type, reg), constant};
}

static void place_label(struct generator *g, uint32_t index)
{
    const struct mb_step *steps = g->f->steps.items;
    g->saved = 0;
    if (g->next_loop < g->f->loops.count && g->f->loops.items[g->next_loop].first == index) {
        struct mb_loop loop = g->f->loops.items[g->next_loop++];
        for (uint32_t i = loop.first; i <= loop.last && loop.unused != 0; i++)
            for (int k = 0; k < MB_INPUTS && !mb_divides(&steps[i]); k++)
                hoist(g, steps[i].in[k], &loop.unused);
        g->loop_end = loop.last;
        mb_emit_direct(&g->e, MB_IR_ALIGN, 0, 0);
    }
    mb_emit_label(&g->e, (uint32_t)steps[index].number);
}

static void leave_block(struct generator *g, const struct mb_placed *p)
{
    struct mb_emitter *e = &g->e;
    const struct mb_step *step = p->step;
    reload_all(g, g->position + 1);
    if (step->kind == MB_STEP_BRANCH) {
        mb_emit_test(e, p);
        mb_emit_branch(e, step->condition, (uint32_t)step->number);
    } else if (step->kind == MB_STEP_JUMP) {
        mb_emit_jump(e, (uint32_t)step->number);
    } else if (step->kind == MB_STEP_SWITCH && step->offset > 0) {
        mb_emit_load(e, MB_RAX, p->in[0]);
        mb_emit(e, MB_IR_SWITCH, 0, (struct mb_place){.disp = (int32_t)step->offset})->imm =
            (int32_t)g->f->labels + step->number;
    } else if (step->kind == MB_STEP_RETURN) {
        if (p->in[0].mode != MB_PLACE_NONE)
            mb_emit_load(e, mb_result_register(p->in[0].type), p->in[0]);
        mb_emit_direct(e, MB_IR_RETURN, 0, 0);
    } else if (step->kind == MB_STEP_TRAP) {
        mb_emit_with(e, MB_IR_TRAP, 0, step->number);
    }
}

static void compute(struct generator *g, const struct mb_placed *p)
{
    struct mb_emitter *e = &g->e;
    const struct mb_step *step = p->step;
    switch (step->kind) {
    case MB_STEP_MOVE:
        mb_emit_move(e, p->result, p->in[0]);
        break;
    case MB_STEP_SUM:
        mb_emit_sum(e, p);
        break;
    case MB_STEP_BINARY:
        mb_emit_binary(e, p);
        break;
    case MB_STEP_OPERATOR:
        if (mb_divides(step))
            mb_emit_division(e, p);
        else if (mb_is_float(p->in[0].type) || mb_is_float(p->result.type))
            mb_emit_float_operator(e, p);
        else
            mb_emit_integer_operator(e, p);
        break;
    case MB_STEP_COMPARE:
        mb_emit_compare(e, p);
        break;
    case MB_STEP_SELECT:
        mb_emit_select(e, p);
        break;
    case MB_STEP_LOAD:
    case MB_STEP_STORE:
        mb_emit_access(e, p);
        break;
    case MB_STEP_GET:
        mb_emit_move(e, p->result, mb_in_instance(p->result.type, step->number));
        break;
    case MB_STEP_SET:
        mb_emit_move(e, mb_in_instance(p->in[0].type, step->number), p->in[0]);
        break;
    case MB_STEP_ELEMENT: {
        int32_t outside = (int32_t)mb_emit_trap_label(e, MB_IR_OUTSIDE_TABLE);
        mb_emit_load(e, MB_RAX, p->in[0]);
        mb_emit(e, MB_IR_TABLE_GET, 0, (struct mb_place){.disp = step->number})->imm = outside;
        mb_emit_store(e, p->result, MB_RAX);
        break;
    }
    case MB_STEP_PAY:
        mb_emit_with(e, MB_IR_SUB64_IMM, MB_IR_FUEL, step->number);
        mb_emit_trap_if(e, MB_IR_B, MB_IR_OUT_OF_FUEL);
        break;
    case MB_STEP_ARGUMENT:
        g->moves[g->move_count++] =
            (struct move){mb_in_register(p->in[0].type, (unsigned)step->number), p->in[0]};
        break;
    case MB_STEP_CALL:
        call(g, p);
        break;
    case MB_STEP_RESULT:
        mb_emit_store(e, p->result, mb_result_register(p->result.type));
        break;
    default:
        leave_block(g, p);
    }
}

static void generate_step(struct generator *g, uint32_t index)
{
    const struct mb_step *step = &g->f->steps.items[index];
    g->position = 2 * index;
    if (index > g->loop_end)
        g->hoisted_count = 0;
    if (step->kind == MB_STEP_LABEL) {
        reload_all(g, g->position);
        place_label(g, index);
        return;
    }
    open_ranges(g, g->position);
    struct mb_placed p = {step};
    for (int k = 0; k < MB_INPUTS; k++)
        p.in[k] = input_of(g, step, step->in[k]);
    if (step->in[1].kind == MB_VALUE_MEMORY) {
        p.in[1] = mb_emit_address(&g->e, p.in[MB_ADDRESS], step->offset);
        p.in[1].type = step->in[1].type;
    }
    p.result = output_of(g, step->result);
    compute(g, &p);
    save_if_due(g, step->result);
}

struct mb_ir_function mb_lower_generate(struct mb_steps *f)
{
    struct generator g = {{f->arena}, f, .opened = 1};
    g.homes = mb_arena_alloc(f->arena, f->variables + 1, sizeof *g.homes);
    /* The labels of the jump tables follow those of the steps. */
    MB_RESERVE(f->arena, &g.e.labels, f->labels + f->targets.count + MB_IR_TRAPS);
    MB_RESERVE(f->arena, &g.e.code, 3 * f->steps.count + 8);
    g.e.labels.count = f->labels + f->targets.count;
    for (uint32_t i = enter(&g); i < f->steps.count; i++)
        generate_step(&g, i);
    /* Nothing gets here, but a label may be here. */
    if (f->steps.count == 0 || f->steps.items[f->steps.count - 1].kind < MB_STEP_JUMP)
        mb_emit_with(&g.e, MB_IR_TRAP, 0, MB_IR_UNREACHABLE);
    for (size_t i = 0; i < f->targets.count; i++)
        g.e.labels.items[f->labels + i] = g.e.labels.items[f->targets.items[i]];
    /* The charge covers a home for each local and operand, and the return address. */
    return mb_emit_finish(&g.e, f->frame > 0 ? f->frame - 8 : 8 * g.used_homes);
}
