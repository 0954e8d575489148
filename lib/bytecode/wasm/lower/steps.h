/* A function between WebAssembly and the IR: three-address steps over variables.
 *
 * build.c makes the steps, live.c splits each variable into webs, allocate.c gives each web a
 * register or leaves it in the frame, and generate.c writes the instructions. */
#ifndef MB_BYTECODE_WASM_LOWER_STEPS_H
#define MB_BYTECODE_WASM_LOWER_STEPS_H

#include "bytecode/wasm/decode/body.h"
#include "bytecode/wasm/ir/ir.h"

enum mb_value_kind {
    MB_VALUE_NONE,
    MB_VALUE_VARIABLE, /* `id` is the variable, and after mb_lower_find_webs a range */
    MB_VALUE_CONSTANT, /* `id` is in `constants` */
    MB_VALUE_MEMORY,   /* at the step's address */
};

struct mb_value {
    uint8_t kind;
    char type; /* i, l, f or d: a reference is an i */
    uint32_t id;
};

/* A and B are in[0] and in[1]. An address is in[MB_ADDRESS] plus `offset`. A test is A against B by
 * `condition`; if `code` is MB_IR_TEST32, it is A & B against zero. */
enum mb_step_kind {
    MB_STEP_MOVE,
    MB_STEP_SUM,       /* A + (B << scale) + number; either may be absent */
    MB_STEP_BINARY,    /* A and B by the form `code` */
    MB_STEP_OPERATOR,  /* the rest of arithmetic, by WebAssembly's opcode `code` */
    MB_STEP_COMPARE,   /* the test, as 0 or 1 */
    MB_STEP_SELECT,    /* in[2] if the test holds, or else in[3] */
    MB_STEP_LOAD,      /* by the opcode `code` */
    MB_STEP_STORE,     /* A, likewise */
    MB_STEP_GET,       /* the instance's field at `number` */
    MB_STEP_SET,       /* A, likewise */
    MB_STEP_ELEMENT,   /* element A of table `number` */
    MB_STEP_PAY,       /* `number` instructions */
    MB_STEP_PARAMETER, /* from register `number`; these steps come first, and act at once */
    MB_STEP_ARGUMENT,  /* A to register `number`; these come just before their call */
    MB_STEP_CALL,      /* `number` by the form `code`; or element A of it, of the type `offset` */
    MB_STEP_RESULT,    /* of the call just before */
    MB_STEP_LABEL,
    /* The rest end a basic block. */
    MB_STEP_BRANCH, /* to label `number` if the test holds */
    MB_STEP_SWITCH, /* to targets[number + A] if A < offset */
    /* And from these control does not go on. */
    MB_STEP_JUMP,
    MB_STEP_RETURN, /* A, if there is one */
    MB_STEP_TRAP,
};

enum { MB_ADDRESS = 2, MB_INPUTS = 4 };

struct mb_step {
    uint8_t kind;
    uint8_t condition, scale;
    bool commutes;
    uint16_t code;
    uint16_t depth; /* of loops */
    int32_t number;
    uint32_t offset;
    struct mb_value result, in[MB_INPUTS];
};

/* A loop with no other inside it, from its label to its last step. */
struct mb_loop {
    uint32_t first, last;
    uint32_t unused; /* the registers that nothing in it touches */
};

/* Step i reads at position 2i, and writes at 2i + 1. A range is an unbroken run of positions at
 * which a variable is live. A web is the ranges between which a value flows. Range 0 is none. */
struct mb_range {
    uint32_t start, end; /* inclusive */
    uint32_t web;        /* the range that stands for its web */
    uint32_t next;       /* in the web */
    uint32_t from, to;   /* ranges whose register it would save a move to share */
    /* The rest is kept in the range that stands for the web. */
    uint32_t home; /* the local, or the operand after the locals, whose place it has in the frame */
    float reads, writes; /* how often, as loops suggest */
    char type;
    uint8_t reg;             /* or MB_IN_FRAME */
    uint8_t wish;            /* the register in which it is passed, or MB_IN_FRAME */
    bool untracked;          /* its ranges are not known, so it stays in the frame */
    bool saved_when_written; /* rather than before each call */
};

/* The allocator numbers both kinds of register in one series. */
enum { MB_XMM0 = MB_IR_REGISTERS, MB_ALL_REGISTERS = 2 * MB_XMM0, MB_IN_FRAME = MB_ALL_REGISTERS };
/* No web is given these, nor rax and rcx, so any step may use them. */
enum { MB_XMM_WORK = MB_XMM0 + 15, MB_XMM_SPARE = MB_XMM0 + 14 };

struct mb_steps {
    struct mb_arena *arena;
    bool metered;
    uint32_t frame; /* as it is charged */
    /* The locals are the first variables. Then each height of the operand stack has four, one for
     * each type. */
    uint32_t locals, variables, labels;
    MB_LIST(struct mb_step) steps;
    MB_LIST(uint64_t) constants;
    MB_LIST(uint32_t) targets; /* labels */
    MB_LIST(struct mb_loop) loops;
    MB_LIST(struct mb_range) ranges; /* in order of their starts */
};

