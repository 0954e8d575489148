/* The ways into the code and out of it, as ir/instance.h lists them. */
#include "bytecode/wasm/instance/internal.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __x86_64__

static void take_fuel(uint64_t r14)
{
    mb_store.fuel = mb_store.metered ? r14 : 0;
}

static void call_import(uint32_t number)
{
    const struct mb_module *module = mb_store.module;
    if (number >= module->imports.count || module->imports.items[number].kind != MB_FUNCTION)
        mb_store_trap(MB_IR_TRAPS);
    const struct mb_signature *type = mb_type_of(module, module->imports.items[number].index);
    uint64_t *slots = mb_store.shared->slots;
    size_t count = mb_copy_values(slots, slots, type->params);
    for (size_t results = strnlen(type->results, MB_IR_SLOTS); count < results; count++)
        slots[count] = 0;
    mb_wasm_call_host(number, slots, count, mb_store.memory.start, mb_store.memory.count,
                      mb_store.fuel);
}

/* The assembly below calls these two, on the host's stack. The first returns the new r14. */
__attribute__((used)) static uint64_t on_call(uint32_t number, uint64_t r14)
{
    take_fuel(r14);
    if (number < MB_IR_ROUTINES)
        mb_storage_run(number);
    else
        call_import(number - MB_IR_ROUTINES);
    return mb_store.metered ? mb_store.fuel : r14;
}

__attribute__((used)) _Noreturn static void on_trap(uint32_t trap, uint64_t r14)
{
    take_fuel(r14);
    mb_store_trap(trap);
}

/* Returns r14. */
uint64_t mb_gate_way_in(uint64_t entry, void *base, uint64_t fuel, void *stack);
void mb_gate_way_to_host(void);
void mb_gate_way_to_trap(void);

_Static_assert((int)MB_IR_BASE == MB_R15 && (int)MB_IR_FUEL == MB_R14, "the assembly names them");

/* Seven pushes leave the host's rsp a multiple of 16, as a call needs. The C functions keep rbx,
 * rbp and r12 to r15. */
__asm__("    .local host_rsp, module_rsp\n"
        "    .comm host_rsp, 8, 8\n"
        "    .comm module_rsp, 8, 8\n"
        "    .pushsection .text\n"
        "mb_gate_way_in:\n"
        "    .irp kept, rbx, rbp, r12, r13, r14, r15, rax\n"
        "    push %\\kept\n"
        "    .endr\n"
        "    mov %rsp, host_rsp(%rip)\n"
        "    mov %rsi, %r15\n"
        "    mov %rdx, %r14\n"
        "    mov %rcx, %rsp\n"
        "    call *%rdi\n"
        "    mov %r14, %rax\n"
        "    mov host_rsp(%rip), %rsp\n"
        "    .irp kept, rcx, r15, r14, r13, r12, rbp, rbx\n"
        "    pop %\\kept\n"
        "    .endr\n"
        "    ret\n"
        "mb_gate_way_to_host:\n"
        "    mov %rsp, module_rsp(%rip)\n"
        "    mov host_rsp(%rip), %rsp\n"
        "    mov %eax, %edi\n"
        "    mov %r14, %rsi\n"
        "    call on_call\n"
        "    mov %rax, %r14\n"
        "    mov module_rsp(%rip), %rsp\n"
        "    ret\n"
        "mb_gate_way_to_trap:\n"
        "    mov host_rsp(%rip), %rsp\n"
        "    mov %eax, %edi\n"
        "    mov %r14, %rsi\n"
        "    call on_trap\n"
        "    .popsection\n");

int mb_gate_make(struct mb_err *err)
{
    /* The page that is added holds the host's return address. */
    const size_t usable = 4096 + MB_IR_STACK_BUDGET + 2 * (size_t)MB_IR_FRAME_MAX;
    uint8_t *guard = mmap(NULL, MB_IR_GUARD_BYTES + usable, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED ||
        mprotect(guard + MB_IR_GUARD_BYTES, usable, PROT_READ | PROT_WRITE) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot make the module's stack");
    mb_store.stack_guard = guard;
    mb_store.stack_top = guard + MB_IR_GUARD_BYTES + usable;
    mb_store.shared->stack_limit =
        (uintptr_t)mb_store.stack_top - sizeof(uint64_t) - MB_IR_STACK_BUDGET;
    mb_store.shared->call_host = (uintptr_t)mb_gate_way_to_host;
    mb_store.shared->trap = (uintptr_t)mb_gate_way_to_trap;
    return 0;
}

void mb_gate_enter(size_t function)
{
    take_fuel(mb_gate_way_in(mb_store.shared->entries[function], mb_store.memory.start,
                             mb_store.fuel, mb_store.stack_top));
}

static bool is_within(uintptr_t address, const void *start, uint64_t size)
{
    return address - (uintptr_t)start < size;
}

void mb_gate_handle_fault(const siginfo_t *info, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t address = (uintptr_t)info->si_addr;
    if (!is_within((uintptr_t)registers[REG_RIP], mb_store.code.start, mb_store.code.size))
        return;
    take_fuel((uint64_t)registers[REG_R14]);
    if (info->si_signo == SIGFPE)
        mb_store_trap(MB_IR_DIVISION_BY_ZERO);
    if (is_within(address, mb_store.memory.start, MB_IR_RESERVED_BYTES))
        mb_store_trap(MB_IR_OUTSIDE_MEMORY);
    if (is_within(address, mb_store.stack_guard, MB_IR_GUARD_BYTES))
        mb_store_trap(MB_IR_STACK_EXHAUSTED);
}

#else

/* Since this fails, nothing calls the others. */
int mb_gate_make(struct mb_err *err)
{
    return mb_fail(err, MB_NOWHERE, "the direct compiler needs an x86-64 processor");
}

void mb_gate_enter(size_t function)
{
    (void)function;
}

void mb_gate_handle_fault(const siginfo_t *info, const ucontext_t *context)
{
    (void)info, (void)context;
}

#endif
