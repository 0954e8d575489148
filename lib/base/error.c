#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* How much of a long line is shown on each side of the caret. */
enum { CONTEXT_BYTES = 80 };

MB_PRINTF(2, 0)
static void format_message(char out[MB_MESSAGE_MAX], const char *format, va_list list)
{
    if (vsnprintf(out, MB_MESSAGE_MAX, format, list) >= MB_MESSAGE_MAX)
        memcpy(out + MB_MESSAGE_MAX - sizeof "...", "...", sizeof "...");
}

static int finish(struct mb_err *err, struct mb_loc at, enum mb_status status, int cause)
{
    err->at = at;
    err->status = status;
    err->cause = cause;
    err->hint_count = 0;
    return -cause;
}

int mb_fail(struct mb_err *err, struct mb_loc at, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    format_message(err->what, format, list);
    va_end(list);
    return finish(err, at, MB_EXIT_ERROR, EINVAL);
}

int mb_fail_errno(struct mb_err *err, struct mb_loc at, int cause, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    format_message(err->what, format, list);
    va_end(list);

    if (cause <= 0)
        cause = EIO;
    const char *reason = strerror(cause);
    size_t room = MB_MESSAGE_MAX - strlen(reason) - sizeof ": ";
    size_t used = strnlen(err->what, room);
    snprintf(err->what + used, MB_MESSAGE_MAX - used, ": %s", reason);
    return finish(err, at, MB_EXIT_ERROR, cause);
}

int mb_refuse(struct mb_err *err, struct mb_loc at, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    format_message(err->what, format, list);
    va_end(list);
    return finish(err, at, MB_EXIT_REFUSED, EPERM);
}

int mb_hint(struct mb_err *err, const char *format, ...)
{
    if (err->hint_count < MB_HINTS_MAX) {
        va_list list;
        va_start(list, format);
        format_message(err->hints[err->hint_count++], format, list);
        va_end(list);
    }
    return -err->cause;
}

/* Tabs become single spaces, so that the caret's place does not depend on the terminal. */
static size_t print_excerpt(FILE *out, const char *text, size_t length)
{
    size_t width = 0;
    const char *tab;
    while ((tab = memchr(text, '\t', length)) != NULL) {
        width += mb_text_put_escaped(out, text, (size_t)(tab - text)) + 1;
        fputc(' ', out);
        length -= (size_t)(tab + 1 - text);
        text = tab + 1;
    }
    return width + mb_text_put_escaped(out, text, length);
}

static void print_line_and_caret(struct mb_loc at, FILE *out)
{
    size_t length = strlen(at.text);
    size_t caret = at.column > 0 ? (size_t)at.column - 1 : 0;
    if (caret > length)
        caret = length;
    size_t start = caret > CONTEXT_BYTES ? caret - CONTEXT_BYTES : 0;
    size_t end = length - caret > CONTEXT_BYTES ? caret + CONTEXT_BYTES : length;

    fputs(start > 0 ? " ..." : "    ", out);
    size_t indent = print_excerpt(out, at.text + start, caret - start);
    print_excerpt(out, at.text + caret, end - caret);
    fputs(end < length ? "...\n" : "\n", out);
    if (at.column > 0)
        fprintf(out, "    %*s^\n", (int)indent, "");
}

static void print_error(const struct mb_err *err, FILE *out)
{
    fputs("mapbox: ", out);
    if (err->at.file != NULL) {
        mb_text_put_escaped(out, err->at.file, strlen(err->at.file));
        if (err->at.line > 0)
            fprintf(out, ":%d", err->at.line);
        if (err->at.line > 0 && err->at.column > 0)
            fprintf(out, ":%d", err->at.column);
        fputs(": ", out);
    }
    mb_text_put_escaped(out, err->what, strlen(err->what));
    fputc('\n', out);
    if (err->at.text != NULL)
        print_line_and_caret(err->at, out);
    for (int i = 0; i < err->hint_count; i++) {
        fputs("  ", out);
        mb_text_put_escaped(out, err->hints[i], strlen(err->hints[i]));
        fputc('\n', out);
    }
}

/* One write, as a web server makes a log entry of each. Without memory it goes out in pieces. */
void mb_err_print(const struct mb_err *err, FILE *out)
{
    char *text = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&text, &length);
    bool whole = buffer != NULL;
    if (whole) {
        print_error(err, buffer);
        whole = !ferror(buffer);
        whole = fclose(buffer) == 0 && whole && text != NULL;
    }
    if (whole)
        fputs(text, out);
    else
        print_error(err, out);
    free(text);
    fflush(out);
}

void mb_say(FILE *out, const char *format, ...)
{
    char message[4 * MB_MESSAGE_MAX];
    va_list list;
    va_start(list, format);
    vsnprintf(message, sizeof message, format, list);
    va_end(list);
    /* One write, so that the program's own output cannot land inside the line. */
    char line[4 * sizeof message + sizeof "mapbox: \n"];
    FILE *buffer = fmemopen(line, sizeof line, "w"), *first = buffer != NULL ? buffer : out;
    fputs("mapbox: ", first);
    mb_text_put_escaped(first, message, strlen(message));
    fputc('\n', first);
    if (buffer != NULL && fclose(buffer) == 0)
        fputs(line, out);
    fflush(out);
}
