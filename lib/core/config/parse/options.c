#include "core/config/parse/options.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/source.h"

/* How an argument holds an option, from the least sure to the most. */
enum form { ABSENT, IN_BUNDLE, ENDS_BUNDLE, ALONE, ATTACHED };

bool mb_spelling_next(const char **rest, struct mb_part *choice)
{
    if (*rest == NULL)
        return false;
    const char *end = strchrnul(*rest, '|');
    *choice = (struct mb_part){*rest, (size_t)(end - *rest)};
    *rest = *end == '|' ? end + 1 : NULL;
    return true;
}

static bool is_bundle(const char *letters)
{
    while (mb_is_letter(*letters) || mb_is_digit(*letters))
        letters++;
    return *letters == '\0';
}

static bool is_keyword(struct mb_part choice)
{
    return choice.length > 1 && mb_source_name_length(choice.name) == choice.length - 1 &&
           choice.name[choice.length - 1] == '=';
}

int mb_condition_count(const char *condition)
{
    return mb_is_digit(*condition) && mb_equal(condition + 1, "+") ? *condition - '0' : -1;
}

static bool is_count(const char *condition)
{
    return mb_condition_count(condition) >= 0;
}

bool mb_condition_is_spelling(const char *condition)
{
    return *condition != '!' && *condition != '=' && !is_count(condition);
}

bool mb_spelling_is_valid(const char *condition)
{
    if (is_count(condition))
        return true;
    struct mb_part choice;
    const char *spelling = condition + (*condition == '!');
    while (mb_spelling_next(&spelling, &choice)) {
        if (is_keyword(choice) || mb_part_is(choice, "@"))
            continue;
        if (choice.length < 2 || mb_part_is(choice, "--") || strchr("-+^=", *choice.name) == NULL)
            return false;
        if (strchr("+^", *choice.name) != NULL && choice.length != 2)
            return false;
        for (size_t i = 1; i < choice.length; i++) {
            char c = choice.name[i];
            if (!mb_is_letter(c) && !mb_is_digit(c) && c != '-' && c != '_')
                return false;
        }
    }
    return true;
}

int mb_lexer_take_conditions(struct mb_lexer *lexer, mb_strings *conditions)
{
    do {
        struct mb_item word;
        MB_TRY(mb_lexer_expect_word(lexer, "an option after 'when'", &word));
        if (!mb_spelling_is_valid(word.text)) {
            mb_fail(lexer->err, *word.at, "expected the spellings of an option");
            return mb_hint(lexer->err, "for example: when -i|--in-place");
        }
        MB_PUSH(lexer->arena, conditions, word.text);
    } while (!mb_lexer_done(lexer) && !mb_is_letter(*lexer->cursor));
    return 0;
}

/* For `name=` and `@`, which have no dash. */
static enum form dashless_form(struct mb_part choice, const char *argument, const char **attached)
{
    const char *equals = strchr(argument, '=');
    if (*choice.name == '@' && *argument != '@' && equals != NULL)
        argument = equals + 1;
    if (strncmp(argument, choice.name, choice.length) != 0)
        return ABSENT;
    *attached = argument + choice.length;
    return ATTACHED;
}

static enum form form_of(struct mb_part choice, const char *argument, bool first,
                         const char **attached)
{
    if (*choice.name == '=')
        return first && mb_part_is((struct mb_part){choice.name + 1, choice.length - 1}, argument)
                   ? ALONE
                   : ABSENT;
    if (strchr("-+^", *choice.name) == NULL)
        return dashless_form(choice, argument, attached);
    if (choice.length > 2) {
        if (strncmp(argument, choice.name, choice.length) != 0)
            return ABSENT;
        *attached = argument + choice.length + 1;
        char after = argument[choice.length];
        return after == '\0' ? ALONE : after == '=' ? ATTACHED : ABSENT;
    }
    char style = choice.name[0], letter = choice.name[1];
    if (argument[0] != '-') {
        bool found = style == '^' && first && is_bundle(argument) && strchr(argument, letter);
        return found ? ENDS_BUNDLE : ABSENT;
    }
    if (argument[1] == letter) {
        *attached = argument + 2;
        return argument[2] == '\0' ? ALONE : ATTACHED;
    }
    const char *found = style != '-' && is_bundle(argument + 1) ? strchr(argument, letter) : NULL;
    return found == NULL ? ABSENT : found[1] == '\0' ? ENDS_BUNDLE : IN_BUNDLE;
}

static enum form best_form(const char *spelling, const char *argument, bool first,
                           const char **attached)
{
    enum form best = ABSENT;
    struct mb_part choice;
    while (best < ALONE && mb_spelling_next(&spelling, &choice)) {
        enum form form = form_of(choice, argument, first, attached);
        best = form > best ? form : best;
    }
    return best;
}

mb_strings mb_options_operands(struct mb_arena *arena, const char *const *argv)
{
    mb_strings found = {0};
    bool options = true;
    for (size_t i = 1; argv[i] != NULL; i++) {
        if (options && argv[i][0] == '-' && argv[i][1] != '\0')
            options = !mb_equal(argv[i], "--");
        else
            MB_PUSH(arena, &found, argv[i]);
    }
    return found;
}

bool mb_option_is_given(const char *condition, const char *const *argv)
{
    if (is_count(condition)) {
        MB_SCOPED_ARENA(arena);
        return mb_options_operands(&arena, argv).count >= (size_t)mb_condition_count(condition);
    }
    const char *attached;
    bool negated = *condition == '!';
    for (size_t i = 1; argv[i] != NULL && !mb_equal(argv[i], "--"); i++)
        if (best_form(condition + negated, argv[i], i == 1, &attached) != ABSENT)
            return !negated;
    return negated;
}

mb_strings mb_option_values(struct mb_arena *arena, const char *spelling, const char *const *argv)
{
    mb_strings plain = {0}, bundled = {0};
    for (size_t i = 1; argv[i] != NULL && !mb_equal(argv[i], "--"); i++) {
        const char *attached = NULL;
        enum form form = best_form(spelling, argv[i], i == 1, &attached);
        if (form == ATTACHED)
            MB_PUSH(arena, &plain, attached);
        else if (form == ALONE && argv[i + 1] != NULL)
            MB_PUSH(arena, &plain, argv[++i]);
        else if (form == ENDS_BUNDLE && argv[i + 1] != NULL)
            MB_PUSH(arena, &bundled, argv[i + 1]);
    }
    return plain.count > 0 ? plain : bundled;
}
