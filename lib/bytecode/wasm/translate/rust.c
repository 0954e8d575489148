/* Writing Rust. */
#include "bytecode/wasm/translate/module.h"

#include <stdarg.h>

void mb_wasm_write(struct mb_module *module, const char *format, ...)
{
    char text[2 * MB_WASM_VALUES_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (mb_wasm_require(
            &module->in,
            length < sizeof text && module->rust->size + length <= MB_WASM_RUST_BYTES_MAX,
            "its translation is over %d MiB, mapbox's limit", MB_WASM_RUST_BYTES_MAX >> 20))
        mb_bytes_add(module->rust, text, length);
}

const char *mb_wasm_rust_type(char type)
{
    return type == 'l' ? "u64" : type == 'f' ? "f32" : type == 'd' ? "f64" : "u32";
}

void mb_wasm_write_heading(struct mb_module *module, const char *name, uint32_t number,
                           const char *extra, const struct mb_signature *type)
{
    mb_wasm_write(module, "\nfn %s%u(c: &mut Instance, d: u32, mut f: Fuel%s", name, number, extra);
    for (size_t i = 0; type->params[i] != '\0' && !module->in.failed; i++)
        mb_wasm_write(module, ", mut v%zu: %s", i, mb_wasm_rust_type(type->params[i]));
    mb_wasm_write(module, ") -> (Fuel,");
    for (size_t i = 0; type->results[i] != '\0' && !module->in.failed; i++)
        mb_wasm_write(module, " %s,", mb_wasm_rust_type(type->results[i]));
    mb_wasm_write(module, ") {\n");
}

void mb_wasm_write_literal(struct mb_module *module, struct mb_slice bytes)
{
    mb_wasm_write(module, "b\"");
    for (uint32_t i = 0; i < bytes.size && !module->in.failed; i++) {
        uint8_t byte = bytes.bytes[i];
        bool plain = byte == ' ' || (byte > '#' && byte <= '~' && byte != '\\');
        mb_wasm_write(module, byte == 0 ? "\\0" : plain ? "%c" : "\\x%02x", byte);
    }
    mb_wasm_write(module, "\"");
}
