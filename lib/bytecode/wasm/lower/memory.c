/* Loads and stores of the module's memory. */
#include "bytecode/wasm/lower/emit.h"

struct mb_place mb_emit_address(struct mb_emitter *e, struct mb_place address, uint32_t offset)
{
    if (address.mode == MB_PLACE_CONSTANT && address.bits + offset <= INT32_MAX)
        return (struct mb_place){MB_IR_ABSOLUTE, .disp = (int32_t)(address.bits + offset)};
    if (offset <= INT32_MAX)
        return (struct mb_place){MB_IR_MEMORY, (uint8_t)mb_emit_in_register(e, address, MB_RCX),
                                 .disp = (int32_t)offset};
    /* No displacement is that large. */
    mb_emit_load(e, MB_RCX, address);
    mb_emit_with(e, MB_IR_ADD32_IMM, MB_RCX, (int32_t)offset);
    mb_emit_trap_if(e, MB_IR_B, MB_IR_OUTSIDE_MEMORY);
    return (struct mb_place){MB_IR_MEMORY, MB_RCX};
}

static void load(struct mb_emitter *e, const struct mb_access *access, struct mb_place result,
                 struct mb_place from)
{
    static const uint16_t zero_extending[] = {MB_IR_MOVZX32_8, MB_IR_MOVZX32_16, MB_IR_MOV32,
                                              MB_IR_MOV64};
    static const uint16_t sign_extending[][2] = {{MB_IR_MOVSX32_8, MB_IR_MOVSX64_8},
                                                 {MB_IR_MOVSX32_16, MB_IR_MOVSX64_16},
                                                 {MB_IR_MOV32, MB_IR_MOVSX64_32}};
    unsigned work = mb_work_register(result, (struct mb_place){MB_PLACE_NONE});
    if (mb_is_float(access->type))
        mb_emit_load(e, work, from);
    else
        mb_emit(e,
                access->is_signed ? sign_extending[access->log_size][access->type == 'l']
                                  : zero_extending[access->log_size],
                work, from);
    mb_emit_store(e, result, work);
}

void mb_emit_access(struct mb_emitter *e, const struct mb_placed *p)
{
    const struct mb_access *access = &mb_wasm_accesses[p->step->code - MB_FIRST_LOAD];
    struct mb_place memory = mb_emit_address(e, p->in[MB_ADDRESS], p->step->offset),
                    value = p->in[0];
    memory.type = access->type;
    if (p->step->kind == MB_STEP_LOAD)
        load(e, access, p->result, memory);
    else if (mb_is_float(access->type) || access->log_size == 3)
        mb_emit_move(e, memory, value);
    else if (value.mode == MB_PLACE_CONSTANT)
        mb_emit(e, MB_IR_MOV8_IMM + access->log_size, 0, memory)->imm = (int32_t)value.bits;
    else
        mb_emit(e, MB_IR_MOV8_TO + access->log_size, mb_emit_in_register(e, value, MB_RAX), memory);
}
