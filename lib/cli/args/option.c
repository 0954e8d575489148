#include "cli/args/option.h"

#include "base/arena.h"
#include "base/text.h"

#include <getopt.h>
#include <stdio.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 27 };

static bool needs_value(const struct mb_option *option)
{
    return option->value != NULL && option->value[0] != '[';
}

/* Returns what getopt_long says of the next word: a letter, FIRST_LONG_CODE plus a row's index, ':'
 * or '?'. It is started afresh each time, so no state lasts in its global variables. */
static int scan(struct mb_option_reader *reader)
{
    MB_SCOPED_ARENA(arena);
    size_t count = 0;
    while (reader->table[count].key != 0)
        count++;
    struct option *names = mb_arena_alloc(&arena, count + 2, sizeof *names);
    const char *letters = "+:h";
    for (size_t i = 0; i < count; i++) {
        const struct mb_option *row = &reader->table[i];
        names[i] =
            (struct option){row->name, needs_value(row) ? required_argument : optional_argument,
                            NULL, FIRST_LONG_CODE + (int)i};
        if (row->letter != 0)
            letters = mb_arena_format(&arena, "%s%c%s", letters, row->letter,
                                      needs_value(row) ? ":" : "");
    }
    names[count] = (struct option){"help", no_argument, NULL, 'h'};

    const char *argv[] = {"mapbox", reader->words[0], reader->words[1], NULL};
    optind = 0;
    int code = getopt_long(argv[2] != NULL ? 3 : 2, (char *const *)argv, letters, names, NULL);
    reader->words += optind > 2 ? 2 : 1;
    reader->value = optarg;
    return code;
}

/* getopt_long takes any unique start of a name, which a later option could make ambiguous. */
static bool is_abbreviated(const char *word, const char *name)
{
    return word[1] == '-' && strcspn(word + 2, "=") != strlen(name);
}

int mb_option_next(struct mb_option_reader *reader)
{
    const char *word = reader->word = reader->words[0];
    reader->option = NULL;
    if (reader->saw_dashes || word == NULL || word[0] != '-' || word[1] == '\0')
        return MB_OPTION_END;
    if (mb_equal(word, "--")) {
        reader->saw_dashes = true;
        reader->words++;
        return MB_OPTION_END;
    }
    int scanned = scan(reader), code = scanned == ':' ? optopt : scanned;
    if (code == 'h')
        return reader->abbreviations || mb_equal(word, "-h") || mb_equal(word, "--help")
                   ? MB_OPTION_HELP
                   : MB_OPTION_UNKNOWN;
    for (const struct mb_option *row = reader->table; row->key != 0; row++)
        if (code == row->letter || code == FIRST_LONG_CODE + (row - reader->table))
            reader->option = row;
    if (reader->option == NULL ||
        (!reader->abbreviations && is_abbreviated(word, reader->option->name)))
        return MB_OPTION_UNKNOWN;
    if (scanned == ':')
        return MB_OPTION_MISSING_VALUE;
    if (reader->value != NULL && reader->option->value == NULL)
        return MB_OPTION_UNWANTED_VALUE;
    return reader->option->key;
}

void mb_option_print(const struct mb_option *option)
{
    int width = option->letter != 0 ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s%s%s", option->name, needs_value(option) ? " " : "",
                    option->value != NULL ? option->value : "");
    printf("%*s%s\n", width + 2 < HELP_COLUMN ? HELP_COLUMN - width : 2, "", option->help);
}
