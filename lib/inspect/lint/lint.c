/* Telling a box from a mapcap or a usage file. */
#include "inspect/lint/lint.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"

/* Only `include` is a line of both languages. */
static bool reads_as_mapcap(struct mb_lint *lint, struct mb_text text)
{
    struct mb_err ignored;
    mb_mapcap_lines lines = {0};
    (void)mb_mapcap_parse(lint->arena, text, lint->dirs->home, &lines, &ignored);
    MB_EACH(line, &lines)
        if (line->kind == MB_MAPCAP_ENTRY ? strchr(line->at.text, '(') != NULL
                                          : line->kind != MB_MAPCAP_INCLUDE)
            return true;
    return false;
}

void mb_lint_file(struct mb_lint *lint, const char *path)
{
    struct mb_err err;
    struct mb_file *file;
    int result = mb_config_read_file(lint->config, path, MB_MAY_BE_DIRECTORY | MB_MAY_BE_STREAM,
                                     MB_NOWHERE, &file, &err);
    if (!mb_lint_passes(lint, result, &err))
        return;
    if (file->error == 0 && mb_ends_with(path, ".usage"))
        mb_lint_usage(lint, path, MB_NOWHERE);
    else if (file->error != 0 || mb_ends_with(path, "mapcap") ||
             (!mb_ends_with(path, ".box") && reads_as_mapcap(lint, file->text)))
        mb_lint_mapcap(lint, path);
    else
        (void)mb_lint_box(lint, path, MB_NOWHERE);
}
