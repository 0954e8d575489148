/* Any bytes as a usage file, and then as a command line: a NUL ends the file and each argument.
 * An input with no NUL gets a fixed command line, so that a plain usage file is a useful seed. */
#include "base/text.h"
#include "fuzz.h"

enum { ARGUMENTS_MAX = 16 };

static void expand_all(struct mb_arena *arena, const struct mb_facts *facts)
{
    static const char values[] = "{%a,%o%s,%i~%s,%b,%f,%e[0-9]%s,%t,%m,%c,%d,%w,%H,%P,%u,%[-o]}";
    struct mb_err err;
    struct mb_argument argument;
    mb_items items = {0};
    require(mb_argument_parse(arena, (struct mb_loc){"label", values}, &argument, &err) == 0);
    require(mb_argument_expand(arena, &argument, facts, &items, &err) == 0);
    MB_EACH(item, &items)
        require(item->text[0] != '\0');
}

/* With no directory before it, a word is part of an argument, or else the default target. */
static void check_words(const struct mb_command_line *line, const char *const *argv)
{
    MB_EACH(word, &line->words) {
        bool found = line->directory != NULL || word->text == line->usage->default_target;
        for (size_t i = 1; argv[i] != NULL; i++)
            found = found || strstr(argv[i], word->text) != NULL;
        require(found);
    }
    MB_EACH(option, &line->options)
        require(!(*option)->refused);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MB_SCOPED_ARENA(arena);
    const char *input = mb_arena_copy_bytes(&arena, (const char *)data, size);
    struct mb_text text = {"usage", input, strlen(input)};
    struct mb_err err;
    struct mb_usage usage;
    /* A seed that was cut short still declares what came before the fault. */
    failed(mb_usage_read(&arena, text, NULL, &usage, &err), &err);

    const char *argv[ARGUMENTS_MAX + 1] = {"p"};
    size_t count = 1;
    for (size_t at = strlen(input) + 1; at <= size && count < ARGUMENTS_MAX;
         at += strlen(input + at) + 1)
        argv[count++] = input + at;
    struct mb_facts facts = fixed_facts();
    if (count > 1)
        facts.argv = argv;

    struct mb_command_line line;
    if (mb_command_line_parse(&arena, &usage, facts.argv, &line, &err) < 0) {
        require(err.what[0] != '\0');
        return 0;
    }
    check_words(&line, facts.argv);
    facts.parsed = &line;
    expand_all(&arena, &facts);
    return 0;
}
