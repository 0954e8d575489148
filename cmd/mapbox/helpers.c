/* The commands that are programs of their own, outside the trusted core. */
#include "commands.h"

#include "base/fd.h"

static int become(struct mb_arena *arena, const char *command, const char *needs,
                  const char *const *words, struct mb_err *err)
{
    struct mb_dirs dirs;
    mb_strings argv = {0};
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    const char *path =
        mb_arena_format(arena, "%s/mapbox-%s", mb_helpers_directory(arena, &dirs), command);
    MB_PUSH(arena, &argv, path);
    do
        MB_PUSH(arena, &argv, *words);
    while (*words++ != NULL);
    execv(path, (char *const *)argv.items);
    if (errno != ENOENT)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot run %s", path);
    (void)mb_fail(err, MB_NOWHERE, "this mapbox was built without the %s command", command);
    return mb_hint(err, "install %s, and build it again", needs);
}

int check_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    return become(arena, "check", "libyaml-dev", words, err);
}

int serve_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    return become(arena, "serve", "libyaml-dev and libwebsockets-dev", words, err);
}
