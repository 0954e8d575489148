/* The operand stack, and the variables that hold it. */
#include "bytecode/wasm/translate/body.h"

#include <stdarg.h>
#include <string.h>

static const char letters[] = {'i', 'l', 'f', 'd', 'r', 'x', '\0'};

struct mb_operand mb_rust_slot(struct mb_writer *w, char type, size_t height)
{
    struct mb_operand slot = {type};
    while (w->slots.count <= height)
        MB_PUSH(w->arena, &w->slots, 0);
    w->slots.items[height] |= 1U << (strchr(letters, type) - letters);
    snprintf(slot.text, sizeof slot.text, "%c_%zu", type, height);
    return slot;
}

void mb_rust_declare_slots(struct mb_writer *w)
{
    for (size_t height = 0; height < w->slots.count; height++)
        for (size_t i = 0; letters[i] != '\0'; i++)
            if (w->slots.items[height] >> i & 1)
                MB_EMIT(w, "let mut %c_%zu = 0%s;\n", letters[i], height,
                        mb_wasm_rust_type(letters[i]));
}

struct mb_operand mb_rust_push(struct mb_writer *w, char type)
{
    struct mb_operand slot = mb_rust_slot(w, type, w->operands.count);
    MB_PUSH(w->arena, &w->operands, slot);
    return slot;
}

void mb_rust_push_all(struct mb_writer *w, const char *types)
{
    while (*types != '\0')
        (void)mb_rust_push(w, *types++);
}

void mb_rust_push_text(struct mb_writer *w, char type, const char *format, ...)
{
    struct mb_operand operand = {type};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(operand.text, sizeof operand.text, format, arguments);
    va_end(arguments);
    MB_PUSH(w->arena, &w->operands, operand);
}

void mb_rust_cut_to(struct mb_writer *w, size_t height)
{
    w->operands.count = height;
    w->settled = w->settled < height ? w->settled : height;
}

struct mb_operand mb_rust_pop(struct mb_writer *w)
{
    mb_rust_cut_to(w, w->operands.count - 1);
    return w->operands.items[w->operands.count];
}

void mb_rust_settle(struct mb_writer *w)
{
    for (; w->settled < w->operands.count; w->settled++) {
        struct mb_operand *operand = &w->operands.items[w->settled];
        struct mb_operand slot = mb_rust_slot(w, operand->type, w->settled);
        if (strcmp(slot.text, operand->text) != 0)
            MB_EMIT(w, "%s = %s;\n", slot.text, operand->text);
        *operand = slot;
    }
}
