#include "learn/literal.h"

#include "base/text.h"
#include "report/quote.h"

/* The parsers refuse no-break spaces and curly quotes, and a reader cannot see marks of direction.
 * These blocks hold them all. */
static size_t doubtful_length(const char *text)
{
    bool doubtful = mb_starts_with(text, "\xc2\xa0") || mb_starts_with(text, "\xe2\x80") ||
                    mb_starts_with(text, "\xe2\x81");
    return doubtful ? mb_utf8_length(text, strnlen(text, 4)) : 0;
}

static char *put_code(char *out, char byte)
{
    return out + snprintf(out, sizeof "\\x00", "\\x%02x", (unsigned char)byte);
}

const char *mb_type_word(struct mb_arena *arena, const char *name)
{
    const char *rest = mb_box_word(arena, name);
    char *word = mb_alloc(arena, strlen(rest) + 1, sizeof "\\x00"), *out = word;
    while (*rest != '\0') {
        size_t doubtful = doubtful_length(rest);
        if (doubtful > 0) {
            while (doubtful-- > 0)
                out = put_code(out, *rest++);
        } else if (*rest == '\\') {
            /* At the end of a line, a blank is trimmed and a backslash continues it. */
            out = rest[2] == '\0' ? put_code(out, rest[1]) : mempcpy(out, rest, 2);
            rest += 2;
        } else {
            if (strchr("%(){}~=", *rest) != NULL)
                *out++ = '\\';
            *out++ = *rest++;
        }
    }
    return word;
}
