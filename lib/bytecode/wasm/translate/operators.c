/* Arithmetic, comparison and conversion. Integers are unsigned, and wrap. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

/* `types` are those of the operands and then of the result. In the Rust, A and B are the operands,
 * and any function that the language lacks is in runtime/numbers.rs. */
struct rule {
    const char *types, *rust;
};

/* clang-format off */
#define INTEGER_TESTS(t, signed)                                                                   \
    {t "i", "(A == 0) as u32"}, {t t "i", "(A == B) as u32"}, {t t "i", "(A ^ B > 0) as u32"},     \
    {t t "i", "((A as " signed ") < (B as " signed ")) as u32"}, {t t "i", "(A < B) as u32"},      \
    {t t "i", "((A as " signed ") > (B as " signed ")) as u32"}, {t t "i", "(A > B) as u32"},      \
    {t t "i", "((A as " signed ") <= (B as " signed ")) as u32"}, {t t "i", "(A <= B) as u32"},    \
    {t t "i", "((A as " signed ") >= (B as " signed ")) as u32"}, {t t "i", "(A >= B) as u32"}
#define FLOAT_TESTS(t)                                                                             \
    {t t "i", "(A == B) as u32"}, {t t "i", "(A == B) as u32 ^ 1"}, {t t "i", "(A < B) as u32"},   \
    {t t "i", "(A > B) as u32"}, {t t "i", "(A <= B) as u32"}, {t t "i", "(A >= B) as u32"}
#define INTEGER_SUMS(t, bits, mask)                                                                \
    {t t, "A.leading_zeros() as _"}, {t t, "A.trailing_zeros() as _"},                             \
    {t t, "A.count_ones() as _"}, {t t t, "A + B"}, {t t t, "A - B"}, {t t t, "A * B"},            \
    {t t t, "divide_i" bits "(A, B, f)"}, {t t t, "A / divisor(B, f)"},                            \
    {t t t, "(A as i" bits ").wrapping_rem(divisor(B, f) as _) as _"},                             \
    {t t t, "A % divisor(B, f)"}, {t t t, "A & B"}, {t t t, "A | B"}, {t t t, "A ^ B"},            \
    {t t t, "A << (B & " mask ")"}, {t t t, "((A as i" bits ") >> (B & " mask ")) as _"},          \
    {t t t, "A >> (B & " mask ")"}, {t t t, "A.rotate_left(B as u32)"},                            \
    {t t t, "A.rotate_right(B as u32)"}
#define FLOAT_SUMS(t, bits)                                                                        \
    {t t, "Float::abs(A)"}, {t t, "-A"}, {t t, "Libm::ceil(A)"}, {t t, "Libm::floor(A)"},          \
    {t t, "Libm::trunc(A)"}, {t t, "Libm::nearest(A)"}, {t t, "sqrt_f" bits "(A)"},                \
    {t t t, "A + B"}, {t t t, "A - B"}, {t t t, "A * B"}, {t t t, "A / B"},                        \
    {t t t, "Float::min(A, B)"}, {t t t, "Float::max(A, B)"}, {t t t, "Float::copysign(A, B)"}
#define TRUNCATIONS(to, bits)                                                                      \
    {"f" to, "to_i" bits "(A as f64, f)"}, {"f" to, "to_u" bits "(A as f64, f)"},                  \
    {"d" to, "to_i" bits "(A, f)"}, {"d" to, "to_u" bits "(A, f)"}
#define CONVERSIONS(to)                                                                            \
    {"i" to, "A as i32 as _"}, {"i" to, "A as _"}, {"l" to, "A as i64 as _"}, {"l" to, "A as _"}
#define SATURATIONS(to, bits)                                                                      \
    {"f" to, "A as i" bits " as _"}, {"f" to, "A as _"},                                           \
    {"d" to, "A as i" bits " as _"}, {"d" to, "A as _"}

static const struct rule plain[] = {
    /* 0x45 */ INTEGER_TESTS("i", "i32"), INTEGER_TESTS("l", "i64"),
    /* 0x5b */ FLOAT_TESTS("f"), FLOAT_TESTS("d"),
    /* 0x67 */ INTEGER_SUMS("i", "32", "31"), INTEGER_SUMS("l", "64", "63"),
    /* 0x8b */ FLOAT_SUMS("f", "32"), FLOAT_SUMS("d", "64"),
    /* 0xa7 */ {"li", "A as _"}, TRUNCATIONS("i", "32"),
    /* 0xac */ {"il", "A as i32 as _"}, {"il", "A as _"}, TRUNCATIONS("l", "64"),
    /* 0xb2 */ CONVERSIONS("f"), {"df", "A as _"}, CONVERSIONS("d"), {"fd", "hide_f64(A as f64)"},
    /* 0xbc */ {"fi", "A.to_bits()"}, {"dl", "A.to_bits()"},
    /* 0xbe */ {"if", "f32::from_bits(A)"}, {"ld", "f64::from_bits(A)"},
    /* 0xc0 */ {"ii", "A as i8 as _"}, {"ii", "A as i16 as _"},
    /* 0xc2 */ {"ll", "A as i8 as _"}, {"ll", "A as i16 as _"}, {"ll", "A as i32 as _"},
}, prefixed[] = {SATURATIONS("i", "32"), SATURATIONS("l", "64")};
/* clang-format on */

_Static_assert(MB_FIRST_OPERATOR + MB_COUNT(plain) == 0xc5, "a row for each opcode");

bool mb_wasm_operator(struct mb_body *body, unsigned opcode)
{
    const struct rule *rule =
        opcode - MB_FIRST_OPERATOR < MB_COUNT(plain) ? &plain[opcode - MB_FIRST_OPERATOR]
        : opcode - MB_PREFIXED < MB_COUNT(prefixed)  ? &prefixed[opcode - MB_PREFIXED]
                                                     : NULL;
    if (rule == NULL)
        return false;
    bool binary = rule->types[2] != '\0';
    struct mb_operand b = binary ? mb_wasm_pop(body, rule->types[1]) : (struct mb_operand){0};
    struct mb_operand a = mb_wasm_pop(body, rule->types[0]);
    struct mb_operand result = mb_wasm_push(body, rule->types[1 + binary]);
    MB_EMIT(body, "%s = ", result.text);
    for (const char *rest = rule->rust; *rest != '\0'; rest += *rest != '\0') {
        int length = (int)strcspn(rest, "AB");
        MB_EMIT(body, "%.*s%s", length, rest,
                rest[length] == 'A'   ? a.text
                : rest[length] == 'B' ? b.text
                                      : "");
        rest += length;
    }
    MB_EMIT(body, ";\n");
    return true;
}
