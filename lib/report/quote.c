#include "report/quote.h"

#include "base/text.h"

#include <stdlib.h>

/* `text` with a backslash before each byte that is in `special`, and \xNN for what cannot be shown.
 */
static char *escape(struct mb_arena *arena, const char *text, const char *special)
{
    char *written = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&written, &size);
    if (out == NULL)
        abort();
    for (size_t left = strlen(text), step; left > 0; text += step, left -= step) {
        step = mb_utf8_length(text, left);
        step += step == 0;
        if (strchr(special, *text) != NULL)
            fputc('\\', out);
        if (*text == '\n' || *text == '\t')
            fprintf(out, "\\x%02x", *text);
        else
            mb_put_escaped(out, text, step);
    }
    if (fclose(out) != 0)
        abort();
    char *kept = mb_copy(arena, written);
    free(written);
    return kept;
}

const char *mb_shell_word(struct mb_arena *arena, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789%+,-./:=@_";
    if (text[0] != '\0' && text[0] != '=' && text[strspn(text, plain)] == '\0')
        return text;
    if (!mb_equal(escape(arena, text, ""), text))
        return mb_format(arena, "$'%s'", escape(arena, text, "\\'"));
    char *word = mb_alloc(arena, strlen(text) + 1, strlen("'\\''")), *out = word;
    *out++ = '\'';
    for (; *text != '\0'; text++)
        out = *text == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, text, 1);
    *out = '\'';
    return word;
}

const char *mb_box_word(struct mb_arena *arena, const char *text)
{
    return escape(arena, text, " \"#$'*,?[\\");
}
