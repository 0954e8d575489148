/* Arithmetic, comparison and conversion. Integers are unsigned, and wrap. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

/* A and B are the operands, and any function that the language lacks is in runtime/numbers.rs. */
/* clang-format off */
#define INTEGER_TESTS(signed)                                                                      \
    "(A == 0) as u32", "(A == B) as u32", "(A ^ B > 0) as u32",                                    \
    "((A as " signed ") < (B as " signed ")) as u32", "(A < B) as u32",                            \
    "((A as " signed ") > (B as " signed ")) as u32", "(A > B) as u32",                            \
    "((A as " signed ") <= (B as " signed ")) as u32", "(A <= B) as u32",                          \
    "((A as " signed ") >= (B as " signed ")) as u32", "(A >= B) as u32"
#define FLOAT_TESTS                                                                                \
    "(A == B) as u32", "(A == B) as u32 ^ 1", "(A < B) as u32",                                    \
    "(A > B) as u32", "(A <= B) as u32", "(A >= B) as u32"
#define INTEGER_SUMS(bits, mask)                                                                   \
    "A.leading_zeros() as _", "A.trailing_zeros() as _",                                           \
    "A.count_ones() as _", "A + B", "A - B", "A * B",                                              \
    "divide_i" bits "(A, B, f)", "A / divisor(B, f)",                                              \
    "(A as i" bits ").wrapping_rem(divisor(B, f) as _) as _",                                      \
    "A % divisor(B, f)", "A & B", "A | B", "A ^ B",                                                \
    "A << (B & " mask ")", "((A as i" bits ") >> (B & " mask ")) as _",                            \
    "A >> (B & " mask ")", "A.rotate_left(B as u32)",                                              \
    "A.rotate_right(B as u32)"
#define FLOAT_SUMS(bits)                                                                           \
    "Float::abs(A)", "-A", "Libm::ceil(A)", "Libm::floor(A)",                                      \
    "Libm::trunc(A)", "Libm::nearest(A)", "sqrt_f" bits "(A)",                                     \
    "A + B", "A - B", "A * B", "A / B",                                                            \
    "Float::min(A, B)", "Float::max(A, B)", "Float::copysign(A, B)"
#define TRUNCATIONS(bits)                                                                          \
    "to_i" bits "(A as f64, f)", "to_u" bits "(A as f64, f)",                                      \
    "to_i" bits "(A, f)", "to_u" bits "(A, f)"
#define CONVERSIONS                                                                                \
    "A as i32 as _", "A as _", "A as i64 as _", "A as _"
#define SATURATIONS(bits)                                                                          \
    "A as i" bits " as _", "A as _",                                                               \
    "A as i" bits " as _", "A as _"

static const char *const plain[] = {
    /* 0x45 */ INTEGER_TESTS("i32"), INTEGER_TESTS("i64"),
    /* 0x5b */ FLOAT_TESTS, FLOAT_TESTS,
    /* 0x67 */ INTEGER_SUMS("32", "31"), INTEGER_SUMS("64", "63"),
    /* 0x8b */ FLOAT_SUMS("32"), FLOAT_SUMS("64"),
    /* 0xa7 */ "A as _", TRUNCATIONS("32"),
    /* 0xac */ "A as i32 as _", "A as _", TRUNCATIONS("64"),
    /* 0xb2 */ CONVERSIONS, "A as _", CONVERSIONS, "hide_f64(A as f64)",
    /* 0xbc */ "A.to_bits()", "A.to_bits()",
    /* 0xbe */ "f32::from_bits(A)", "f64::from_bits(A)",
    /* 0xc0 */ "A as i8 as _", "A as i16 as _",
    /* 0xc2 */ "A as i8 as _", "A as i16 as _", "A as i32 as _",
}, *const prefixed[] = {SATURATIONS("32"), SATURATIONS("64")};
/* clang-format on */

_Static_assert(MB_FIRST_OPERATOR + MB_COUNT(plain) == 0xc5, "a row for each opcode");

void mb_rust_operator(struct mb_writer *w, unsigned opcode)
{
    const char *rust =
        opcode < MB_PREFIXED ? plain[opcode - MB_FIRST_OPERATOR] : prefixed[opcode - MB_PREFIXED];
    const char *types = mb_wasm_operator_types(opcode);
    bool binary = types[2] != '\0';
    struct mb_operand b = binary ? mb_rust_pop(w) : (struct mb_operand){0};
    struct mb_operand a = mb_rust_pop(w), result = mb_rust_push(w, types[1 + binary]);
    MB_EMIT(w, "%s = ", result.text);
    for (const char *rest = rust; *rest != '\0'; rest += *rest != '\0') {
        int length = (int)strcspn(rest, "AB");
        MB_EMIT(w, "%.*s%s", length, rest,
                rest[length] == 'A'   ? a.text
                : rest[length] == 'B' ? b.text
                                      : "");
        rest += length;
    }
    MB_EMIT(w, ";\n");
}
