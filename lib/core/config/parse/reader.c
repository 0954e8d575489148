#include "core/config/parse/internal.h"

#include "base/text.h"

bool mb_reader_has_words(const struct mb_reader *reader)
{
    return reader->taken < reader->words.count;
}

int mb_reader_missing(struct mb_reader *reader, const char *what)
{
    mb_fail(reader->err, reader->end, "expected %s", what);
    return mb_hint(reader->err, "write: %s", reader->usage);
}

int mb_reader_next_word(struct mb_reader *reader, const char *what, struct mb_item *word)
{
    *word = (struct mb_item){"", &reader->end};
    if (!mb_reader_has_words(reader))
        return mb_reader_missing(reader, what);
    *word = reader->words.items[reader->taken++];
    return 0;
}

static bool ends_in_comma(const char *marked)
{
    const char *comma = mb_marked_find(marked, ",");
    while (comma[0] != '\0' && comma[1] != '\0')
        comma = mb_marked_find(comma + 1, ",");
    return comma[0] == ',';
}

int mb_reader_next_joined(struct mb_reader *reader, const char *what, struct mb_item *word)
{
    MB_TRY(mb_reader_next_word(reader, what, word));
    const struct mb_item *words = reader->words.items;
    size_t first = reader->taken - 1, length = strlen(word->text);
    while (mb_reader_has_words(reader) &&
           (ends_in_comma(words[reader->taken - 1].text) || words[reader->taken].text[0] == ','))
        length += strlen(words[reader->taken++].text);
    char *out = mb_arena_alloc(reader->arena, length + 1, 1);
    word->text = out;
    for (size_t i = first; i < reader->taken; i++)
        out = stpcpy(out, words[i].text);
    return 0;
}

const char *mb_reader_plain(const struct mb_reader *reader, struct mb_item item)
{
    return mb_marked_to_text(reader->arena, item.text, strlen(item.text));
}

int mb_reader_next_keyword(struct mb_reader *reader, const char *what, const char *const *keywords)
{
    struct mb_item word;
    MB_TRY(mb_reader_next_word(reader, mb_arena_format(reader->arena, "a %s", what), &word));
    return mb_source_keyword(mb_reader_plain(reader, word), keywords, what, *word.at, reader->err);
}

int mb_reader_next_verdict(struct mb_reader *reader)
{
    static const char *const verdicts[] = {"deny", "allow", NULL};
    return mb_reader_next_keyword(reader, "permission", verdicts);
}

int mb_reader_next_single(struct mb_reader *reader, const char *what, struct mb_item *value)
{
    mb_items values = {0};
    MB_TRY(mb_reader_next_word(reader, what, value));
    MB_TRY(mb_macro_expand_word(reader, *value, &values));
    if (values.count != 1)
        return mb_fail(reader->err, *value->at, "expected %s, and this stands for %zu values", what,
                       values.count);
    value->text = mb_reader_plain(reader, values.items[0]);
    return 0;
}

/* A comma parts paths only at the end of a word or before a slash, so "file,v" is one name. */
static const char *parting_comma(const char *marked)
{
    const char *comma = mb_marked_find(marked, ",");
    while (comma[0] != '\0' && comma[1] != '\0' && comma[1] != '/')
        comma = mb_marked_find(comma + 1, ",");
    return comma;
}

mb_items mb_reader_rest_of_list(struct mb_reader *reader)
{
    mb_items list = {0};
    while (mb_reader_has_words(reader)) {
        struct mb_item word = reader->words.items[reader->taken++];
        for (const char *rest = word.text; *rest != '\0';) {
            const char *end = parting_comma(rest);
            word.text =
                *end ? mb_arena_copy_bytes(reader->arena, rest, (size_t)(end - rest)) : rest;
            if (end > rest)
                MB_PUSH(reader->arena, &list, word);
            rest = end + (*end == ',');
        }
    }
    return list;
}
