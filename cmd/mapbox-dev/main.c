/* mapbox-dev: `mapbox dev`; and `mapbox run` for a program whose box is a workspace. */
#include "bytecode/driver/driver.h"
#include "cli/run/command.h"
#include "cli/workspace/workspace.h"

#include <stdlib.h>

static const struct mb_run_syntax syntax = {
    "dev",
    "usage: mapbox dev [OPTION]... [--] [PROGRAM [ARG]...]\n\n"
    "Runs PROGRAM, or your shell, with this project and your toolchains, but none of your\n"
    "other files, no credentials and no network. See mapbox-dev(1).\n",
    .has_save = true};

static int check_options(const struct mb_run_options *options, struct mb_err *err)
{
    if (options->request.options.type != NULL || options->request.options.box != NULL) {
        (void)mb_fail(err, MB_NOWHERE, "the box of mapbox dev is always workspace(%%g)");
        return mb_hint(err, "--rule adds to it; for another box, use mapbox run");
    }
    if (options->save != NULL && options->shorthands.count == 0)
        return mb_fail(err, MB_NOWHERE, "--save needs an --ro, --rw, --hide, --net or --env");
    if (options->save != NULL && (options->world != NULL || options->simulate))
        return mb_fail(err, MB_NOWHERE, "--save changes a real file, so it cannot go with a world");
    return 0;
}

static int dev_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    /* Where there are no namespaces, only the user's own line turns debugging on. */
    static const char *const box[] = {"--type", "workspace(%g)", "--rule", "feature allow debug"};
    struct mb_run_options options;
    int result = mb_run_options_read(arena, &syntax, words, &options, err);
    if (result != 0)
        return result == MB_HELP_PRINTED ? 0 : result;
    MB_TRY(check_options(&options, err));
    if (options.save != NULL)
        mb_workspace_save_later(options.shorthands);

    mb_strings run = {0};
    for (size_t i = 0; i < MB_COUNT(box); i++)
        MB_PUSH(arena, &run, box[i]);
    for (; *words != NULL; words++)
        if (*words != options.save)
            MB_PUSH(arena, &run, *words);
    const char *shell = getenv("SHELL");
    if (options.request.argv[0] == NULL)
        MB_PUSH(arena, &run, shell != NULL && shell[0] != '\0' ? shell : "/bin/sh");
    MB_PUSH(arena, &run, NULL);
    return mb_run_main(arena, run.items, err);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct mb_subcommand commands[] = {{"dev", dev_main}, {"run", mb_run_main}, {0}};
    mb_run_use_driver(&mb_bytecode_driver);
    mb_run_use_workspaces(&mb_workspace_driver);
    return mb_helper_main(argv, commands);
}
