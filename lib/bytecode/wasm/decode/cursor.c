#include "bytecode/wasm/decode/cursor.h"

#include "base/text.h"

#include <stdarg.h>

bool mb_wasm_require(struct mb_cursor *in, bool holds, const char *format, ...)
{
    if (holds || in->failed)
        return !in->failed;
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    (void)mb_fail(in->err, MB_NOWHERE, "%s, at byte %td", what, in->at - in->start);
    in->failed = true;
    return false;
}

uint8_t mb_wasm_take_byte(struct mb_cursor *in)
{
    return mb_wasm_require(in, in->at < in->end, "unexpected end") ? *in->at++ : 0;
}

static uint64_t take_leb(struct mb_cursor *in, unsigned bits, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned byte = mb_wasm_take_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (shift + 7 >= bits) {
            /* The bits beyond the last are zero, or repeat the sign. */
            unsigned kept = bits - shift - is_signed, rest = byte >> kept;
            if (!mb_wasm_require(in, rest == 0 || (is_signed && rest == 0x7fU >> kept),
                                 "an integer is too long or too large"))
                return 0;
        }
        if (byte & 0x80)
            continue;
        if (is_signed && byte & 0x40 && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return in->failed ? 0 : value;
    }
}

uint32_t mb_wasm_take_u32(struct mb_cursor *in)
{
    return (uint32_t)take_leb(in, 32, false);
}

int64_t mb_wasm_take_signed(struct mb_cursor *in, unsigned bits)
{
    return (int64_t)take_leb(in, bits, true);
}

uint64_t mb_wasm_take_fixed(struct mb_cursor *in, unsigned bytes)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++)
        value |= (uint64_t)mb_wasm_take_byte(in) << 8 * i;
    return value;
}

uint32_t mb_wasm_take_count(struct mb_cursor *in, uint32_t most, const char *what)
{
    uint32_t count = mb_wasm_take_u32(in);
    mb_wasm_require(in, count <= in->end - in->at, "unexpected end of %s", what);
    return mb_wasm_require(in, count <= most, "there are over %u %s, mapbox's limit", most, what)
               ? count
               : 0;
}

uint32_t mb_wasm_take_index(struct mb_cursor *in, size_t count, const char *what)
{
    uint32_t index = mb_wasm_take_u32(in);
    return mb_wasm_require(in, index < count, "unknown %s %u", what, index) ? index : 0;
}

struct mb_slice mb_wasm_take_bytes(struct mb_cursor *in)
{
    uint32_t size = mb_wasm_take_count(in, UINT32_MAX, "bytes");
    in->at += size;
    return (struct mb_slice){in->at - size, size};
}

struct mb_slice mb_wasm_take_name(struct mb_cursor *in)
{
    struct mb_slice name = mb_wasm_take_bytes(in);
    for (size_t i = 0, length; i < name.size && !in->failed; i += length) {
        length = mb_utf8_length((const char *)name.bytes + i, name.size - i);
        mb_wasm_require(in, length > 0, "a name is not UTF-8");
    }
    return name;
}

static const struct {
    uint8_t code;
    char letter;
    const char *name;
} types[] = {{0x7f, 'i', "i32"}, {0x7e, 'l', "i64"},     {0x7d, 'f', "f32"},
             {0x7c, 'd', "f64"}, {0x70, 'r', "funcref"}, {0x6f, 'x', "externref"}};

char mb_wasm_take_type(struct mb_cursor *in)
{
    uint8_t code = mb_wasm_take_byte(in);
    for (size_t i = 0; i < MB_COUNT(types); i++)
        if (types[i].code == code)
            return types[i].letter;
    mb_wasm_require(in, code != 0x7b, "SIMD is not supported");
    mb_wasm_require(in, false, "unknown type 0x%02x", code);
    return 'i';
}

char mb_wasm_take_reference_type(struct mb_cursor *in)
{
    char type = mb_wasm_take_type(in);
    mb_wasm_require(in, type == 'r' || type == 'x', "expected a reference type");
    return type;
}

const char *mb_wasm_type_name(char type)
{
    for (size_t i = 0; i < MB_COUNT(types); i++)
        if (types[i].letter == type)
            return types[i].name;
    return "a value";
}

const uint8_t *mb_wasm_enter(struct mb_cursor *in)
{
    const uint8_t *outer_end = in->end;
    uint32_t size = mb_wasm_take_count(in, UINT32_MAX, "the module");
    in->end = in->at + size;
    return outer_end;
}

void mb_wasm_leave(struct mb_cursor *in, const uint8_t *outer_end, const char *what)
{
    mb_wasm_require(in, in->at == in->end, "%s is not of the size that it states", what);
    in->end = outer_end;
}
