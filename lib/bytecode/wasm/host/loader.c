/* The host's side of bytecode/wasm/runtime/shim.rs. */
#include "bytecode/wasm/host/loader.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* What the module's frames may come to, as the translator reckons them. */
    STACK_BUDGET = 16 << 20,
    /* The real stack has room for frames that rustc made far larger, and then a guard. */
    STACK_BYTES = 256 << 20,
    GUARD_BYTES = 16 << 20,
    SIGNAL_STACK_BYTES = 65536,
};

struct host {
    void (*call)(uint32_t, uint64_t *, size_t, uint8_t *, size_t, uint64_t);
    void *(*grow)(void *, size_t, size_t, uint64_t);
    void (*trap)(const char *, size_t, uint64_t);
    void (*out_of_fuel)(void);
};

static struct mb_wasm_instance loaded_instance;
static uint64_t (*start)(const struct host *host, uint32_t stack, uint64_t fuel);
static uint64_t (*invoke)(uint32_t export, uint64_t *slots, size_t count, uint32_t stack,
                          uint64_t fuel);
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

static void on_call(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size,
                    uint64_t fuel)
{
    loaded_instance.fuel = fuel;
    if (import < loaded_instance.imports.count)
        loaded_instance.serve(import, slots, count, size > 0 ? memory : NULL, size);
}

static void *on_grow(void *old, size_t old_size, size_t size, uint64_t fuel)
{
    loaded_instance.fuel = fuel;
    if (size - old_size > loaded_instance.memory_room)
        leave(MB_OUT_OF_MEMORY);
    void *moved = old_size > 0 ? mremap(old, old_size, size, MREMAP_MAYMOVE)
                               : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (moved == MAP_FAILED)
        return NULL;
    loaded_instance.memory_room -= size - old_size;
    return moved;
}

static void on_trap(const char *message, size_t length, uint64_t fuel)
{
    loaded_instance.fuel = fuel;
    length = length < sizeof loaded_instance.trap ? length : sizeof loaded_instance.trap - 1;
    *(char *)mempcpy(loaded_instance.trap, message, length) = '\0';
    leave(MB_TRAPPED);
}

static void on_out_of_fuel(void)
{
    loaded_instance.fuel = 0;
    leave(MB_OUT_OF_FUEL);
}

/* The guard is larger than any frame. The fuel was in a register, and is lost. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    static const char message[] = "call stack exhausted";
    (void)context;
    loaded_instance.fuel_is_lost = true;
    if ((uintptr_t)info->si_addr - (uintptr_t)stack < GUARD_BYTES)
        on_trap(message, sizeof message - 1, loaded_instance.fuel);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static int make_stack(void)
{
    static char signal_stack[SIGNAL_STACK_BYTES];
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) < 0 ||
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL) < 0)
        return -1;
    return sigaction(SIGSEGV, &action, NULL);
}

static void read_manifest(struct mb_arena *arena, char *text)
{
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        const char *way = strsep(&line, "\t");
        struct mb_wasm_symbol symbol = {strsep(&line, "\t")};
        symbol.module = strsep(&line, "\t");
        if ((symbol.name = line) != NULL)
            MB_PUSH(arena,
                    mb_equal(way, "import") ? &loaded_instance.imports : &loaded_instance.exports,
                    symbol);
    }
}

int mb_wasm_load(struct mb_arena *arena, const char *path, struct mb_wasm_instance **loaded,
                 struct mb_err *err)
{
    void *library = dlopen(path, RTLD_NOW);
    const char *(*manifest)(size_t * size) =
        library != NULL ? dlsym(library, "mapbox_manifest") : NULL;
    if (manifest == NULL || (start = dlsym(library, "mapbox_start")) == NULL ||
        (invoke = dlsym(library, "mapbox_invoke")) == NULL)
        return mb_fail(err, MB_NOWHERE, "cannot load the compiled module: %s", dlerror());
    if (make_stack() < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot make the module's stack");
    size_t size;
    const char *text = manifest(&size);
    read_manifest(arena, mb_arena_copy_bytes(arena, text, size));
    *loaded = &loaded_instance;
    return 0;
}

static void run_entry(void)
{
    static const struct host host = {on_call, on_grow, on_trap, on_out_of_fuel};
    loaded_instance.fuel = entry.slots == NULL ? start(&host, STACK_BUDGET, loaded_instance.fuel)
                                               : invoke(entry.export, entry.slots, entry.count,
                                                        STACK_BUDGET, loaded_instance.fuel);
    leave(MB_RETURNED);
}

enum mb_ending mb_wasm_invoke(uint32_t export, uint64_t *slots, size_t count)
{
    static ucontext_t inside;
    entry.export = export;
    entry.slots = slots;
    entry.count = count;
    (void)getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&inside, run_entry, 0);
    (void)swapcontext(&entry.caller, &inside);
    return entry.ending;
}

enum mb_ending mb_wasm_start(void)
{
    return mb_wasm_invoke(0, NULL, 0);
}
