/* mapbox lint */
#include "commands.h"

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/args/command.h"
#include "inspect/explain/claim.h"
#include "inspect/lint/lint.h"

#include <unistd.h>

static const char usage[] =
    "usage: mapbox lint [--] FILE...\n\n"
    "Checks boxes and mapcaps for errors (status 125), and for rules that can never\n"
    "apply and dangerously wide grants (status 1). For a .maptype file, a README or a\n"
    "program, says what its claim would be granted. See mapbox-lint(1).\n";

int lint_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    int proceed = mb_usage_take_operands(arena, usage, &words, err);
    if (proceed <= 0)
        return proceed;
    if (words[0] == NULL)
        return mb_usage_fail(err, usage, "no file to check");

    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    char here[PATH_MAX];
    const char *cwd = getcwd(here, sizeof here);
    struct mb_lint lint = {arena, &dirs, mb_config_new(arena, &dirs), stdout, cwd};
    for (; *words != NULL; words++) {
        if ((*words)[0] != '/' && cwd == NULL)
            return mb_fail(err, MB_NOWHERE, "cannot find %s: the current directory was deleted",
                           *words);
        const char *path = mb_path_join(arena, cwd, *words);
        if (!mb_may_hold_claim(path)) {
            mb_lint_file(&lint, path);
            continue;
        }
        int result = mb_claims_explain(arena, &dirs, path, stdout, err);
        if (mb_lint_passes(&lint, result, err))
            lint.warnings += (size_t)result;
    }
    if (lint.unshown > 0)
        printf("%zu more findings are not shown\n", lint.unshown);
    return lint.errors > 0 ? MB_EXIT_ERROR : lint.warnings > 0;
}
