/* A signal handler puts the state into its own context, with the trap flag, and so returns into the
 * code. A later one takes the state out, and puts back what the first had found. */
#include "processor.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { ARITHMETIC_FLAGS = 0x8d5, TRAP_FLAG = 0x100, PAGE_FAULT_WRITE = 2, STEPS_MAX = 100 };

static const int order[16] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                              REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                              REG_R12, REG_R13, REG_R14, REG_R15};
static const int signals[] = {SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

static struct {
    struct processor *state;
    bool (*goes_on)(const struct processor *state);
    gregset_t caller;
    struct fault fault;
    int steps; /* -1 while the code is not running */
} run = {.steps = -1};

static void enter(mcontext_t *context)
{
    memcpy(run.caller, context->gregs, sizeof run.caller);
    for (int i = 0; i < 16; i++) {
        context->gregs[order[i]] = (greg_t)run.state->registers[i];
        memcpy(&context->fpregs->_xmm[i], &run.state->floats[i], sizeof run.state->floats[i]);
    }
    context->gregs[REG_RIP] = (greg_t)run.state->rip;
    context->gregs[REG_EFL] &= ~(greg_t)ARITHMETIC_FLAGS;
    context->gregs[REG_EFL] |= (greg_t)(run.state->flags & ARITHMETIC_FLAGS) | TRAP_FLAG;
    run.steps = 0;
}

static void on_signal(int number, siginfo_t *info, void *whole)
{
    mcontext_t *context = &((ucontext_t *)whole)->uc_mcontext;
    if (number == SIGUSR1) {
        enter(context);
        return;
    }
    if (run.steps < 0 || ++run.steps > STEPS_MAX)
        abort();
    for (int i = 0; i < 16; i++)
        run.state->registers[i] = (uint64_t)context->gregs[order[i]];
    run.state->rip = (uint64_t)context->gregs[REG_RIP];
    if (number == SIGTRAP && run.goes_on(run.state))
        return;
    run.fault = (struct fault){number == SIGTRAP ? 0 : number, (uintptr_t)info->si_addr,
                               context->gregs[REG_ERR] & PAGE_FAULT_WRITE};
    memcpy(context->gregs, run.caller, sizeof run.caller);
    run.steps = -1;
}

struct fault processor_run(struct processor *state, bool (*goes_on)(const struct processor *state))
{
    static char stack[1 << 18];
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction present;
    /* cmocka sets handlers of its own at the start of each test. */
    if (sigaction(SIGSEGV, NULL, &present) == 0 && present.sa_sigaction != on_signal) {
        (void)sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
        for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
            (void)sigaction(signals[i], &action, NULL);
    }
    run.state = state;
    run.goes_on = goes_on;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    (void)raise(SIGUSR1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return run.fault;
}
