/* `define`, `params`, and the expansion of $NAME. A value is expanded once, where it is set. */
#include "base/text.h"
#include "core/config/parse/classes.h"
#include "core/config/parse/reader.h"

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

int mb_expand_word(struct mb_reader *reader, struct mb_item word, mb_items *values)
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

int mb_read_define(struct mb_reader *reader)
{
    struct mb_item name;
    MB_TRY(mb_reader_next_word(reader, "a name", &name));
    struct mb_macro macro = {name.text};
    mb_items words = mb_reader_rest_of_list(reader);
    MB_EACH(word, &words)
        MB_TRY(mb_expand_word(reader, *word, &macro.values));
    return mb_macro_set(reader, macro, *name.at);
}

static int set_homedir(struct mb_reader *reader, struct mb_macro *macro, const struct mb_loc *at)
{
    if (macro->values.count == 0) {
        macro->values = (mb_items){0};
        MB_PUSH(reader->arena, &macro->values,
                (struct mb_item){"/tmp", at, .origin = MB_SCRATCH, .given = true});
        return 0;
    }
    struct mb_name *home = MB_NEW(reader->arena, struct mb_name);
    MB_TRY(mb_item_name(reader->arena, macro->values.items[0], home, reader->err));
    reader->box->home = home->pattern == NULL ? home : NULL;
    return 0;
}

static int check_param_count(struct mb_reader *reader, mb_items names)
{
    size_t given = reader->input->params.count;
    if (reader->input->class_name != NULL || given == names.count)
        return 0;
    if (given > names.count)
        return mb_fail(reader->err, *reader->params_at,
                       "the box has %zu parameter%s, and --param gives %zu", names.count,
                       names.count == 1 ? "" : "s", given);
    mb_fail(reader->err, *names.items[given].at, "the parameter '%.80s' has no value",
            names.items[given].text);
    return mb_hint(reader->err, "give one --param for each, in order; --param '' grants nothing");
}

int mb_read_params(struct mb_reader *reader)
{
    const struct mb_loc *at = reader->words.items[0].at;
    if (reader->params_at != NULL)
        return mb_fail(reader->err, *at, "a box has only one params line, and %s:%d is the first",
                       reader->params_at->file, reader->params_at->line);
    reader->params_at = at;
    mb_items names = mb_reader_rest_of_list(reader);
    MB_TRY(check_param_count(reader, names));

    /* A browser's box may have three parameters, as in Figure 9 of the paper. */
    const struct mb_box_input *input = reader->input;
    bool skips_files =
        input->class_name != NULL && mb_equal(input->class_name, "browser") && names.count == 3;
    for (size_t i = 0; i < names.count; i++) {
        struct mb_macro macro = {names.items[i].text, .is_param = true};
        size_t index = i + (skips_files && i >= MB_BROWSER_FILES);
        if (index < input->params.count) {
            struct mb_param *param = &input->params.items[index];
            macro.values = param->values;
            param->name = param->name != NULL ? param->name : macro.name;
        }
        if (strcasecmp(macro.name, "homedir") == 0)
            MB_TRY(set_homedir(reader, &macro, names.items[i].at));
        MB_TRY(mb_macro_set(reader, macro, *names.items[i].at));
    }
    return 0;
}
