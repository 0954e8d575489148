/* Any bytes as a function of the IR: if the checker accepts it, it can be encoded, and the model
 * stays in its sandbox. */
#include "../proofs/wasm/model.h"
#include "bytecode/wasm/encode/encode.h"
#include "bytecode/wasm/ir/narrow.h"
#include "fuzz.h"

enum { LABELS = 4, LENGTH_MAX = 64, STEPS = 64 };

/* So small that the fuzzer finds its way past the checker. */
struct packed {
    uint8_t form, registers, mode, rest;
    int8_t disp, imm;
};

void model_demand(bool is_permitted)
{
    require(is_permitted);
}

void model_observe(uint64_t address, uint32_t bytes, bool is_store)
{
    (void)address, (void)bytes, (void)is_store;
}

static struct mb_ir_instruction unpack(struct packed in)
{
    return (struct mb_ir_instruction){
        .form = in.form,
        .narrow = in.mode & 8 ? 1U << (in.registers & 15) : 0,
        .reg = in.registers >> 4,
        .mode = in.mode & 7,
        .rm = in.registers & 15,
        .index = in.rest & 31,
        .scale = in.rest >> 6,
        .condition = in.mode >> 4,
        .disp = in.rest & 32 ? (int32_t)((uint32_t)in.disp << 24) : in.disp,
        .imm = in.imm,
    };
}

static void run(const struct mb_ir_function *function, uint8_t jumps)
{
    static const struct mb_ir_module module = {1, 1};
    static struct model_choice choices[STEPS];
    static struct mb_err err;
    const struct model_program program = {&module, function, 1 << 30, 1 << 26, (1 << 26) + 4096};
    MB_SCOPED_ENCODER(encoder);
    encoder.module = module;
    memset(choices, 0xff, sizeof choices);
    memset(model_registers, 0xff, sizeof model_registers);
    for (unsigned i = 0; i < STEPS; i++) {
        choices[i].jumps = jumps >> i % 8 & 1;
        choices[i].values[MB_RAX] = UINT64_MAX << 32 | i % LABELS;
    }
    require(model_run(&program, 0, choices, STEPS) ==
            (mb_encode(&encoder, function, NULL, &err) == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { FRAME = LABELS, JUMPS, HEADING };
    struct mb_ir_instruction code[LENGTH_MAX + 1];
    uint32_t labels[LABELS], count = 0;
    if (size < HEADING)
        return 0;
    for (size_t at = HEADING; at + sizeof(struct packed) <= size && count < LENGTH_MAX;
         at += sizeof(struct packed))
        code[count++] = unpack(*(const struct packed *)(data + at));
    code[count] = (struct mb_ir_instruction){MB_IR_RETURN};
    count += data[JUMPS] & 1;
    bool labels_in_range = true;
    for (int i = 0; i < LABELS; i++) {
        labels[i] = data[i];
        labels_in_range &= labels[i] < count;
    }
    struct mb_ir_function function = {code, labels, count, LABELS, 4U * data[FRAME]};
    run(&function, data[JUMPS]);
    if (labels_in_range && mb_ir_check(&(struct mb_ir_module){1, 1}, &function).accepted) {
        mb_ir_find_narrow(&function);
        run(&function, data[JUMPS]);
    }
    return 0;
}
