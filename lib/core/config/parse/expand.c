#include "core/config/parse/expand.h"

#include "base/path.h"
#include "base/text.h"

/* What `~` takes off the name `base`. In a label, ".*" means its extension, if it has one. */
static const char *ending_of(const struct mb_value *value, const char *base)
{
    if (value->suffix == MB_SUFFIX_REMOVED || !mb_equal(value->ending, ".*"))
        return value->ending;
    const char *dot = strrchr(base, '.');
    return dot != NULL && dot != base ? dot : "";
}

/* Adds `value` with `meaning` in place of its meta-value. */
static void add(struct mb_arena *arena, const struct mb_value *value, struct mb_meaning meaning,
                mb_items *items)
{
    size_t length = strlen(meaning.text);
    if (length == 0 || length >= PATH_MAX)
        return;
    if (value->ending != NULL) {
        const char *base = mb_path_base(meaning.text);
        size_t directories = (size_t)(base - meaning.text);
        const char *ending = ending_of(value, base);
        if (!mb_ends_with(base, ending))
            return;
        length -= strlen(ending);
        if (mb_is_dots(base, length - directories))
            return;
        meaning.typed = meaning.typed < directories ? meaning.typed : directories;
    }
    struct mb_item item = {value->text, value->at, .given = true};
    struct mb_item middle = {mb_marked_from_text(arena, meaning.text, length), value->at,
                             (uint32_t)meaning.typed, meaning.origin, .given = true};
    if (mb_item_append(arena, &item, middle) &&
        mb_item_append(arena, &item, (struct mb_item){value->after, value->at}))
        MB_PUSH(arena, items, item);
}

/* Puts the last `suffix` value in the place of %s. False if there is none that ends a name. */
static bool fill_suffix(struct mb_arena *arena, const struct mb_command_line *parsed,
                        struct mb_value *value)
{
    if (parsed == NULL)
        return false;
    const char *suffix = "";
    MB_EACH(word, &parsed->words)
        suffix = word->role == MB_ROLE_SUFFIX ? word->text : suffix;
    const char *marked = mb_marked_from_text(arena, suffix, strlen(suffix));
    if (value->suffix == MB_SUFFIX_REMOVED)
        value->ending = suffix;
    else if (value->suffix == MB_SUFFIX_ADDED)
        value->after = mb_arena_format(arena, "%s%s", marked, value->after);
    else
        value->after = mb_arena_format(arena, "%s%s", value->after, marked);
    return suffix[0] != '\0' && strchr(suffix, '/') == NULL;
}

int mb_argument_expand(struct mb_arena *arena, const struct mb_argument *argument,
                       const struct mb_facts *facts, mb_items *items, struct mb_err *err)
{
    for (size_t i = 0; i < argument->values.count; i++) {
        struct mb_value value = argument->values.items[i];
        if (value.suffix != MB_SUFFIX_UNUSED && !fill_suffix(arena, facts->parsed, &value))
            continue;
        if (value.meta == MB_META_NONE || !mb_equal(value.text, "~"))
            MB_TRY(mb_item_expand_tilde(arena, &value.text, facts->home, *value.at, err));
        if (value.meta == MB_META_NONE) {
            MB_PUSH(arena, items, (struct mb_item){value.text, value.at, .given = true});
            continue;
        }
        mb_meanings meanings = mb_meta_meanings(arena, &value, facts);
        MB_EACH(meaning, &meanings)
            add(arena, &value, *meaning, items);
    }
    return 0;
}

bool mb_argument_uses(const struct mb_argument *argument, enum mb_meta meta)
{
    for (size_t i = 0; i < argument->values.count; i++)
        if (argument->values.items[i].meta == meta)
            return true;
    return false;
}
