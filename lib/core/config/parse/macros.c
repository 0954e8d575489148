/* The table of macros, and the expansion of $NAME. A value is expanded once, where it is set. */
#include "base/text.h"
#include "core/config/parse/internal.h"

#include <strings.h>

int mb_macro_spend(struct mb_reader *reader, size_t bytes, struct mb_loc at)
{
    if (bytes + MB_VALUE_COST > reader->budget)
        return mb_fail(reader->err, at, "the box expands to more than the limit of %d MiB",
                       MB_EXPANSION_BYTES_MAX >> 20);
    reader->budget -= bytes + MB_VALUE_COST;
    return 0;
}

static struct mb_macro *find(const struct mb_reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->macros.count; i++)
        if (mb_equal(reader->macros.items[i].name, name))
            return &reader->macros.items[i];
    return NULL;
}

int mb_macro_set(struct mb_reader *reader, struct mb_macro macro, struct mb_loc at)
{
    if (macro.name[0] == '\0' || macro.name[mb_source_name_length(macro.name)] != '\0') {
        mb_fail(reader->err, at, "'%.80s' cannot be a name", macro.name);
        return mb_hint(reader->err, "use letters, digits and _, with no $ and no digit first");
    }
    struct mb_macro *old = find(reader, macro.name);
    if (old != NULL && old->is_param)
        return mb_fail(reader->err, at, "'%s' is already a parameter", macro.name);
    if (old != NULL)
        *old = macro;
    else if (reader->macros.count < MB_MACROS_MAX)
        MB_PUSH(reader->arena, &reader->macros, macro);
    else
        return mb_fail(reader->err, at, "a box may define at most %d names", MB_MACROS_MAX);
    return 0;
}

static int undefined(struct mb_reader *reader, const char *name, struct mb_loc at)
{
    for (const char *c = at.text + at.column - 1; (c = strchr(c, '$')) != NULL; c++) {
        const char *written = c + 1 + (c[1] == '{');
        if (mb_starts_with(written, name) && mb_source_name_length(written) == strlen(name)) {
            at = mb_loc_of(at, c);
            break;
        }
    }
    struct mb_guess guess = {name};
    MB_EACH(macro, &reader->macros)
        mb_guess_offer(&guess, macro->name);
    mb_fail(reader->err, at, "$%.80s is not defined", name);
    if (guess.best != NULL)
        return mb_hint(reader->err, "did you mean $%s?", guess.best);
    return mb_hint(reader->err, "name it first with define or params; \\$ is a dollar sign");
}

/* Takes from `*rest` either one reference, or the text up to the next, and gives its values. */
static int next_piece(struct mb_reader *reader, struct mb_item word, const char **rest,
                      mb_items *values)
{
    const char *start = *rest;
    *values = (mb_items){0};
    if (*start != '$') {
        *rest = mb_marked_find(start, "$");
        word.text =
            **rest ? mb_arena_copy_bytes(reader->arena, start, (size_t)(*rest - start)) : start;
        *values = (mb_items){MB_NEW(reader->arena, struct mb_item), 1, 1};
        values->items[0] = word;
        return 0;
    }
    size_t length = mb_source_name_length(start + 2);
    const char *name = mb_arena_copy_bytes(reader->arena, start + 2, length);
    const struct mb_macro *macro = find(reader, name);
    if (macro == NULL)
        return undefined(reader, name, *word.at);
    *rest = start + length + strlen("${}");
    *values = macro->values;
    return 0;
}

int mb_macro_expand_word(struct mb_reader *reader, struct mb_item word, mb_items *values)
{
    struct mb_item nothing = {"", word.at};
    mb_items heads = {&nothing, 1, 1};
    for (const char *rest = word.text; *rest != '\0';) {
        mb_items tails, longer = {0};
        MB_TRY(next_piece(reader, word, &rest, &tails));
        mb_items *out = *rest == '\0' ? values : &longer;
        MB_EACH(head, &heads) {
            MB_EACH(tail, &tails) {
                MB_TRY(mb_macro_spend(reader, strlen(head->text) + strlen(tail->text), *word.at));
                struct mb_item joined = *head;
                if (mb_item_append(reader->arena, &joined, *tail))
                    MB_PUSH(reader->arena, out, joined);
            }
        }
        heads = longer;
    }
    return 0;
}

int mb_macro_expand_joined(struct mb_reader *reader, struct mb_item word, char separator,
                           const char **text)
{
    MB_LIST(char) marked = {0};
    for (const char *rest = word.text; *rest != '\0';) {
        mb_items values;
        MB_TRY(next_piece(reader, word, &rest, &values));
        MB_EACH(value, &values) {
            MB_TRY(mb_macro_spend(reader, strlen(value->text), *word.at));
            if (value > values.items)
                MB_PUSH(reader->arena, &marked, separator);
            for (const char *c = value->text; *c != '\0'; c++)
                MB_PUSH(reader->arena, &marked, *c);
        }
    }
    *text = mb_marked_to_text(reader->arena, marked.items, marked.count);
    return 0;
}
