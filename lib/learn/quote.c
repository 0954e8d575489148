#include "learn/quote.h"

#include "base/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:@"

/* The length of the printable character at `text`, or 0. Beyond ASCII only blocks of letters count:
 * the others hold blanks, quotes and marks of direction, which a reader cannot tell from none. */
static size_t printable_length(const char *text)
{
    static const struct {
        unsigned first, last;
    } letters[] = {{0xc0, 0x2ff},    {0x370, 0x61b},   {0x620, 0x115e}, {0x1e00, 0x1fff},
                   {0x3041, 0x30ff}, {0x3400, 0x9fff}, {0xac00, 0xd7a3}};
    size_t length = mb_utf8_length(text, strnlen(text, 4));
    if (length <= 1)
        return *text >= ' ' && *text <= '~';
    unsigned code = (unsigned char)text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    for (size_t i = 0; i < MB_COUNT(letters); i++)
        if (code >= letters[i].first && code <= letters[i].last)
            return length;
    return 0;
}

/* A backslash goes before each ASCII character that is not in `plain`; NULL stands for all but the
 * two that are special inside $'...'. */
static const char *escape(struct mb_arena *arena, const char *text, const char *plain)
{
    char *escaped = mb_alloc(arena, strlen(text) + 1, sizeof "\\000"), *out = escaped;
    while (*text != '\0') {
        size_t length = printable_length(text);
        bool special = plain != NULL ? !strchr(plain, *text) : *text == '\'' || *text == '\\';
        /* A box takes a backslash before a final blank for a continued line. */
        if (length == 0 || (plain != NULL && text[1] == '\0' && strchr(" \\", *text) != NULL)) {
            out += snprintf(out, sizeof "\\000", plain != NULL ? "\\x%02x" : "\\%03o",
                            (unsigned char)*text++);
            continue;
        }
        if (length == 1 && special)
            *out++ = '\\';
        out = mempcpy(out, text, length);
        text += length;
    }
    return escaped;
}

const char *mb_quote_name(struct mb_arena *arena, const char *name)
{
    return escape(arena, name, PLAIN);
}

const char *mb_quote_shell(struct mb_arena *arena, const char *word)
{
    if (word[0] != '\0' && word[strspn(word, PLAIN)] == '\0')
        return word;
    for (const char *rest = word; *rest != '\0'; rest += printable_length(rest))
        if (printable_length(rest) == 0)
            return mb_format(arena, "$'%s'", escape(arena, word, NULL));
    char *quoted = mb_alloc(arena, strlen(word) + 1, sizeof "'\\''"), *out = quoted;
    *out++ = '\'';
    for (; *word != '\0'; word++)
        out = *word == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, word, 1);
    *out = '\'';
    return quoted;
}
