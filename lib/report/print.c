#include "report/print.h"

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
    mb_put_escaped(out, text, (size_t)length - ends_line);
    fputs(coloured ? "\033[0m" : "", out);
    fputs(ends_line ? "\n" : "", out);
    free(text);
}

const char *mb_loc_text(struct mb_arena *arena, const struct mb_loc *at)
{
    if (at->line == 0 || at->file[0] == '-')
        return at->file;
    return mb_format(arena, "%s:%d", at->file, at->line);
}
