#include "lang/options.h"

#include "base/path.h"
#include "base/text.h"
#include "lang/source.h"

/* How an argument holds an option, from the least sure to the most. */
enum form { ABSENT, IN_BUNDLE, ENDS_BUNDLE, ALONE, ATTACHED };

static bool next_choice(const char **rest, struct mb_part *choice)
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

bool mb_spelling_is_valid(const char *spelling)
{
    struct mb_part choice;
    while (next_choice(&spelling, &choice)) {
        if (choice.length < 2 || mb_part_is(choice, "--") || strchr("-+^", *choice.name) == NULL)
            return false;
        if (*choice.name != '-' && choice.length != 2)
            return false;
        for (size_t i = 1; i < choice.length; i++) {
            char c = choice.name[i];
            if (!mb_is_letter(c) && !mb_is_digit(c) && c != '-' && c != '_')
                return false;
        }
    }
    return true;
}

static enum form form_of(struct mb_part choice, const char *argument, bool first,
                         const char **attached)
{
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
    while (best < ALONE && next_choice(&spelling, &choice)) {
        enum form form = form_of(choice, argument, first, attached);
        best = form > best ? form : best;
    }
    return best;
}

bool mb_option_is_given(const char *spelling, const char *const *argv)
{
    const char *attached;
    for (size_t i = 1; argv[i] != NULL && !mb_equal(argv[i], "--"); i++)
        if (best_form(spelling, argv[i], i == 1, &attached) != ABSENT)
            return true;
    return false;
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
