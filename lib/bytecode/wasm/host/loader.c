/* Entering and leaving a module, whichever compiler made its code. */
#include "bytecode/wasm/host/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* The real stack has room for frames that rustc made far larger, and then a guard. */
    STACK_BYTES = 256 << 20,
    GUARD_BYTES = 16 << 20,
    TOP_BYTES = 1 << 20,
    SIGNAL_STACK_BYTES = 65536,
};

static struct mb_wasm_instance instance;
static const struct mb_wasm_runtime *current;
static char *stack;

static struct {
    uint32_t export;
    uint64_t *slots; /* NULL for the start */
    size_t count;
    ucontext_t caller;
    enum mb_ending ending;
} entry;

/* Jumping out over the module's frames is safe, since none has anything to clean up. */
_Noreturn static void leave(enum mb_ending ending)
{
    entry.ending = ending;
    (void)setcontext(&entry.caller);
    abort();
}

void mb_wasm_exit(void)
{
    leave(MB_EXITED);
}

void mb_wasm_call_host(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size,
                       uint64_t fuel)
{
    instance.fuel = fuel;
    if (import < instance.imports.count)
        instance.serve(import, slots, count, size > 0 ? memory : NULL, size);
}

void *mb_wasm_remap(void *old, size_t old_size, size_t size)
{
    void *moved = old_size > 0 ? mremap(old, old_size, size, MREMAP_MAYMOVE)
                               : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return moved != MAP_FAILED ? moved : NULL;
}

void *mb_wasm_grow(void *(*extend)(void *old, size_t old_size, size_t size), void *old,
                   size_t old_size, size_t size, uint64_t fuel)
{
    instance.fuel = fuel;
    if (size - old_size > instance.memory_room)
        leave(MB_OUT_OF_MEMORY);
    void *grown = extend(old, old_size, size);
    if (grown != NULL)
        instance.memory_room -= size - old_size;
    return grown;
}

void mb_wasm_trap(const char *message, size_t length, uint64_t fuel)
{
    instance.fuel = fuel;
    length = length < sizeof instance.trap ? length : sizeof instance.trap - 1;
    *(char *)mempcpy(instance.trap, message, length) = '\0';
    leave(MB_TRAPPED);
}

void mb_wasm_run_out_of_fuel(void)
{
    instance.fuel = 0;
    leave(MB_OUT_OF_FUEL);
}

/* The guard is larger than any frame. The fuel was in some register, and is lost. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    static const char message[] = "call stack exhausted";
    if (current->fault != NULL && info->si_code > 0)
        current->fault(info, context);
    instance.fuel_is_lost = true;
    if (number == SIGSEGV && (uintptr_t)info->si_addr - (uintptr_t)stack < GUARD_BYTES)
        mb_wasm_trap(message, sizeof message - 1, instance.fuel);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* The caller may have blocked these signals, and then a fault would end the process. */
static int catch_faults(void)
{
    static char signal_stack[SIGNAL_STACK_BYTES];
    static const int faults[] = {SIGSEGV, SIGFPE, SIGILL};
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < MB_COUNT(faults); i++)
        if (sigaction(faults[i], &action, NULL) < 0 || sigaddset(&caught, faults[i]) < 0)
            return -1;
    if (sigprocmask(SIG_UNBLOCK, &caught, NULL) < 0)
        return -1;
    return sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
}

int mb_wasm_adopt(const struct mb_wasm_runtime *runtime, struct mb_wasm_instance **adopted,
                  struct mb_err *err)
{
    current = runtime;
    stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) < 0 || catch_faults() < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot make the module's stack");
    *adopted = &instance;
    return 0;
}

static void run_entry(void)
{
    instance.fuel = entry.slots == NULL
                        ? current->start(instance.fuel)
                        : current->invoke(entry.export, entry.slots, entry.count, instance.fuel);
    leave(MB_RETURNED);
}

enum mb_ending mb_wasm_invoke(uint32_t export, uint64_t *slots, size_t count)
{
    static ucontext_t inside;
    entry.export = export;
    entry.slots = slots;
    entry.count = count;
    (void)getcontext(&inside);
    /* makecontext needs only the top. AddressSanitizer clears its marks of the frames that `leave`
     * abandoned only from a stack that is said to be small. */
    inside.uc_stack = (stack_t){.ss_sp = stack + STACK_BYTES - TOP_BYTES, .ss_size = TOP_BYTES};
    makecontext(&inside, run_entry, 0);
    (void)swapcontext(&entry.caller, &inside);
    return entry.ending;
}

enum mb_ending mb_wasm_start(void)
{
    return mb_wasm_invoke(0, NULL, 0);
}
