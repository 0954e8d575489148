#include "output/print.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static bool takes_colour(FILE *out)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return (refusal == NULL || refusal[0] == '\0') && terminal != NULL &&
           !mb_equal(terminal, "dumb") && isatty(fileno(out));
}

void mb_print(FILE *out, enum mb_tone tone, const char *format, ...)
{
    static const char *const codes[] = {[MB_STRONG] = "1",
                                        [MB_FAINT] = "2",
                                        [MB_GOOD] = "32",
                                        [MB_DOUBTFUL] = "33",
                                        [MB_BAD] = "31"};
    char *text;
    va_list list;
    va_start(list, format);
    int length = vasprintf(&text, format, list);
    va_end(list);
    if (length < 0)
        abort();

    bool ends_line = mb_ends_with(format, "\n"), coloured = tone != MB_PLAIN && takes_colour(out);
    if (coloured)
        fprintf(out, "\033[%sm", codes[tone]);
    mb_text_put_escaped(out, text, (size_t)length - ends_line);
    fputs(coloured ? "\033[0m" : "", out);
    fputs(ends_line ? "\n" : "", out);
    free(text);
}

const char *mb_loc_text(struct mb_arena *arena, const struct mb_loc *at)
{
    if (at->line == 0 || at->file[0] == '-')
        return at->file;
    return mb_arena_format(arena, "%s:%d", at->file, at->line);
}

const char *mb_line_text(struct mb_arena *arena, const struct mb_loc *at)
{
    char *line = mb_arena_copy(arena, at->text + strspn(at->text, " \t"));
    for (char *tab = strchr(line, '\t'); tab != NULL; tab = strchr(tab, '\t'))
        *tab = ' ';
    return line;
}

void mb_print_wrapped(FILE *out, int first, int rest, const char *text)
{
    for (int indent = first; *text != '\0'; indent = rest) {
        size_t length = strlen(text), room = (size_t)(MB_WIDTH - indent);
        const char *blank = length > room ? memrchr(text, ' ', room + 1) : NULL;
        length = blank != NULL ? (size_t)(blank - text) : length;
        mb_print(out, MB_PLAIN, "%*s%.*s\n", indent, "", (int)length, text);
        text += length + (blank != NULL);
    }
}
