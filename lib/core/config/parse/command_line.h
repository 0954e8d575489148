/* A command line, parsed as its program will parse it. Nothing is guessed: an argument that the
 * program's usage does not declare is refused. */
#ifndef MB_CORE_CONFIG_PARSE_COMMAND_LINE_H
#define MB_CORE_CONFIG_PARSE_COMMAND_LINE_H

#include "core/config/parse/usage.h"

/* An operand, or one value of an option. */
struct mb_parsed_word {
    const char *text; /* a file's name starts at the caller's directory, whatever -C says */
    const struct mb_option *option; /* NULL for an operand */
    enum mb_role role;
};

struct mb_command_line {
    const struct mb_usage *usage;
    const char *command;   /* the subcommand, or NULL */
    const char *directory; /* where `directory` and `chdir` options lead in the end, or NULL */
    MB_LIST(const struct mb_option *) options;
    MB_LIST(struct mb_parsed_word) words; /* less each "-" that means a standard stream */
    size_t operand_count;
    size_t file_operand_count; /* those that are read or written, "-" among them */
    struct mb_traits traits;
    bool writes_cwd; /* it must not start unless it may write a directory that %c or %d gives */
    bool real_home;  /* it reports or records the home's name */
};

/* `argv` starts with the program's name and ends with NULL. A refusal has status 126. */
int mb_command_line_parse(struct mb_arena *arena, const struct mb_usage *usage,
                          const char *const *argv, struct mb_command_line *line,
                          struct mb_err *err);

/* Does a valid condition (options.h) hold? Any spelling of an option stands for all. */
bool mb_command_line_meets(const struct mb_command_line *line, const char *condition);
/* The values of the options that a label's spelling names. */
mb_strings mb_command_line_values(struct mb_arena *arena, const struct mb_command_line *line,
                                  const char *spelling);

#endif
