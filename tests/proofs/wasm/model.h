/* A model of the processor as it runs the IR. It can be run, and its theorem is model_run's
 * contract.
 *
 * It follows the general registers, the place in the code, and the return addresses on the stack.
 * What arithmetic computes, what memory holds and how a comparison turns out are left to a choice,
 * so the theorem covers them all. Before each access or transfer it calls model_demand with whether
 * the sandbox permits it. It never consults the checker's rules or an instruction's `narrow`.
 *
 * A fault only cuts an execution short, so the model ignores all but that of the stack's guard. */
#ifndef MB_TESTS_PROOFS_WASM_MODEL_H
#define MB_TESTS_PROOFS_WASM_MODEL_H

#include "bytecode/wasm/ir/check.h"

enum {
    MODEL_STACK_MAX = 64 << 20,
    MODEL_DEPTH_MAX = MODEL_STACK_MAX / 8,
    MODEL_INSTANCE_BYTES = sizeof(struct mb_ir_instance),
};

struct model_program {
    const struct mb_ir_module *module;
    const struct mb_ir_function *functions;
    uint64_t base;
    uint64_t stack_bottom, stack_top; /* of what is accessible; the guard is below */
};

struct model_choice {
    uint64_t values[MB_IR_REGISTERS]; /* for the registers that the step writes */
    /* Whether a branch is taken, a table lacks the element, or a callee has another type. */
    uint8_t jumps;
};

/* A return address that has been pushed and not yet popped. The first is the host's. */
struct model_call {
    uint64_t address;
    uint32_t function, pc;
};

extern uint64_t model_registers[MB_IR_REGISTERS];
extern uint32_t model_function, model_pc;
extern struct model_call model_calls[MODEL_DEPTH_MAX];
extern uint32_t model_depth;
extern bool model_ended; /* by a trap, the guard, or a return to the host */

/* The program that runs the model defines these two. model_demand(false) must not return. */
/*@ requires permitted: is_permitted != 0;
    assigns \nothing;
*/
void model_demand(bool is_permitted);
/*@ assigns \nothing; */
void model_observe(uint64_t address, uint32_t bytes, bool is_store);

/*@ // All that the theorem assumes. The IR itself is arbitrary.
    predicate is_loaded(struct model_program *p) =
      \valid_read(p) && \valid_read(p->module) &&
      (\forall integer f; 0 <= f < p->module->functions ==> is_readable(p->functions + f)) &&
      MODEL_INSTANCE_BYTES <= p->base <= 1 << 62 &&
      MB_IR_GUARD_BYTES <= p->stack_bottom && p->stack_bottom + 8 <= p->stack_top <= 1 << 62 &&
      p->stack_top - p->stack_bottom <= MODEL_STACK_MAX;

    predicate is_checked(struct model_program *p, integer count) =
      \forall integer f; 0 <= f < count ==> well_formed(p->module, p->functions + f);

    predicate is_ready(struct model_program *p) =
      is_loaded(p) && is_checked(p, p->module->functions);

    predicate is_place(struct model_program *p, integer f, integer pc) =
      0 <= f < p->module->functions && 0 <= pc < p->functions[f].count;

    predicate may_resume(struct model_program *p, integer f, integer pc) =
      is_place(p, f, pc) &&
      \forall integer r; 0 <= r < MB_IR_REGISTERS ==> !has(p->functions[f].code[pc].narrow, r);

    // Between two return addresses lies exactly one frame. To write k - 1 for j would send the
    // prover down the stack without end.
    predicate calls_hold(struct model_program *p) =
      1 <= model_depth <= MODEL_DEPTH_MAX &&
      (\forall integer k; 0 <= k < model_depth ==>
        p->stack_bottom <= model_calls[k].address <= p->stack_top - 8 * (k + 1)) &&
      (\forall integer k; 1 <= k < model_depth ==>
        may_resume(p, model_calls[k].function, model_calls[k].pc)) &&
      (\forall integer j, k; 0 <= j < k < model_depth && k < j + 2 ==>
        model_calls[k].address + 8 + p->functions[model_calls[k].function].frame ==
          model_calls[j].address);

    predicate reserved_hold(struct model_program *p) =
      model_registers[MB_IR_BASE] == p->base &&
      model_registers[MB_RSP] + p->functions[model_function].frame ==
        model_calls[model_depth - 1].address;

    predicate claims_hold(struct model_program *p) =
      is_place(p, model_function, model_pc) &&
      \forall integer r; 0 <= r < MB_IR_REGISTERS ==>
        has(p->functions[model_function].code[model_pc].narrow, r) ==>
        model_registers[r] <= UINT32_MAX;

    predicate is_sound(struct model_program *p) =
      calls_hold(p) && reserved_hold(p) && claims_hold(p);
*/

#define MODEL_STATE \
    model_registers[..], model_function, model_pc, model_calls[..], model_depth, model_ended

/* The host calls a function. It sets base and rsp, and the other registers are as they were. */
/*@ requires ready: is_ready(program) && function < program->module->functions;
    assigns MODEL_STATE;
    ensures is_sound(program);
*/
void model_start(const struct model_program *program, uint32_t function);

/*@ requires is_ready(program) && \valid_read(choice) && is_sound(program);
    assigns MODEL_STATE;
    ensures model_ended != 0 || is_sound(program);
*/
void model_step(const struct model_program *program, const struct model_choice *choice);

/* Checks every function and, if all are accepted, runs one for up to `steps` steps. The theorem is
 * that under this precondition alone, every call of model_demand meets its own. */
/*@ requires is_loaded(program) && function < program->module->functions;
    requires \valid_read(choices + (0 .. steps - 1));
    assigns MODEL_STATE;
*/
bool model_run(const struct model_program *program, uint32_t function,
               const struct model_choice *choices, size_t steps);

#endif
