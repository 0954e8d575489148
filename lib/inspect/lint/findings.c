/* Findings, in the form that compilers use, so that an editor can jump to them. */
#include "inspect/lint/lint.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/item.h"
#include "output/print.h"

#include <stdarg.h>

const char *mb_lint_file_name(const struct mb_lint *lint, const char *path)
{
    if (path == NULL)
        return "mapbox";
    if (path[0] != '/' || mb_path_has_dot_dot(path))
        return path;
    const char *clean = mb_path_normalise(lint->arena, path);
    const char *rest = lint->cwd != NULL ? mb_path_beneath(clean, lint->cwd) : NULL;
    return rest != NULL && *rest != '\0' ? rest + strspn(rest, "/") : clean;
}

const char *mb_lint_place(const struct mb_lint *lint, struct mb_loc at)
{
    at.file = mb_lint_file_name(lint, at.file);
    return mb_loc_text(lint->arena, &at);
}

bool mb_lint_has_found(const struct mb_lint *lint, enum mb_fault fault, struct mb_loc at)
{
    MB_EACH(old, &lint->findings)
        if (old->fault == fault && old->at.line == at.line && old->at.column == at.column &&
            at.file != NULL && mb_equal(old->at.file, mb_lint_file_name(lint, at.file)))
            return true;
    return false;
}

/* False if it has been reported already. */
static bool report(struct mb_lint *lint, enum mb_fault fault, struct mb_loc at, const char *what)
{
    static const char *const tags[] = {[MB_FAULT_ERROR] = "",
                                       [MB_FAULT_UNCHECKED] = " [unchecked]",
                                       [MB_FAULT_DEAD] = " [never-applies]",
                                       [MB_FAULT_WIDE] = " [wide]"};
    if (mb_lint_has_found(lint, fault, at))
        return false;
    bool is_error = fault == MB_FAULT_ERROR;
    *(is_error ? &lint->errors : &lint->warnings) += 1;
    if (lint->findings.count == MB_FINDINGS_MAX) {
        lint->unshown++;
        return false;
    }
    at.file = mb_lint_file_name(lint, at.file);
    MB_PUSH(lint->arena, &lint->findings, (struct mb_finding){fault, at});

    if (at.line > 0)
        mb_print(lint->out, MB_STRONG, "%s:%d:%d: ", at.file, at.line, at.column ? at.column : 1);
    else
        mb_print(lint->out, MB_STRONG, "%s: ", at.file);
    mb_print(lint->out, is_error ? MB_BAD : MB_DOUBTFUL, is_error ? "error: " : "warning: ");
    mb_print(lint->out, MB_PLAIN, "%s%s\n", what, tags[fault]);
    if (at.text != NULL)
        mb_print(lint->out, MB_FAINT, "    %.200s\n", mb_line_text(lint->arena, &at));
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
