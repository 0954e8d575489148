/* Findings, in the form that compilers use, so that an editor can jump to them. */
#include "lint/lint.h"

#include "base/text.h"
#include "report/print.h"

#include <stdarg.h>

bool mb_lint_has_found(const struct mb_lint *lint, enum mb_fault fault, struct mb_loc at)
{
    MB_EACH(old, &lint->findings)
        if (old->fault == fault && old->at.line == at.line && old->at.column == at.column &&
            at.file != NULL && old->at.file != NULL && mb_equal(old->at.file, at.file))
            return true;
    return false;
}

/* False if it has been reported already. */
static bool report(struct mb_lint *lint, enum mb_fault fault, struct mb_loc at, const char *what)
{
    static const char *const tags[] = {
        [MB_FAULT_ERROR] = "", [MB_FAULT_DEAD] = " [never-applies]", [MB_FAULT_WIDE] = " [wide]"};
    if (mb_lint_has_found(lint, fault, at))
        return false;
    MB_PUSH(lint->arena, &lint->findings, (struct mb_finding){fault, at});
    bool is_error = fault == MB_FAULT_ERROR;
    *(is_error ? &lint->errors : &lint->warnings) += 1;

    if (at.line > 0)
        mb_print(lint->out, MB_STRONG, "%s:%d:%d: ", at.file, at.line, at.column ? at.column : 1);
    else
        mb_print(lint->out, MB_STRONG, "%s: ", at.file != NULL ? at.file : "mapbox");
    mb_print(lint->out, is_error ? MB_BAD : MB_DOUBTFUL, is_error ? "error: " : "warning: ");
    mb_print(lint->out, MB_PLAIN, "%s%s\n", what, tags[fault]);
    if (at.text != NULL)
        mb_print(lint->out, MB_FAINT, "    %.200s\n", mb_skip_blanks(at.text));
    return true;
}

bool mb_lint_passes(struct mb_lint *lint, int result, const struct mb_err *err)
{
    if (result < 0 && report(lint, MB_FAULT_ERROR, err->at, err->what))
        for (int i = 0; i < err->hint_count; i++)
            mb_print(lint->out, MB_PLAIN, "  %s\n", err->hints[i]);
    return result >= 0;
}

void mb_lint_warn(struct mb_lint *lint, enum mb_fault fault, struct mb_loc at, const char *format,
                  ...)
{
    char what[MB_MESSAGE_MAX];
    va_list list;
    va_start(list, format);
    vsnprintf(what, sizeof what, format, list);
    va_end(list);
    (void)report(lint, fault, at, what);
}
