/* What the commands share in telling how they are used. */
#include "commands.h"

#include "base/text.h"

bool asks_for_help(const char *word)
{
    return word != NULL && (mb_equal(word, "--help") || mb_equal(word, "-h"));
}

int print_usage(const char *usage)
{
    fputs(usage, stdout);
    return 0;
}

int fail_usage(struct mb_err *err, const char *usage, const char *what)
{
    (void)mb_fail(err, MB_NOWHERE, "%s", what);
    return mb_hint(err, "%.*s", (int)strcspn(usage, "\n"), usage);
}
