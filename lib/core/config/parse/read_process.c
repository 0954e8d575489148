/* The commands that shape the process: its environment, umask, limits and children. */
#include "base/text.h"
#include "core/config/parse/internal.h"
#include "core/config/parse/limit.h"
#include "core/config/parse/maptype.h"
#include "core/config/parse/word.h"

#include <stdlib.h>
#include <strings.h>

static int add_variable(struct mb_reader *reader, struct mb_item word)
{
    static const char pattern_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                        "0123456789_*?[]!-";
    bool is_pattern =
        strpbrk(word.text, "*?[") != NULL && word.text[strspn(word.text, pattern_bytes)] == '\0';
    size_t length = is_pattern ? strlen(word.text) : mb_source_name_length(word.text);
    if (length == 0 || (word.text[length] != '=' && word.text[length] != '\0')) {
        mb_fail(reader->err, *word.at, "expected NAME or NAME=VALUE");
        return mb_hint(reader->err, "put no blank around the =, and quote a value that holds one");
    }
    struct mb_env_line line = {mb_arena_copy_bytes(reader->arena, word.text, length),
                               .at = word.at};
    if (word.text[length] == '=') {
        bool is_list = mb_ends_with(line.name, "PATH") || mb_ends_with(line.name, "_DIRS");
        word.text += length + 1;
        MB_TRY(mb_item_expand_tilde(reader->arena, &word.text, reader->input->home, *word.at,
                                    reader->err));
        MB_TRY(mb_macro_expand_joined(reader, word, is_list ? ':' : ' ', &line.value));
    }
    MB_PUSH(reader->arena, &reader->box->environment, line);
    return 0;
}

int mb_read_putenv(struct mb_reader *reader)
{
    do {
        struct mb_item word;
        MB_TRY(mb_reader_next_word(reader, "NAME or NAME=VALUE", &word));
        MB_TRY(add_variable(reader, word));
    } while (mb_reader_has_words(reader));
    return 0;
}

int mb_read_tolerate(struct mb_reader *reader)
{
    MB_TRY(mb_reader_next_keyword(reader, "thing to tolerate", (const char *[]){"metadata", NULL}));
    reader->box->tolerates_metadata = true;
    return 0;
}

int mb_read_umask(struct mb_reader *reader)
{
    struct mb_item value;
    MB_TRY(mb_reader_next_single(reader, "a mask", &value));
    char *end;
    unsigned long mask = strtoul(value.text, &end, 8);
    if (!mb_is_digit(value.text[0]) || *end != '\0' || mask > 0777)
        return mb_fail(reader->err, *value.at, "a umask is an octal number from 000 to 777");
    reader->box->sets_umask = true;
    reader->box->umask = (unsigned)mask;
    return 0;
}

int mb_read_limit(struct mb_reader *reader)
{
    struct mb_limit_line line = {.at = reader->words.items[0].at};
    struct mb_item name, value;
    MB_TRY(mb_reader_next_single(reader, "the name of a limit", &name));
    const char *equals = strchr(name.text, '=');
    if (equals != NULL) {
        value = (struct mb_item){equals + 1, name.at};
        name.text = mb_arena_copy_bytes(reader->arena, name.text, (size_t)(equals - name.text));
    }
    MB_TRY(mb_limit_parse_kind(name.text, *name.at, &line, reader->err));
    if (equals == NULL)
        MB_TRY(mb_reader_next_single(reader, "an amount", &value));
    MB_TRY(mb_limit_parse_value(value.text, *value.at, &line, reader->err));
    MB_PUSH(reader->arena, &reader->box->limits, line);
    return 0;
}

/* A class that a user made up is fine here, unless it looks like a slip. */
static int parse_child_type(struct mb_reader *reader, struct mb_item item, struct mb_type *type)
{
    struct mb_loc text = {item.at->file, mb_reader_plain(reader, item), item.at->line};
    int result = mb_type_parse(reader->arena, text, MB_AS_ENTRY, type, NULL, reader->err);
    if (result < 0) {
        reader->err->at = *item.at;
        return result;
    }
    const char *meant = type->shipped == NULL ? mb_class_guess(type->name) : NULL;
    if (meant == NULL)
        return 0;
    mb_fail(reader->err, *item.at, "unknown class '%s'", type->name);
    return mb_hint(reader->err, "did you mean '%s'?", meant);
}

static int add_child(struct mb_reader *reader, struct mb_item item)
{
    struct mb_box *box = reader->box;
    struct mb_type type;
    if (item.origin != MB_WRITTEN)
        return mb_fail(reader->err, *item.at, "a class cannot come from a meta-value");
    if (box->needs_labels && mb_equal(mb_reader_plain(reader, item), "*")) {
        for (size_t i = 0; i < MB_CLASS_COUNT; i++)
            MB_PUSH(reader->arena, &box->maptypes,
                    (struct mb_loc){item.at->file, mb_classes[i].name, item.at->line});
        return 0;
    }
    MB_TRY(parse_child_type(reader, item, &type));
    if (box->needs_labels)
        MB_PUSH(reader->arena, &box->maptypes, type.at);
    else if (type.bare)
        MB_PUSH(reader->arena, &box->child_classes, type.name);
    else
        return mb_fail(reader->err, *item.at, "childbox takes the names of classes alone");
    return 0;
}

int mb_read_childbox(struct mb_reader *reader)
{
    struct mb_box *box = reader->box;
    const struct mb_loc *at = reader->words.items[0].at;
    if (box->childbox != NULL)
        return mb_fail(reader->err, *at, "a box has only one childbox line, and %s:%d is the first",
                       box->childbox->file, box->childbox->line);
    box->childbox = at;
    if (mb_reader_has_words(reader) && strcasecmp(reader->words.items[1].text, "labelled") == 0) {
        box->needs_labels = true;
        reader->taken++;
    }
    mb_items values = {0};
    while (mb_reader_has_words(reader)) {
        mb_items pieces = mb_word_split_commas(reader->arena, reader->words.items[reader->taken++]);
        MB_EACH(piece, &pieces)
            MB_TRY(mb_macro_expand_word(reader, *piece, &values));
    }
    MB_EACH(value, &values)
        MB_TRY(add_child(reader, *value));
    return box->needs_labels || values.count > 0 ? 0 : mb_reader_missing(reader, "a class");
}
