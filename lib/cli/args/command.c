#include "cli/args/command.h"

#include "base/dirs.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/args/option.h"

#include <sys/prctl.h>

static const char *own_name = "mapbox";
static const struct mb_subcommand *own_commands;

int mb_program_main(char **argv, mb_command_main *command)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    mb_plug_standard_descriptors();
    if (argv[0] != NULL)
        own_name = *argv++;
    int status = command(&arena, (const char *const *)argv, &err);
    if (status >= 0 && fflush(stdout) != 0)
        status = mb_fail_errno(&err, MB_NOWHERE, errno, "cannot write to standard output");
    if (status >= 0)
        return status;
    mb_err_print(&err, stderr);
    return (int)err.status;
}

static int dispatch(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    /* execve(2) renamed the process, and `pkill -x mapbox` must still find it. */
    (void)prctl(PR_SET_NAME, mb_path_base(own_name), 0L, 0L, 0L);
    for (const struct mb_subcommand *row = own_commands; words[0] != NULL && row->name != NULL;
         row++)
        if (mb_equal(words[0], row->name))
            return row->main(arena, words + 1, err);
    (void)mb_fail(err, MB_NOWHERE, "this program is a part of mapbox, which starts it");
    return mb_hint(err, "mapbox --help lists the commands");
}

int mb_helper_main(char **argv, const struct mb_subcommand *commands)
{
    own_commands = commands;
    return mb_program_main(argv, dispatch);
}

int mb_helper_exec(struct mb_arena *arena, const char *program, const char *command,
                   const char *const *words, struct mb_err *err)
{
    struct mb_dirs dirs;
    mb_strings argv = {0};
    MB_TRY(mb_dirs_find_share(arena, &dirs, err));
    const char *path = mb_path_join(arena, mb_helpers_directory(arena, &dirs), program);
    MB_PUSH(arena, &argv, command != NULL ? own_name : path);
    if (command != NULL)
        MB_PUSH(arena, &argv, command);
    do
        MB_PUSH(arena, &argv, *words);
    while (*words++ != NULL);
    execv(path, (char *const *)argv.items);
    return mb_fail_errno(err, MB_NOWHERE, errno, "cannot run %s", path);
}

int mb_usage_print(const char *usage)
{
    fputs(usage, stdout);
    return 0;
}

int mb_usage_fail(struct mb_err *err, const char *usage, const char *what)
{
    (void)mb_fail(err, MB_NOWHERE, "%s", what);
    return mb_hint(err, "%.*s", (int)strcspn(usage, "\n"), usage);
}

int mb_usage_take_operands(struct mb_arena *arena, const char *usage, const char *const **words,
                           struct mb_err *err)
{
    struct mb_option_reader reader = {(const struct mb_option[]){{0}}, *words};
    int key = mb_option_next(&reader);
    if (key == MB_OPTION_HELP)
        return mb_usage_print(usage);
    if (key != MB_OPTION_END)
        return mb_usage_fail(err, usage,
                             mb_arena_format(arena, "there is no option %s", reader.word));
    *words = reader.words;
    return 1;
}

bool mb_asks_for_help(const char *word)
{
    return word != NULL && (mb_equal(word, "--help") || mb_equal(word, "-h"));
}
