/* Writing Rust. */
#include "bytecode/wasm/translate/rust.h"

#include <stdarg.h>

void mb_wasm_write(struct mb_rust *out, const char *format, ...)
{
    char text[2 * MB_WASM_VALUES_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (mb_wasm_require(&out->module->in,
                        length < sizeof text && out->text->size + length <= MB_WASM_RUST_BYTES_MAX,
                        "its translation is over %d MiB, mapbox's limit",
                        MB_WASM_RUST_BYTES_MAX >> 20))
        mb_bytes_add(out->text, text, length);
}

const char *mb_wasm_rust_type(char type)
{
    return type == 'l' ? "u64" : type == 'f' ? "f32" : type == 'd' ? "f64" : "u32";
}

void mb_wasm_write_heading(struct mb_rust *out, const char *name, uint32_t number,
                           const char *extra, const struct mb_signature *type)
{
    mb_wasm_write(out, "\nfn %s%u(c: &mut Instance, d: u32, mut f: Fuel%s", name, number, extra);
    for (size_t i = 0; type->params[i] != '\0' && !out->module->in.failed; i++)
        mb_wasm_write(out, ", mut v%zu: %s", i, mb_wasm_rust_type(type->params[i]));
    mb_wasm_write(out, ") -> (Fuel,");
    for (size_t i = 0; type->results[i] != '\0' && !out->module->in.failed; i++)
        mb_wasm_write(out, " %s,", mb_wasm_rust_type(type->results[i]));
    mb_wasm_write(out, ") {\n");
}

void mb_wasm_write_literal(struct mb_rust *out, struct mb_slice bytes)
{
    mb_wasm_write(out, "b\"");
    for (uint32_t i = 0; i < bytes.size && !out->module->in.failed; i++) {
        uint8_t byte = bytes.bytes[i];
        bool plain = byte == ' ' || (byte > '#' && byte <= '~' && byte != '\\');
        mb_wasm_write(out, byte == 0 ? "\\0" : plain ? "%c" : "\\x%02x", byte);
    }
    mb_wasm_write(out, "\"");
}
