/* A run reads only its own program's blocks of a usage file, and compiles few expressions. */
#include "inspect/lint/lint.h"

#include "core/config/lookup/config.h"
#include "core/config/parse/usage.h"

static void check_regex(struct mb_lint *lint, const struct mb_roles *roles)
{
    struct mb_err err;
    if (roles->names.text != NULL)
        (void)mb_lint_passes(lint, mb_regex_matches(roles->names, NULL, &err), &err);
}

void mb_lint_usage(struct mb_lint *lint, const char *path, struct mb_loc at)
{
    struct mb_err err;
    struct mb_file *file;
    struct mb_usage usage;
    if (!mb_lint_passes(lint,
                        mb_config_read_file(lint->config, path, MB_MAY_BE_STREAM, at, &file, &err),
                        &err) ||
        !mb_lint_passes(lint, mb_usage_read(lint->arena, file->text, NULL, &usage, &err), &err))
        return;
    MB_EACH(option, &usage.options)
        if (option == usage.options.items || option[-1].values != option->values)
            check_regex(lint, option->values);
    MB_EACH(conditional, &usage.conditionals)
        check_regex(lint, conditional->operands);
}
