#include "core/config/parse/source.h"

#include "base/text.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

enum { GUESS_BYTES_MAX = 64 };

/* iconv's name for UTF-16 or UTF-32 if the text starts with its byte-order mark; else NULL. */
static const char *marked_encoding(struct mb_text text)
{
    if (text.length < 4)
        return NULL;
    if (memcmp(text.bytes, "\xff\xfe\0\0", 4) == 0 || memcmp(text.bytes, "\0\0\xfe\xff", 4) == 0)
        return "UTF-32";
    return memcmp(text.bytes, "\xff\xfe", 2) == 0 || memcmp(text.bytes, "\xfe\xff", 2) == 0
               ? "UTF-16"
               : NULL;
}

struct mb_text mb_source_to_utf8(struct mb_arena *arena, struct mb_text text)
{
    const char *encoding = marked_encoding(text);
    iconv_t converter = encoding != NULL ? iconv_open("UTF-8", encoding) : NULL;
    if (encoding == NULL || (intptr_t)converter == -1)
        return text;
    size_t left = text.length, room = 2 * text.length;
    char *in = (char *)text.bytes, *bytes = mb_arena_alloc(arena, room, 1), *out = bytes;
    (void)iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return left == 0 ? (struct mb_text){text.file, bytes, (size_t)(out - bytes)} : text;
}

int mb_source_open(struct mb_arena *arena, struct mb_text text, struct mb_source *source,
                   struct mb_err *err)
{
    struct mb_loc at = {.file = text.file};
    *source = (struct mb_source){at, mb_arena_copy(arena, "")};
    if (text.length > MB_FILE_BYTES_MAX)
        return mb_fail(err, at, "the file is larger than the limit of %d bytes", MB_FILE_BYTES_MAX);
    at.line = 1;
    const char *encoding = marked_encoding(text);
    if (encoding != NULL) {
        mb_fail(err, at, "the file is saved as %s, and must be UTF-8", encoding);
        return mb_hint(err, "save it as UTF-8, or convert it with: iconv -f %s -t UTF-8", encoding);
    }
    char *copy = mb_arena_copy_bytes(arena, text.bytes, text.length);
    if (strlen(copy) < text.length) {
        for (const char *c = copy; *c != '\0'; c++)
            at.line += *c == '\n';
        mb_fail(err, at, "the file holds a NUL byte: it is not text, or is UTF-16 and not UTF-8");
        return mb_hint(err, "save it as UTF-8");
    }
    /* The end-of-file mark of DOS. */
    if (mb_ends_with(copy, "\x1a"))
        copy[text.length - 1] = '\0';
    source->rest = copy;
    return 0;
}

bool mb_source_next(struct mb_source *source)
{
    char *line = source->rest;
    if (*line == '\0')
        return false;
    char *end = line + strcspn(line, "\r\n");
    source->rest = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
    *end = '\0';
    /* On any line, since files that are joined keep their marks. */
    source->at.text = mb_starts_with(line, "\xef\xbb\xbf") ? line + 3 : line;
    source->at.line++;
    return true;
}

struct mb_loc mb_loc_of(struct mb_loc line, const char *cursor)
{
    line.column = (int)(cursor - line.text) + 1;
    return line;
}

const struct mb_loc *mb_loc_keep(struct mb_arena *arena, struct mb_loc at)
{
    struct mb_loc *kept = MB_NEW(arena, struct mb_loc);
    *kept = at;
    return kept;
}

bool mb_loc_is_option(struct mb_loc at)
{
    return at.file != NULL && mb_starts_with(at.file, "--");
}

const char *mb_source_skip_blanks(const char *cursor)
{
    while (mb_is_blank(*cursor))
        cursor++;
    return cursor;
}

size_t mb_source_name_length(const char *cursor)
{
    size_t length = 0;
    while (mb_is_letter(cursor[length]) || cursor[length] == '_' ||
           (length > 0 && mb_is_digit(cursor[length])))
        length++;
    return length;
}

