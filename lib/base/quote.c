#include "base/quote.h"

#include "base/text.h"

/* The length of the character at `text`; 0 if a reader would not see it for what it is. */
static size_t shown_length(const char *text)
{
    /* Controls and the no-break space; other spaces, quotes and marks of direction; the BOM. */
    static const char *const unseen[][2] = {{"\x01", "\x1f"},
                                            {"\x7f", "\xc2\xa0"},
                                            {"\xe2\x80\x80", "\xe2\x81\xaf"},
                                            {"\xe3\x80\x80", "\xe3\x80\x80"},
                                            {"\xef\xbb\xbf", "\xef\xbb\xbf"}};
    char character[5] = "";
    size_t length = mb_utf8_length(text, strnlen(text, 4));
    memcpy(character, text, length);
    for (size_t i = 0; i < MB_COUNT(unseen); i++)
        if (strcmp(character, unseen[i][0]) >= 0 && strcmp(character, unseen[i][1]) <= 0)
            return 0;
    return length;
}

/* `text` with a backslash before each byte that is in `special`, and \xNN for what is unseen. A
 * special byte that ends it is \xNN too, since a box reads "\ " there as a continued line. */
static char *escape(struct mb_arena *arena, const char *text, const char *special)
{
    char *escaped = mb_arena_alloc(arena, strlen(text) + 1, strlen("\\x00")), *out = escaped;
    while (*text != '\0') {
        size_t length = shown_length(text);
        bool is_special = strchr(special, *text) != NULL;
        if (length == 0 || (is_special && text[1] == '\0')) {
            out += snprintf(out, sizeof "\\x00", "\\x%02x", (unsigned char)*text++);
            continue;
        }
        out = mempcpy(stpcpy(out, is_special ? "\\" : ""), text, length);
        text += length;
    }
    return escaped;
}

const char *mb_quote_for_shell(struct mb_arena *arena, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789%+,-./:=@_";
    if (text[0] != '\0' && text[0] != '=' && text[strspn(text, plain)] == '\0')
        return text;
    if (!mb_equal(escape(arena, text, ""), text))
        return mb_arena_format(arena, "$'%s'", escape(arena, text, "\\'"));
    char *word = mb_arena_alloc(arena, strlen(text) + 1, strlen("'\\''")), *out = word;
    *out++ = '\'';
    for (; *text != '\0'; text++)
        out = *text == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, text, 1);
    *out = '\'';
    return word;
}

const char *mb_quote_for_box(struct mb_arena *arena, const char *text)
{
    return escape(arena, text, " \"#$'*,?[\\");
}
