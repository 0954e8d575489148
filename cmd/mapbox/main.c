/* mapbox: runs a program, or hands the command to the program in libexec/mapbox that holds it. */
#include "base/text.h"
#include "cli/run/command.h"

#include <errno.h>

static const struct command {
    const char *name, *summary;
    mb_command_main *main; /* NULL if `program` holds it */
    const char *program;
    const char *needs; /* for a program that is optional, the packages that building it takes */
} commands[] = {
    {"run", "run a program in the box that its MAP-type calls for", mb_run_main},
    {"try", "show what an installer would do, and keep it or not", NULL, "mapbox-world"},
    {"dev", "build and test a project, with none of your other files", NULL, "mapbox-dev"},
    {"explain", "show what a run would allow, and which lines say so", NULL, "mapbox-inspect"},
    {"why", "say whether a run would allow one thing, and why", NULL, "mapbox-inspect"},
    {"learn", "run a program that you trust, and print a MAP-type for it", NULL, "mapbox-inspect"},
    {"lint", "check boxes, mapcaps and claims", NULL, "mapbox-inspect"},
    {"fetch", "download a program, with the MAP-type that it claims", NULL, "mapbox-fetch"},
    {"classes", "list the classes, and what each grants", NULL, "mapbox-inspect"},
    {"init", "write a commented ~/.mapcap", NULL, "mapbox-inspect"},
    {"doctor", "say what this kernel offers, and which engine that gives", NULL, "mapbox-inspect"},
    {"cgi", "answer a web server's request with a script in its box", NULL, "mapbox-bytecode"},
    {"world", "list, show, commit or discard what runs wrote in a world", NULL, "mapbox-world"},
    {"compare", "run a program against a recorded run", NULL, "mapbox-world"},
    {"check", "grade directories of someone's code against a series of checks", NULL,
     "mapbox-check", "libyaml-dev"},
    {"serve", "run and grade code for a browser, or over HTTP", NULL, "mapbox-serve",
     "libyaml-dev, libwslay-dev and nettle-dev"},
};

static void print_help(FILE *out)
{
    fputs("usage: mapbox COMMAND [ARG]...\n\nCommands:\n", out);
    for (size_t i = 0; i < MB_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nEach command has --help. For example: mapbox run gzip -k README\n", out);
}

static int start(struct mb_arena *arena, const struct command *command, const char *const *words,
                 struct mb_err *err)
{
    if (command->main != NULL)
        return command->main(arena, words, err);
    /* An optional program holds one command, and so is not told its name. */
    bool optional = command->needs != NULL;
    int result =
        mb_helper_exec(arena, command->program, optional ? NULL : command->name, words, err);
    if (result != -ENOENT || !optional)
        return result;
    (void)mb_fail(err, MB_NOWHERE, "this mapbox was built without the %s command", command->name);
    return mb_hint(err, "install %s, and build it again", command->needs);
}

static int dispatch(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    const char *name = words[0];
    if (name == NULL)
        return mb_fail(err, MB_NOWHERE, "no command; mapbox --help lists them");
    if (mb_asks_for_help(name) || mb_equal(name, "help")) {
        print_help(stdout);
        return 0;
    }
    if (mb_equal(name, "--version")) {
        puts("mapbox " MAPBOX_VERSION);
        return 0;
    }
    for (size_t i = 0; i < MB_COUNT(commands); i++)
        if (mb_equal(name, commands[i].name))
            return start(arena, &commands[i], words + 1, err);
    (void)mb_fail(err, MB_NOWHERE, "there is no command \"%s\"", name);
    if (name[0] != '-')
        (void)mb_hint(err, "to run a program of that name, type: mapbox run %s", name);
    return mb_hint(err, "mapbox --help lists the commands");
}

int main(int argc, char **argv)
{
    (void)argc;
    return mb_program_main(argv, dispatch);
}