char *mb_source_lower(struct mb_arena *arena, const char *text, size_t length)
{
    char *copy = mb_arena_copy_bytes(arena, text, length);
    for (char *c = copy; *c != '\0'; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c = (char)(*c - 'A' + 'a');
    return copy;
}

int mb_source_take_character(struct mb_loc line, const char **cursor, bool quoted, char *out,
                             struct mb_err *err)
{
    const char *start = *cursor;
    size_t length = 1;
    struct mb_loc at = mb_loc_of(line, start);
    if (*start == '\033' && !quoted && !mb_loc_is_option(line)) {
        mb_fail(err, at, "this control character starts a terminal's colour code");
        return mb_hint(err, "remove the code, or write \\x1b if the name holds it");
    }
    if ((unsigned char)*start >= 0x80) {
        length = mb_utf8_length(start, strnlen(start, 4));
        /* C1 controls, which lie below U+00A0, pass: they occur in doubly encoded file names. */
        if (!quoted && length > 0 && mb_text_visible_length(start, length) == 0 &&
            strcmp(start, "\u00a0") >= 0) {
            mb_fail(err, at, "this is a no-break or zero-width space, or another unseen character");
            return mb_hint(err, "type a plain space, or quote it if it is part of a name");
        }
        if (length == 0 && !mb_loc_is_option(line)) {
            mb_fail(err, at, "this byte is not UTF-8");
            return mb_hint(err, "save the file as UTF-8, or write \\x%02x if the name holds it",
                           (unsigned char)*start);
        }
        length += length == 0;
    }
    memcpy(out, start, length);
    *cursor += length;
    return (int)length;
}

int mb_source_take_escape(struct mb_loc line, const char **cursor, struct mb_err *err)
{
    const char *start = *cursor;
    if (start[1] == '\0')
        return mb_fail(err, mb_loc_of(line, start), "nothing follows this backslash");
    if (start[1] != 'x' || !isxdigit((unsigned char)start[2]) ||
        !isxdigit((unsigned char)start[3])) {
        *cursor += 2;
        return (unsigned char)start[1];
    }
    int byte = (int)strtol((char[]){start[2], start[3], '\0'}, NULL, 16);
    if (byte == 0)
        return mb_fail(err, mb_loc_of(line, start), "a name cannot hold a NUL byte");
    *cursor += 4;
    return byte;
}

int mb_source_check_opening(struct mb_loc line, const char *cursor, struct mb_err *err)
{
    if (*cursor != '\'' && !mb_text_opens_curly_quote(cursor))
        return 0;
    mb_fail(err, mb_loc_of(line, cursor), "only the plain double quote (\") quotes");
    return mb_hint(err, "if the name really starts with this mark, put it in double quotes");
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours, with case ignored. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    unsigned char cost[GUESS_BYTES_MAX + 1][GUESS_BYTES_MAX + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                bool differ = strncasecmp(a + i - 1, b + j - 1, 1) != 0;
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             (size_t)cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, (size_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

void mb_guess_offer(struct mb_guess *guess, const char *candidate)
{
    size_t rows = strnlen(guess->word, GUESS_BYTES_MAX + 1);
    size_t columns = strnlen(candidate, GUESS_BYTES_MAX + 1);
    if (rows > GUESS_BYTES_MAX || columns > GUESS_BYTES_MAX)
        return;
    size_t distance = edit_distance(guess->word, rows, candidate, columns);
    if (distance <= (rows > 5 ? 2U : 1U) && distance < rows &&
        (guess->best == NULL || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

int mb_source_keyword(const char *word, const char *const *keywords, const char *what,
                      struct mb_loc at, struct mb_err *err)
{
    for (int i = 0; keywords[i] != NULL; i++)
        if (strcasecmp(word, keywords[i]) == 0)
            return i;

    MB_SCOPED_ARENA(arena);
    struct mb_guess guess = {word};
    const char *all = "";
    for (int i = 0; keywords[i] != NULL; i++) {
        mb_guess_offer(&guess, keywords[i]);
        all = mb_arena_format(&arena, "%s%s%s", all, i > 0 ? ", " : "", keywords[i]);
    }
    mb_fail(err, at, "unknown %s '%.80s'", what, word);
    if (guess.best != NULL)
        return mb_hint(err, "did you mean '%s'?", guess.best);
    return mb_hint(err, "write one of: %s", all);
}
