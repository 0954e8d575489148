/* mapbox: picks the command, and prints its error. */
#include "commands.h"

#include "base/fd.h"
#include "base/text.h"

static const struct command {
    const char *name, *summary;
    command_main *main;
} commands[] = {
    {"run", "run a program in the box that its MAP-type calls for", run_main},
    {"explain", "show what a run would allow, and which lines say so", explain_main},
    {"why", "say whether a run would allow one thing, and why", why_main},
    {"learn", "run a program that you trust, and print a MAP-type for it", learn_main},
    {"lint", "check boxes and mapcaps", lint_main},
    {"classes", "list the classes, and what each grants", classes_main},
    {"init", "write a commented ~/.mapcap", init_main},
    {"doctor", "say what this kernel offers, and which engine that gives", doctor_main},
    {"cgi", "answer a web server's request with a script in its box", cgi_main},
    {"world", "list, show, commit or discard what runs wrote in a world", world_main},
    {"compare", "run a program against a recorded run", compare_main},
    {"check", "grade directories of someone's code against a series of checks", check_main},
    {"serve", "run and grade code for a browser, or over HTTP", serve_main},
};

static void print_help(FILE *out)
{
    fputs("usage: mapbox COMMAND [ARG]...\n\nCommands:\n", out);
    for (size_t i = 0; i < MB_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nEach command has --help. For example: mapbox run gzip -k README\n", out);
}

static int dispatch(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    const char *name = words[0];
    if (mb_equal(name, "--help") || mb_equal(name, "-h") || mb_equal(name, "help")) {
        print_help(stdout);
        return 0;
    }
    if (mb_equal(name, "--version")) {
        puts("mapbox " MAPBOX_VERSION);
        return 0;
    }
    for (size_t i = 0; i < MB_COUNT(commands); i++)
        if (mb_equal(name, commands[i].name))
            return commands[i].main(arena, words + 1, err);
    (void)mb_fail(err, MB_NOWHERE, "there is no command \"%s\"", name);
    if (name[0] != '-')
        (void)mb_hint(err, "to run a program of that name, type: mapbox run %s", name);
    return mb_hint(err, "mapbox --help lists the commands");
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    mb_plug_standard_descriptors();
    int status = argc < 2 ? mb_fail(&err, MB_NOWHERE, "no command; mapbox --help lists them")
                          : dispatch(&arena, (const char *const *)argv + 1, &err);
    if (status >= 0 && fflush(stdout) != 0)
        status = mb_fail_errno(&err, MB_NOWHERE, errno, "cannot write to standard output");
    if (status >= 0)
        return status;
    mb_err_print(&err, stderr);
    return (int)err.status;
}
