#include "core/config/parse/spellings.h"

#include "base/text.h"
#include "core/config/parse/word.h"
#include "core/policy/glob.h"

/* How well an argument fits a spelling. A pattern adds the length of its literal start. */
enum { FIT_NONE, FIT_ABBREVIATION, FIT_PATTERN, FIT_EXACT = MB_FILE_BYTES_MAX + FIT_PATTERN };

bool mb_commands_include(const char *commands, const char *command)
{
    return commands == NULL || (command != NULL && mb_word_list_has(commands, command));
}

/* The name of a long option without its dashes; NULL if `word` is not one in this style. */
static const char *long_name(unsigned style, const char *word)
{
    if (word[0] != '-' || word[1] == '\0' || word[2] == '\0')
        return NULL;
    return word[1] == '-' ? word + 2 : style & MB_STYLE_LONG_ONLY ? word + 1 : NULL;
}

static size_t fit_long(unsigned style, const char *spelling, const char *argument,
                       const char **attached)
{
    const char *declared = long_name(style, spelling), *given = long_name(style, argument);
    /* To getopt_long_only, "-x" abbreviates a long option unless there is a short one. */
    if (given == NULL && style & MB_STYLE_LONG_ONLY && argument[0] == '-')
        given = argument + 1;
    bool abbreviates = declared != NULL && given != NULL && !(style & MB_STYLE_WORDS);
    if (declared == NULL || given == NULL) {
        declared = spelling;
        given = argument;
    }
    size_t length = strcspn(given, "=");
    /* In "-o=x" the value of -o is "=x". */
    if (length == 0 || strncmp(declared, given, length) != 0 || strlen(spelling) <= 2)
        return FIT_NONE;
    *attached = given[length] == '=' ? given + length + 1 : NULL;
    return declared[length] == '\0' ? FIT_EXACT : abbreviates ? FIT_ABBREVIATION : FIT_NONE;
}

static size_t fit(unsigned style, const struct mb_spelling *spelling, const char *argument,
                  const char **attached)
{
    *attached = NULL;
    if (!spelling->pattern)
        return mb_equal(spelling->text, argument)
                   ? FIT_EXACT
                   : fit_long(style, spelling->text, argument, attached);
    if (!mb_glob_part((struct mb_part){spelling->text, strlen(spelling->text)},
                      (struct mb_part){argument, strlen(argument)}))
        return FIT_NONE;
    *attached = argument + spelling->literal;
    return FIT_PATTERN + spelling->literal;
}

struct mb_spelt mb_spellings_by_word(const struct mb_usage *usage, const char *command,
                                     const char *argument)
{
    struct mb_spelt best = {0};
    size_t best_fit = FIT_NONE;
    MB_EACH(option, &usage->options) {
        if (!mb_commands_include(option->commands, command))
            continue;
        MB_EACH(spelling, &option->spellings) {
            const char *attached;
            size_t own = fit(usage->style, spelling, argument, &attached);
            if (own == FIT_NONE || own < best_fit || (option == best.option && own == best_fit))
                continue;
            if (own > best_fit || (option->commands != NULL && best.option->commands == NULL))
                best = (struct mb_spelt){option, attached};
            else if (own == FIT_ABBREVIATION)
                best.ambiguous = true;
            best_fit = own;
        }
    }
    return best;
}

const struct mb_option *mb_spellings_by_letter(const struct mb_usage *usage, const char *command,
                                               char letter)
{
    const struct mb_option *found = NULL;
    const char word[] = {'-', letter, '\0'};
    MB_EACH(option, &usage->options)
        MB_EACH(spelling, &option->spellings)
            if (!spelling->pattern && mb_equal(spelling->text, word) &&
                mb_commands_include(option->commands, command) &&
                (found == NULL || (found->commands == NULL && option->commands != NULL)))
                found = option;
    return found;
}

bool mb_spellings_by_label(const struct mb_option *option, struct mb_part choice)
{
    const char letter[] = {'-', choice.name[choice.length - 1]};
    if (choice.name[0] == '+' || choice.name[0] == '^')
        choice = (struct mb_part){letter, sizeof letter};
    MB_EACH(spelling, &option->spellings)
        if (spelling->literal == choice.length &&
            strncmp(spelling->text, choice.name, choice.length) == 0)
            return true;
    return false;
}
