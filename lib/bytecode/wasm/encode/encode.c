/* Laying out functions, and filling in the displacements between them and within them.
 *
 * A function is its entry, its instructions, and then the offsets of each of its switches. */
#include "bytecode/wasm/encode/encode.h"

#include "base/arena.h"
#include "bytecode/wasm/encode/internal.h"
#include "bytecode/wasm/ir/check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BREAKPOINT = 0xcc, OFFSET_BYTES = 4 };

/* A blank at `at` in the code, and the instruction or function to which it belongs or leads. */
struct link {
    uint32_t at, number;
    uint8_t to, size;
};

struct layout {
    struct mb_encoder *encoder;
    const struct mb_ir_function *function;
    struct mb_setting setting;
    uint32_t *bounds; /* where each instruction would start, were all as long as they can be */
    uint32_t *places; /* where it does */
    struct mb_bytes links;
};

static size_t count_of(const struct mb_bytes *list, size_t item_size)
{
    return list->size / item_size;
}

static void pad(struct mb_bytes *code, size_t multiple)
{
    size_t size = -code->size % multiple;
    memset(mb_bytes_add_zeros(code, size), BREAKPOINT, size);
}

/* A displacement that did not fit would lead into the middle of an instruction. */
static void fill_in(struct mb_bytes *code, const struct link *link, size_t target)
{
    int64_t distance = (int64_t)target - link->at - link->size;
    if (distance != (link->size == 1 ? (int8_t)distance : (int32_t)distance))
        abort();
    for (unsigned i = 0; i < link->size; i++)
        code->data[link->at + i] = (char)((uint64_t)distance >> 8 * i);
}

/* Fills in `bounds`. Returns whether the function is sure to fit. */
static bool measure(struct layout *layout)
{
    const struct mb_ir_function *function = layout->function;
    const struct mb_setting longest = {layout->setting.functions, function->frame,
                                       MB_CODE_ALIGNMENT - 1};
    uint64_t size = 0, rest = layout->encoder->code.size + 2 * (uint64_t)MB_ENCODED_BYTES_MAX;
    for (uint32_t i = 0; i < function->count && size + rest <= MB_CODE_BYTES_MAX; i++) {
        struct mb_encoded encoded;
        mb_encode_instruction(&encoded, &function->code[i], &longest);
        size += encoded.size;
        layout->bounds[i + 1] = (uint32_t)size;
        if (function->code[i].form == MB_IR_SWITCH)
            rest += OFFSET_BYTES * (uint64_t)(uint32_t)function->code[i].disp;
    }
    return size + rest <= MB_CODE_BYTES_MAX;
}

/* The answer means nothing, and is not used, for an instruction that has no label. */
static bool is_near(const struct layout *layout, uint32_t from)
{
    const struct mb_ir_function *function = layout->function;
    uint32_t label = (uint32_t)function->code[from].imm;
    if (label >= function->label_count || function->labels[label] >= function->count)
        return false;
    uint32_t to = function->labels[label];
    return to > from ? layout->bounds[to] - layout->bounds[from] <= INT8_MAX
                     : layout->bounds[from + 1] - layout->bounds[to] <= INT8_MAX;
}

static void add_instruction(struct layout *layout, uint32_t number)
{
    const struct mb_ir_instruction *instruction = &layout->function->code[number];
    struct mb_bytes *code = &layout->encoder->code;
    struct mb_encoded encoded;
    layout->places[number] = (uint32_t)code->size;
    layout->setting.padding = (uint8_t)(-code->size % MB_CODE_ALIGNMENT);
    layout->setting.near = is_near(layout, number);
    mb_encode_instruction(&encoded, instruction, &layout->setting);
    for (const struct mb_blank *blank = encoded.blanks;
         blank < encoded.blanks + encoded.blank_count; blank++) {
        bool call = blank->to == MB_TO_FUNCTION;
        struct link link = {(uint32_t)code->size + blank->at,
                            call ? (uint32_t)instruction->imm : number, blank->to, blank->size};
        mb_bytes_add(call ? &layout->encoder->calls : &layout->links, &link, sizeof link);
    }
    mb_bytes_add(code, encoded.bytes, encoded.size);
}

