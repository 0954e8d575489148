/* Reading a command's options with getopt_long(3), from a table that also gives its help. */
#ifndef MB_CLI_ARGS_OPTION_H
#define MB_CLI_ARGS_OPTION_H

#include <stdbool.h>

/* A table ends with a row of zeros. Every command also has -h and --help. */
struct mb_option {
    int key;           /* positive */
    char letter;       /* or 0 */
    const char *name;  /* without its dashes */
    const char *value; /* its name in the help: "FILE", "[=FILE]" if optional, NULL for none */
    const char *help;
};

/* What mb_option_next returns in place of a key. */
enum {
    MB_OPTION_END = 0, /* at the first operand, after "--", or when no word is left */
    MB_OPTION_HELP = -1,
    MB_OPTION_UNKNOWN = -2,
    MB_OPTION_MISSING_VALUE = -3,
    MB_OPTION_UNWANTED_VALUE = -4,
};

struct mb_option_reader {
    const struct mb_option *table;
    const char *const *words; /* those not yet read, with a final NULL */
    bool abbreviations;       /* --eng stands for --engine */
    bool saw_dashes;          /* "--" has been read, so all the rest are operands */

    /* About the last option: */
    const char *word; /* as it was typed */
    const struct mb_option *option;
    const char *value; /* or NULL */
};

/* Reads one option, and returns its key. Prints nothing. */
int mb_option_next(struct mb_option_reader *reader);

/* Prints the option's line of a help text. The shells' completions read these lines. */
void mb_option_print(const struct mb_option *option);

#endif
