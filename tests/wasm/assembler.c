/* usage: wasm-assembler [OUTPUT FUNCTIONS]
 *
 * Encodes IR that is given as text, for test_encoder.py. With no argument it lists the forms. Each
 * line that it reads is a word and numbers:
 *
 *     FORM narrow reg mode rm index scale condition disp imm     an instruction
 *     label INSTRUCTION                                          the next label
 *     end FRAME                                                  the end of a function
 *
 * For each function it prints the offsets in OUTPUT of its entry, its instructions and their end.
 */
#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/encode/encode.h"

#include <fcntl.h>
#include <stdlib.h>

#define NAME(name, ...) #name,
static const char *const names[] = {MB_IR_EACH_FORM(NAME)};

static struct mb_arena arena;
static MB_LIST(struct mb_ir_instruction) code;
static MB_LIST(uint32_t) labels;

static int end_function(struct mb_encoder *encoder, uint32_t frame, struct mb_err *err)
{
    uint32_t *places = mb_arena_alloc(&arena, code.count + 1, sizeof *places);
    struct mb_ir_function function = {code.items, labels.items, (uint32_t)code.count,
                                      (uint32_t)labels.count, frame};
    printf("%zu", encoder->code.size);
    MB_TRY(mb_encode(encoder, &function, places, err));
    for (size_t i = 0; i <= code.count; i++)
        printf(" %u", places[i]);
    putchar('\n');
    code.count = labels.count = 0;
    return 0;
}

static int take_line(struct mb_encoder *encoder, char *line, struct mb_err *err)
{
    static char none[] = "";
    const char *word = strsep(&line, " ");
    int32_t n[9];
    line = line != NULL ? line : none;
    for (size_t i = 0; i < MB_COUNT(n); i++)
        n[i] = (int32_t)strtol(line, &line, 10);
    if (mb_equal(word, "end"))
        return end_function(encoder, (uint32_t)n[0], err);
    if (mb_equal(word, "label")) {
        MB_PUSH(&arena, &labels, (uint32_t)n[0]);
        return 0;
    }
    uint16_t form = 0;
    while (form < MB_IR_FORMS && !mb_equal(word, names[form]))
        form++;
    MB_PUSH(&arena, &code,
            (struct mb_ir_instruction){form, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8]});
    return 0;
}

static int assemble(const char *output, uint32_t functions, struct mb_err *err)
{
    MB_SCOPED_ENCODER(encoder);
    struct mb_code mapped;
    encoder.module = (struct mb_ir_module){functions, 1000};
    for (char line[256]; fgets(line, sizeof line, stdin) != NULL;)
        MB_TRY(take_line(&encoder, line, err));
    MB_TRY(mb_encoder_finish(&encoder, &mapped, mb_arena_alloc(&arena, functions, 8), err));
    MB_OWNED_FD file = mb_checked(open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    int result = file < 0 ? file : mb_fd_write_all(file, mapped.start, mapped.size);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot write %s", output) : 0;
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    for (size_t i = 0; argc != 3 && i < MB_IR_FORMS; i++)
        puts(names[i]);
    if (argc != 3 || assemble(argv[1], (uint32_t)strtoul(argv[2], NULL, 10), &err) == 0)
        return 0;
    mb_err_print(&err, stderr);
    return (int)err.status;
}