static uint32_t place_of(const struct layout *layout, uint32_t label)
{
    return layout->places[layout->function->labels[label]];
}

/* Each is counted from the first. Returns where that is. */
static size_t add_offsets(struct layout *layout, const struct mb_ir_instruction *instruction)
{
    struct mb_bytes *code = &layout->encoder->code;
    pad(code, OFFSET_BYTES);
    size_t first = code->size;
    for (uint32_t i = 0; i < (uint32_t)instruction->disp; i++) {
        uint32_t offset = place_of(layout, (uint32_t)instruction->imm + i) - (uint32_t)first;
        mb_bytes_add(code, &offset, OFFSET_BYTES);
    }
    return first;
}

static void lay_out(struct layout *layout)
{
    const struct mb_ir_function *function = layout->function;
    struct mb_bytes *code = &layout->encoder->code;
    struct mb_encoded entry;
    mb_bytes_add(&layout->encoder->entries, &(uint32_t){(uint32_t)code->size}, sizeof(uint32_t));
    mb_encode_entry(&entry, function->frame);
    mb_bytes_add(code, entry.bytes, entry.size);
    for (uint32_t i = 0; i < function->count; i++)
        add_instruction(layout, i);
    layout->places[function->count] = (uint32_t)code->size;

    const struct link *links = (const void *)layout->links.data;
    for (size_t i = 0; i < count_of(&layout->links, sizeof *links); i++) {
        const struct mb_ir_instruction *instruction = &function->code[links[i].number];
        fill_in(code, &links[i],
                links[i].to == MB_TO_LABEL ? place_of(layout, (uint32_t)instruction->imm)
                                           : add_offsets(layout, instruction));
    }
    pad(code, MB_CODE_ALIGNMENT);
}

int mb_encode(struct mb_encoder *encoder, const struct mb_ir_function *function, uint32_t *places,
              struct mb_err *err)
{
    struct mb_ir_verdict verdict = mb_ir_check(&encoder->module, function);
    if (!verdict.accepted)
        return mb_fail(err, MB_NOWHERE,
                       "a fault in mapbox's compiler: the checker rejects instruction %u of "
                       "function %zu",
                       verdict.at, count_of(&encoder->entries, sizeof(uint32_t)));
    size_t count = (size_t)function->count + 1;
    uint32_t *both = mb_heap_alloc(2 * count, sizeof *both);
    struct layout layout = {encoder,
                            function,
                            {encoder->module.functions, function->frame},
                            both,
                            places != NULL ? places : both + count};
    bool fits = measure(&layout);
    if (fits)
        lay_out(&layout);
    mb_bytes_free(&layout.links);
    free(both);
    return fits ? 0
                : mb_fail(err, MB_NOWHERE, "its machine code is over %d MiB, mapbox's limit",
                          MB_CODE_BYTES_MAX >> 20);
}

int mb_encoder_finish(struct mb_encoder *encoder, struct mb_code *code, uint64_t *entries,
                      struct mb_err *err)
{
    const uint32_t *starts = (const void *)encoder->entries.data;
    const struct link *calls = (const void *)encoder->calls.data;
    size_t size = encoder->code.size;
    if (count_of(&encoder->entries, sizeof *starts) != encoder->module.functions)
        return mb_fail(err, MB_NOWHERE, "a fault in mapbox's compiler: it miscounts the functions");
    for (size_t i = 0; i < count_of(&encoder->calls, sizeof *calls); i++)
        fill_in(&encoder->code, &calls[i], starts[calls[i].number]);

    uint8_t *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot map the module's code");
    memcpy(pages, encoder->code.data, size);
    if (mprotect(pages, size, PROT_READ | PROT_EXEC) < 0) {
        int cause = errno;
        munmap(pages, size);
        return mb_fail_errno(err, MB_NOWHERE, cause, "cannot make the module's code executable");
    }
    for (uint32_t i = 0; i < encoder->module.functions; i++)
        entries[i] = (uintptr_t)(pages + starts[i]);
    *code = (struct mb_code){pages, size};
    return 0;
}

void mb_encoder_free(struct mb_encoder *encoder)
{
    mb_bytes_free(&encoder->code);
    mb_bytes_free(&encoder->entries);
    mb_bytes_free(&encoder->calls);
}
