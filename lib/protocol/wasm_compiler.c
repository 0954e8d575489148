#include "protocol/wasm_compiler.h"

#include "base/text.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

const char *mb_wasm_compiler_name(enum mb_wasm_compiler compiler)
{
    return compiler == MB_WASM_RUST ? "rust" : "direct";
}

int mb_wasm_compiler_parse(const char *source, const char *word, enum mb_wasm_compiler *compiler,
                           struct mb_err *err)
{
    *compiler = mb_equal(word, "rust") ? MB_WASM_RUST : MB_WASM_DIRECT;
    if (!mb_equal(word, mb_wasm_compiler_name(*compiler)))
        return mb_fail(err, MB_NOWHERE, "%s is direct or rust, not \"%s\"", source, word);
    if (*compiler == MB_WASM_DIRECT && !mb_processor_is_x86_64_v2())
        return mb_fail(err, MB_NOWHERE, "%s direct needs an x86-64-v2 processor", source);
    return 0;
}

/* __builtin_cpu_supports would add slow cpuid instructions to the start of every run. */
bool mb_processor_is_x86_64_v2(void)
{
#ifdef __x86_64__
    const unsigned needed = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT;
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & needed) == needed;
#else
    return false;
#endif
}