/* Gives an empty list room, so that growing it leaves fewer copies in the arena. */
#define MB_RESERVE(arena, list, room) \
    ((list)->items = mb_arena_alloc(arena, (list)->capacity = (room), sizeof *(list)->items))

void mb_lower_build(struct mb_steps *f, const struct mb_module *module, uint32_t function);
void mb_lower_find_webs(struct mb_steps *f);
void mb_lower_allocate(struct mb_steps *f);
struct mb_ir_function mb_lower_generate(struct mb_steps *f);

static inline bool mb_is_float(char type)
{
    return type == 'f' || type == 'd';
}

static inline bool mb_is_wide(char type)
{
    return type == 'l' || type == 'd';
}

/* Can an integer of this type be an immediate operand? */
static inline bool mb_is_immediate(char type, uint64_t bits)
{
    return type == 'i' || (type == 'l' && (int64_t)bits == (int32_t)bits);
}

/* Forms are found from their kin by their distance in the table. */
#define MB_SAME_DISTANCE(a, b, c, d) (MB_IR_##b - MB_IR_##a == MB_IR_##d - MB_IR_##c)
_Static_assert(MB_SAME_DISTANCE(MOVSS, MOVSD, CVTTSS2SI64, CVTTSD2SI64) &&
                   MB_SAME_DISTANCE(ADD32, ADD32_IMM, XOR32, XOR32_IMM) &&
                   MB_SAME_DISTANCE(ROL32_CL, ROL32_IMM, SAR32_CL, SAR32_IMM) &&
                   MB_SAME_DISTANCE(MOV8_TO, MOV64_TO, MOV8_IMM, MOV64_IMM),
               "each family of forms is in the same order");

/* The form for this type, given that for i32 or f32. */
static inline uint16_t mb_form_for(char type, unsigned form)
{
    return (uint16_t)(form + (type == 'l' ? 1 : type == 'd' ? MB_IR_MOVSD - MB_IR_MOVSS : 0));
}

static inline int32_t mb_slot_field(size_t slot)
{
    return MB_IR_FIELD(slots) + 8 * (int32_t)slot;
}

/* How often a step runs, as a guess. */
static inline float mb_frequency(const struct mb_step *step)
{
    return (float)(1U << 3 * (step->depth < 10 ? step->depth : 10));
}

static inline struct mb_range *mb_web(const struct mb_steps *f, uint32_t range)
{
    return &f->ranges.items[f->ranges.items[range].web];
}

/* Hands out the registers for arguments, in order. It starts as zero. */
struct mb_passing {
    uint8_t integers, floats;
};

/* Returns MB_IN_FRAME if the argument goes in its slot. */
static inline unsigned mb_pass(struct mb_passing *used, char type)
{
    static const uint8_t order[] = {MB_RDI, MB_RSI, MB_R8, MB_R9, MB_R10, MB_R11};
    if (mb_is_float(type))
        return used->floats < 8 ? MB_XMM0 + used->floats++ : MB_IN_FRAME;
    return used->integers < MB_COUNT(order) ? order[used->integers++] : MB_IN_FRAME;
}

static inline unsigned mb_result_register(char type)
{
    return mb_is_float(type) ? MB_XMM0 : MB_RAX;
}

/* Opcodes of MB_STEP_OPERATOR. One of i64 or f64 is given as its like for i32 or f32. */
enum {
    MB_F32_EQ = 0x5b,
    MB_F32_NE,
    MB_I32_CLZ = 0x67,
    MB_I32_CTZ,
    MB_I32_POPCNT,
    MB_I32_ADD,
    MB_I32_SUB,
    MB_I32_MUL,
    MB_I32_DIV_S,
    MB_I32_DIV_U,
    MB_I32_REM_S,
    MB_I32_REM_U,
    MB_I32_AND,
    MB_I32_OR,
    MB_I32_XOR,
    MB_I32_SHL,
    MB_I32_SHR_S,
    MB_I32_SHR_U,
    MB_I32_ROTL,
    MB_I32_ROTR,
    MB_I64_CLZ,
    MB_F32_ABS = 0x8b,
    MB_F32_NEG,
    MB_F32_CEIL,
    MB_F32_FLOOR,
    MB_F32_TRUNC,
    MB_F32_NEAREST,
    MB_F32_SQRT,
    MB_F32_ADD,
    MB_F32_SUB,
    MB_F32_MUL,
    MB_F32_DIV,
    MB_F32_MIN,
    MB_F32_MAX,
    MB_F32_COPYSIGN,
    MB_F64_ABS,
    MB_I32_WRAP = 0xa7,
    MB_I64_EXTEND_S = 0xac,
    MB_I64_EXTEND_U,
    MB_FIRST_REINTERPRET = 0xbc,
    MB_I32_EXTEND8 = 0xc0,
    MB_I32_EXTEND16,
    MB_I64_EXTEND8,
    MB_I64_EXTEND16,
    MB_I64_EXTEND32,
};

static inline bool mb_divides(const struct mb_step *step)
{
    return step->kind == MB_STEP_OPERATOR && step->code >= MB_I32_DIV_S &&
           step->code <= MB_I32_REM_U;
}

#endif
