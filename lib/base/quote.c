#include "base/quote.h"

#include "base/text.h"

/* `text` with a backslash before each byte that is in `special`, and \xNN for what is invisible. A
 * special byte that ends it is \xNN too, since a box reads "\ " there as a continued line. */
static char *escape(struct mb_arena *arena, const char *text, const char *special)
{
    char *escaped = mb_arena_alloc(arena, strlen(text) + 1, strlen("\\x00")), *out = escaped;
    while (*text != '\0') {
        /* A box refuses a word that starts with a curly quote. */
        size_t length =
            mb_text_opens_curly_quote(text) ? 0 : mb_text_visible_length(text, strnlen(text, 4));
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
