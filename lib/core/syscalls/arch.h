/* All that depends on the processor: a stopped task's registers, and how it makes a call. */
#ifndef MB_CORE_SYSCALLS_ARCH_H
#define MB_CORE_SYSCALLS_ARCH_H

#include "core/syscalls/syscalls.h"

#include <elf.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <sys/user.h>

struct mb_regs {
    struct user_regs_struct raw;
    int nr; /* the call being entered; -1 to skip it, or to keep it from being restarted */
};

static inline long mb_regset(enum __ptrace_request request, pid_t tid, uintptr_t set, void *data,
                             size_t size)
{
    return ptrace(request, tid, set, &(struct iovec){data, size});
}

#if defined(__x86_64__)

enum { MB_ELF_MACHINE = EM_X86_64, MB_CALL_BYTES = 2, MB_RED_ZONE = 128 };
/* At a signal stop the registers still show which call was interrupted, and how. */
enum { MB_SHOWS_INTERRUPTED_CALL = true };
#define MB_AUDIT_ARCH AUDIT_ARCH_X86_64
#define MB_REG_PC(state) ((state)->raw.rip)
#define MB_REG_SP(state) ((state)->raw.rsp)
#define MB_REG_RESULT(state) ((state)->raw.rax)
#define MB_REG_NUMBER(state)                                            \
    ((state)->raw.rax) /* where the instruction finds the call's number \
                        */

static inline unsigned long long *mb_reg_arg(struct mb_regs *regs, unsigned index)
{
    struct user_regs_struct *raw = &regs->raw;
    return (unsigned long long *[]){
        &raw->rdi, &raw->rsi, &raw->rdx, &raw->r10, &raw->r8, &raw->r9}[index];
}

static inline bool mb_regs_get(pid_t tid, struct mb_regs *regs)
{
    if (mb_regset(PTRACE_GETREGSET, tid, NT_PRSTATUS, &regs->raw, sizeof regs->raw) < 0)
        return false;
    regs->nr = (int)regs->raw.orig_rax;
    return true;
}

static inline bool mb_regs_set(pid_t tid, struct mb_regs *regs)
{
    regs->raw.orig_rax = (unsigned long long)regs->nr;
    return mb_regset(PTRACE_SETREGSET, tid, NT_PRSTATUS, &regs->raw, sizeof regs->raw) == 0;
}

#elif defined(__aarch64__)

enum { MB_ELF_MACHINE = EM_AARCH64, MB_CALL_BYTES = 4, MB_RED_ZONE = 0 };
enum { MB_SHOWS_INTERRUPTED_CALL = false };
#define MB_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define MB_REG_PC(state) ((state)->raw.pc)
#define MB_REG_SP(state) ((state)->raw.sp)
#define MB_REG_RESULT(state) ((state)->raw.regs[0])
#define MB_REG_NUMBER(state) ((state)->raw.regs[8])

static inline unsigned long long *mb_reg_arg(struct mb_regs *regs, unsigned index)
{
    return &regs->raw.regs[index];
}

static inline bool mb_regs_get(pid_t tid, struct mb_regs *regs)
{
    return mb_regset(PTRACE_GETREGSET, tid, NT_PRSTATUS, &regs->raw, sizeof regs->raw) == 0 &&
           mb_regset(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &regs->nr, sizeof regs->nr) == 0;
}

static inline bool mb_regs_set(pid_t tid, struct mb_regs *regs)
{
    return mb_regset(PTRACE_SETREGSET, tid, NT_PRSTATUS, &regs->raw, sizeof regs->raw) == 0 &&
           mb_regset(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &regs->nr, sizeof regs->nr) == 0;
}

#else
#error "mapbox runs on x86-64 and aarch64"
#endif

static inline bool mb_is_vfork(long nr)
{
#ifdef SYS_vfork
    return nr == SYS_vfork;
#else
    (void)nr;
    return false;
#endif
}

#endif
