#include "core/config/parse/word.h"

#include "base/text.h"
#include "core/config/parse/source.h"
#include "core/policy/glob.h"

#include <strings.h>

bool mb_lexer_done(struct mb_lexer *lexer)
{
    lexer->cursor = mb_source_skip_blanks(lexer->cursor);
    return *lexer->cursor == '\0' || *lexer->cursor == '#';
}

static bool continues(const char *cursor)
{
    return cursor[0] == '\\' && *mb_source_skip_blanks(cursor + 1 + (cursor[1] == '\\')) == '\0';
}

bool mb_lexer_continues(const struct mb_lexer *lexer)
{
    return continues(lexer->cursor);
}

static int find_end(const struct mb_lexer *lexer, const char **end)
{
    const char *cursor = lexer->cursor;
    while (*cursor != '\0' && !mb_is_blank(*cursor) && !(lexer->macros && continues(cursor))) {
        if (*cursor == '"') {
            const char *closing = mb_marked_find(cursor + 1, "\"");
            if (*closing == '\0')
                return mb_fail(lexer->err, mb_loc_of(lexer->line, cursor),
                               "this quote is never closed");
            cursor = closing;
        }
        cursor += cursor[0] == '\\' && cursor[1] != '\0' ? 2 : 1;
    }
    *end = cursor;
    return 0;
}

static bool opens_reference(const struct mb_lexer *lexer)
{
    const char *cursor = lexer->cursor;
    return lexer->macros && cursor[0] == '$' &&
           (cursor[1] == '{' || mb_source_name_length(cursor + 1));
}

/* This and the next return the number of bytes written to `out`. */
static int take_reference(struct mb_lexer *lexer, char *out)
{
    bool braces = lexer->cursor[1] == '{';
    const char *name = lexer->cursor + 1 + braces;
    size_t length = mb_source_name_length(name);
    if (braces && (length == 0 || name[length] != '}'))
        return mb_fail(lexer->err, mb_loc_of(lexer->line, lexer->cursor),
                       "expected a name and '}' after '${'");
    lexer->cursor = name + length + braces;
    out[0] = '$';
    out[1] = '{';
    memcpy(out + 2, name, length);
    out[2 + length] = '}';
    return (int)length + 3;
}

static int take_literal(struct mb_lexer *lexer, bool quoted, char *out)
{
    if (*lexer->cursor == '\\') {
        int byte = mb_source_take_escape(lexer->line, &lexer->cursor, lexer->err);
        return byte < 0 ? byte : (int)(mb_marked_put(out, (char)byte) - out);
    }
    int length = mb_source_take_character(lexer->line, &lexer->cursor, quoted, out, lexer->err);
    return length == 1 && (quoted || *out == '$') ? (int)(mb_marked_put(out, *out) - out) : length;
}

int mb_lexer_take_word(struct mb_lexer *lexer, struct mb_item *word)
{
    const char *start = lexer->cursor, *end = start;
    MB_TRY(mb_source_check_opening(lexer->line, start, lexer->err));
    MB_TRY(find_end(lexer, &end));
    char *text = mb_arena_alloc(lexer->arena, (size_t)(end - start) + 1, 2), *out = text;
    *word = (struct mb_item){text, mb_loc_keep(lexer->arena, mb_loc_of(lexer->line, start))};

    for (bool quoted = false; lexer->cursor < end;) {
        if (*lexer->cursor == '"') {
            quoted = !quoted;
            lexer->cursor++;
            continue;
        }
        /* Most of every box that is read at a start. */
        if (!quoted && (mb_is_letter(*lexer->cursor) || *lexer->cursor == '/')) {
            *out++ = *lexer->cursor++;
            continue;
        }
        word->quoted_star |= quoted && *lexer->cursor == '*';
        int length =
            opens_reference(lexer) ? take_reference(lexer, out) : take_literal(lexer, quoted, out);
        MB_TRY(length);
        out += length;
    }
    /* "~/My Files" means the home too. */
    word->text += mb_starts_with(start, "\"~/");
    return mb_item_expand_tilde(lexer->arena, &word->text, lexer->home, *word->at, lexer->err);
}

struct mb_loc mb_lexer_loc(const struct mb_lexer *lexer)
{
    return mb_loc_of(lexer->line, lexer->cursor);
}

bool mb_lexer_take_keyword(struct mb_lexer *lexer, const char *keyword)
{
    size_t length = strlen(keyword);
    if (mb_lexer_done(lexer) || strncasecmp(lexer->cursor, keyword, length) != 0 ||
        (lexer->cursor[length] != '\0' && !mb_is_blank(lexer->cursor[length])))
        return false;
    lexer->cursor += length;
    return true;
}

int mb_lexer_expect_word(struct mb_lexer *lexer, const char *what, struct mb_item *word)
{
    *word = (struct mb_item){"", &lexer->line};
    if (!mb_lexer_done(lexer)) {
        MB_TRY(mb_lexer_take_word(lexer, word));
        if (word->text[0] != '\0')
            return 0;
    }
    return mb_fail(lexer->err, mb_lexer_loc(lexer), "expected %s", what);
}

bool mb_word_list_has(const char *list, const char *name)
{
    for (const char *end = list; *end != '\0'; list = end + 1) {
        end = mb_marked_find(list, ",");
        if (mb_glob_part((struct mb_part){list, (size_t)(end - list)},
                         (struct mb_part){name, strlen(name)}))
            return true;
    }
    return false;
}

mb_items mb_word_split_commas(struct mb_arena *arena, struct mb_item word)
{
    mb_items pieces = {0};
    for (const char *rest = word.text; *rest != '\0';) {
        const char *end = mb_marked_find(rest, ",");
        word.text = mb_arena_copy_bytes(arena, rest, (size_t)(end - rest));
        if (end > rest)
            MB_PUSH(arena, &pieces, word);
        rest = end + (*end == ',');
    }
    return pieces;
}
