/* What compiled code finds around it: the contract between lowering, the encoder and the runtime.
 *
 * ADDRESSES. The register MB_IR_BASE points between the instance and the memory:
 *
 *     | struct mb_ir_instance | the module's pages | inaccessible, up to MB_IR_RESERVED_BYTES |
 *                             ^ base
 *
 * The stack is a mapping of its own. From the top: the host's return address, MB_IR_STACK_BUDGET,
 * twice MB_IR_FRAME_MAX for the frames that are not charged, and MB_IR_GUARD_BYTES that are
 * inaccessible. rsp is a multiple of 8, and need not be one of 16.
 *
 * FUNCTIONS. Of a module with F functions, imported ones included, and E exports, the IR has
 * F + E + 1, in this order:
 *
 *     f          the module's function f. For an imported one, lowering writes a function that
 *                stores the arguments in `slots`, calls the host, and loads the result.
 *     F + e      the way in to export e: it loads the arguments from `slots`, calls the function,
 *                and stores the results there. Its frame is 0. If e is no function it only returns.
 *     F + E      the same for the start function, if there is one.
 *
 * A reference to function f is the 32-bit number f + 1, and null is 0.
 *
 * CALLS BETWEEN FUNCTIONS concern lowering alone, and safety does not rest on them. Integers and
 * references go in rdi, rsi, r8, r9, r10 and r11, and floats in xmm0 to xmm7; argument i, if no
 * register is left, in slots[i]. The first result is in rax or xmm0, and result i in slots[i]. A
 * function keeps no register for its caller.
 *
 * DEPTH. A function that calls is charged for its frame and return address. It starts by comparing
 * rsp with `stack_limit`, and raises MB_IR_STACK_EXHAUSTED if rsp is below. Safety rests on the
 * guard, not on that comparison.
 *
 * THE WAY IN. The host saves its own registers, sets base, the fuel and rsp, and calls an entry.
 * When that returns, only base and rsp are known to be as they were. It never enters from within
 * one of its own routines.
 *
 * THE WAYS OUT, besides that return:
 *  - MB_IR_CALL_HOST calls `call_host` with a number in eax: a routine, or MB_IR_ROUTINES + i for
 *    import i. Arguments and results are in `slots`. The host moves to a stack of its own, trusts
 *    no argument, and either ends the run or returns with rbx, rbp and r12 to r15 kept, but for
 *    the fuel that it has charged. It writes to none of the module's stack above rsp.
 *  - MB_IR_TRAP jumps to `trap` with an enum mb_ir_trap in eax.
 *  - SIGSEGV in the memory's reservation is MB_IR_OUTSIDE_MEMORY, and in the stack's guard
 *    MB_IR_STACK_EXHAUSTED. SIGFPE, from a division, ends the run too; lowering tests the operands
 *    first, so as to tell the two causes apart.
 * In each case the fuel is in its register. After MB_IR_OUT_OF_FUEL none is left, whatever that
 * holds: a block pays with `sub r14, cost` and `jb`. */
#ifndef MB_BYTECODE_WASM_IR_INSTANCE_H
#define MB_BYTECODE_WASM_IR_INSTANCE_H

#include <stddef.h>
#include <stdint.h>

#define MB_IR_RESERVED_BYTES 0x200000000

enum {
    MB_IR_FUNCTIONS_MAX = 1 << 19,
    MB_IR_GLOBALS_MAX = 1 << 18,
    MB_IR_TABLES_MAX = 128,
    MB_IR_SLOTS = 1024,
    MB_IR_FRAME_MAX = 8 << 20,
    MB_IR_STACK_BUDGET = 16 << 20,
    MB_IR_GUARD_BYTES = 16 << 20,
};

struct mb_ir_table {
    uint32_t *elements; /* the host may move them in any routine */
    uint64_t size;      /* below 2^32; 0 for a table that the module lacks */
};

/* Its size is a multiple of 4096, and so are those of its first two arrays. A 32-bit value in a
 * slot or a global is in the lower half, and the upper half means nothing. */
struct mb_ir_instance {
    /* Only the forms that are made for them read these, and no form writes them. */
    uint64_t entries[MB_IR_FUNCTIONS_MAX]; /* the address of each function of the IR */
    uint32_t types[MB_IR_FUNCTIONS_MAX];   /* its signature's twin; UINT32_MAX for a way in */
    struct mb_ir_table tables[MB_IR_TABLES_MAX];
    uint64_t call_host, trap; /* addresses in the host */
    uint64_t host[252];       /* for the runtime's own use */

    /* An operand may read from here on, */
    uint64_t stack_limit; /* rsp at the entry of a way in, less MB_IR_STACK_BUDGET */
    uint64_t pages;       /* the memory's size */

    /* and write from here on. */
    uint64_t slots[MB_IR_SLOTS];
    uint64_t globals[MB_IR_GLOBALS_MAX];
};

_Static_assert(sizeof(struct mb_ir_instance) % 4096 == 0, "the memory starts at a page");

/* A field's displacement from base, such as MB_IR_FIELD(globals) + 8 * n for global n. */
#define MB_IR_FIELD(name) \
    ((int32_t)offsetof(struct mb_ir_instance, name) - (int32_t)sizeof(struct mb_ir_instance))

/* Each has its 32-bit arguments in slots[0], slots[1] and so on: first the operands, as WebAssembly
 * orders them, and then the immediates. A result is in slots[0]. They charge the fuel that depends
 * on a length, and raise their own traps. */
enum mb_ir_routine {
    MB_IR_MEMORY_GROW, /* pages -> the old size, or -1 */
    MB_IR_MEMORY_FILL, /* to, byte, length */
    MB_IR_MEMORY_COPY, /* to, from, length */
    MB_IR_MEMORY_INIT, /* to, from, length, segment */
    MB_IR_DATA_DROP,   /* segment */
    MB_IR_TABLE_SET,   /* index, reference, table */
    MB_IR_TABLE_SIZE,  /* table -> its size */
    MB_IR_TABLE_GROW,  /* reference, count, table -> the old size, or -1 */
    MB_IR_TABLE_FILL,  /* to, reference, count, table */
    MB_IR_TABLE_COPY,  /* to, from, count, target table, source table */
    MB_IR_TABLE_INIT,  /* to, from, count, segment, table */
    MB_IR_ELEM_DROP,   /* segment */
    MB_IR_ROUTINES,
};

/* bytecode/wasm/runtime/fuel.rs has their messages. */
enum mb_ir_trap {
    MB_IR_STACK_EXHAUSTED,
    MB_IR_UNREACHABLE,
    MB_IR_OUTSIDE_MEMORY,
    MB_IR_OUTSIDE_TABLE,
    MB_IR_UNDEFINED_ELEMENT,
    MB_IR_NULL_ELEMENT,
    MB_IR_WRONG_CALLEE,
    MB_IR_DIVISION_BY_ZERO,
    MB_IR_OVERFLOW,
    MB_IR_NOT_A_NUMBER,
    MB_IR_OUT_OF_FUEL,
    MB_IR_TRAPS,
};

#endif
