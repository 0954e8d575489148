/* One step in check50's YAML form, with the meaning that check50 gives it: bash runs the command,
 * the input need not be read, the text may come anywhere in either stream, and without `exit` the
 * status is free. */
#include "service/grade/reader.h"

#include "base/bytes.h"

#include <string.h>

/* check50 pastes each text into a Python string, so its escapes work even without quotes. */
static void add_unescaped(struct mb_bytes *bytes, const char *text)
{
    static const char written[] = "ntr\\\"'", meant[] = "\n\t\r\\\"'";
    for (; *text != '\0'; text++) {
        const char *escape = text[0] == '\\' && text[1] != '\0' ? strchr(written, text[1]) : NULL;
        mb_bytes_add(bytes, escape != NULL ? &meant[escape - written] : text, 1);
        text += escape != NULL;
    }
}

/* A list is its items as lines. */
static int read_text(struct mb_suite_reader *reader, const struct mb_yaml *node, const char *end,
                     struct mb_span *text)
{
    MB_SCOPED_BYTES(bytes);
    mb_strings lines = {0};
    MB_TRY(mb_yaml_texts(reader->arena, node, &lines, reader->err));
    MB_EACH(line, &lines) {
        mb_bytes_add(&bytes, "\n", line > lines.items);
        add_unescaped(&bytes, *line);
    }
    mb_bytes_add(&bytes, end, strlen(end));
    *text = (struct mb_span){mb_arena_copy(reader->arena, mb_bytes_text(&bytes)), bytes.size};
    return 0;
}

int mb_grade_read_check50_step(struct mb_suite_reader *reader, const struct mb_yaml *node,
                               struct mb_check *check)
{
    static const char *const keys[] = {"run", "stdin", "stdout", "exit", NULL};
    struct mb_run_step run = {.in_bash = true, .err_is_out = true, .limits = reader->suite->limits};
    struct mb_span command = {0};
    long status = MB_ANY_STATUS;
    MB_TRY(mb_yaml_expect_keys(node, keys, reader->err));
    MB_TRY(mb_grade_read_command(node, &run.command, reader->err));
    MB_TRY(read_text(reader, mb_yaml_member(node, "run"), "", &command));
    const struct mb_yaml *input = mb_yaml_member(node, "stdin"),
                         *output = mb_yaml_member(node, "stdout"),
                         *ending = mb_yaml_member(node, "exit");
    if (input != NULL)
        MB_TRY(read_text(reader, input, "\n", &run.bulk));
    if (output != NULL)
        MB_TRY(read_text(reader, output, "", &run.out.text));
    if (ending != NULL && !ending->is_null)
        MB_TRY(mb_yaml_number(ending, 0, 255, &status, reader->err));
    run.command = command.data;
    run.out.how = output != NULL ? MB_CONTAINS : MB_ANYTHING;
    run.status = (int)status;
    MB_PUSH(reader->arena, &check->steps, (struct mb_step){MB_STEP_RUN, run});
    return 0;
}
