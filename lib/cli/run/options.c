#include "cli/run/options.h"

#include "base/text.h"
#include "cli/args/command.h"
#include "cli/args/option.h"

#include <unistd.h>

const struct mb_run_syntax mb_run_syntax = {
    "run",
    "usage: mapbox run [OPTION]... [--] PROGRAM [ARG]...\n\n"
    "Runs PROGRAM with the rights that its MAP-type calls for, and no others.\n",
    "no program to run"};

static const struct mb_option table[] = {
    {MB_OPT_TYPE, 't', "type", "MAPTYPE", "the program's MAP-type, instead of its label"},
    {MB_OPT_BOX, 'b', "box", "FILE", "use this box, with no .mapcap look-up"},
    {MB_OPT_PARAM, 'p', "param", "VALUE", "fill the next of that box's params; repeatable"},
    {MB_OPT_RULE, 'r', "rule", "LINE", "add one line to the box; repeatable"},
    {MB_OPT_SHORTHAND, 0, "ro", "PATH", "let it read this; repeatable, like the next four"},
    {MB_OPT_SHORTHAND, 0, "rw", "PATH", "let it read and write this"},
    {MB_OPT_SHORTHAND, 0, "hide", "PATTERN", "hide these files; a bare name, at any depth"},
    {MB_OPT_SHORTHAND, 0, "net", "HOST[:PORTS]", "let it connect there; by default to 80 and 443"},
    {MB_OPT_SHORTHAND, 0, "env", "NAME[=VALUE]", "pass or set a variable; NAME may have wildcards"},
    {MB_OPT_SAVE, 0, "save", NULL, "remember those five for this project"},
    {MB_OPT_MAPCAP, 0, "mapcap", "FILE", "read this instead of ~/.mapcap (also $MAPBOX_MAPCAP)"},
    {MB_OPT_ENGINE, 0, "engine", "auto|view|notify|trace", "how the box is enforced"},
    {MB_OPT_WASM, 0, "wasm", "direct|rust", "the compiler for a WebAssembly module"},
    {MB_OPT_EXACT, 0, "exact", NULL, "ignore the box's line: tolerate metadata"},
    {MB_OPT_AUDIT, 0, "audit", "[=FILE]",
     "report each denial: on stderr, or as JSON Lines in FILE"},
    {MB_OPT_LIMIT, 0, "limit", "NAME=VALUE", "such as time=2s or memory=64M; repeatable"},
    {MB_OPT_REPORT, 0, "report", "FILE", "write how it ended, and what it used, as JSON"},
    {MB_OPT_USER, 0, "user", "NAME", "for root: run it as this user"},
    {MB_OPT_WORLD, 0, "world", "NAME", "send its writes to this world, not to the real files"},
    {MB_OPT_RECORD, 0, "record", NULL, "keep this run in the world, for mapbox compare"},
    {MB_OPT_SIMULATE, 0, "simulate", NULL, "throw its writes away, and list them"},
    {MB_OPT_JSON, 0, "json"}, /* the usage of a command that has it describes it */
    {0},
};

void mb_run_options_print_help(const struct mb_run_syntax *syntax)
{
    printf("%s\nOptions:\n", syntax->usage);
    for (const struct mb_option *option = table; option->key != 0; option++)
        if (option->help != NULL && (option->key != MB_OPT_SAVE || syntax->has_save) &&
            !(syntax->ignored & (unsigned)option->key))
            mb_option_print(option);
    puts("\nSee mapbox(1), and mapbox-classes(7) for the MAP-types.");
}

static int set_once(const char **setting, const struct mb_option_reader *reader, struct mb_err *err)
{
    const struct mb_option *option = reader->option;
    if (*setting != NULL)
        return mb_fail(err, MB_NOWHERE, "--%s is given twice", option->name);
    if (reader->value[0] == '\0')
        return mb_fail(err, MB_NOWHERE, "--%s needs a %s", option->name,
                       option->key == MB_OPT_AUDIT ? "FILE after its =" : option->value);
    *setting = reader->value;
    return 0;
}

static int apply(struct mb_arena *arena, const struct mb_option_reader *reader,
                 struct mb_run_options *options, struct mb_err *err)
{
    struct mb_request *request = &options->request;
    switch (reader->option->key) {
    case MB_OPT_TYPE:
        return set_once(&request->options.type, reader, err);
    case MB_OPT_BOX:
        return set_once(&request->options.box, reader, err);
    case MB_OPT_MAPCAP:
        return set_once(&request->mapcap, reader, err);
    case MB_OPT_PARAM:
        MB_PUSH(arena, &request->options.params, reader->value);
        return 0;
    case MB_OPT_RULE:
        MB_PUSH(arena, &request->options.rules, reader->value);
        return 0;
    case MB_OPT_SHORTHAND: {
        struct mb_shorthand shorthand = {reader->option->name, reader->value};
        MB_PUSH(arena, &options->shorthands, shorthand);
        return mb_shorthand_apply(arena, shorthand, &request->options, err);
    }
    case MB_OPT_SAVE:
        if (options->save != NULL)
            return mb_fail(err, MB_NOWHERE, "--save is given twice");
        options->save = reader->word;
        return 0;
    case MB_OPT_LIMIT:
        MB_PUSH(arena, &request->options.limits, reader->value);
        return 0;
    case MB_OPT_REPORT:
        return set_once(&options->report_file, reader, err);
    case MB_OPT_USER:
        return set_once(&request->user, reader, err);
    case MB_OPT_WORLD:
        return set_once(&options->world, reader, err);
    case MB_OPT_AUDIT:
        return reader->value != NULL ? set_once(&options->audit_file, reader, err) : 0;
    case MB_OPT_ENGINE:
        return mb_engine_parse("--engine", reader->value, &request->engine, err);
    case MB_OPT_WASM:
        return mb_wasm_compiler_parse("--wasm", reader->value, &request->wasm, err);
    default:
        return 0;
    }
}

static int refuse_option(const struct mb_option_reader *reader, int fault, struct mb_err *err)
{
    if (fault == MB_OPTION_MISSING_VALUE)
        return mb_fail(err, MB_NOWHERE, "%s needs a %s", reader->word, reader->option->value);
    if (fault == MB_OPTION_UNWANTED_VALUE && reader->option->key != MB_OPT_JSON)
        return mb_fail(err, MB_NOWHERE, "--%s takes no value", reader->option->name);
    (void)mb_fail(err, MB_NOWHERE, "there is no option %s", reader->word);
    return mb_hint(err, "--help lists the options; the program's own go after its name");
}

static int check_world(const struct mb_run_options *options, struct mb_err *err)
{
    enum mb_engine engine = options->request.engine;
    if (options->record && options->world == NULL)
        return mb_fail(err, MB_NOWHERE, "--record keeps a run in a --world, and there is none");
    if (options->world == NULL && !options->simulate)
        return 0;
    if (options->world != NULL && options->simulate)
        return mb_fail(err, MB_NOWHERE, "--simulate has a world of its own; give it or --world");
    if (engine == MB_ENGINE_NOTIFY || engine == MB_ENGINE_TRACE)
        return mb_fail(err, MB_NOWHERE, "a world needs namespaces, and --engine %s uses none",
                       mb_engine_name(engine));
    if (options->request.user == NULL)
        return 0;
    (void)mb_fail(err, MB_NOWHERE,
                  "a world belongs to whoever runs mapbox, so --user cannot have one");
    return mb_hint(err, "start mapbox as that user, with runuser(1)");
}

static int check_together(const struct mb_run_syntax *syntax, const struct mb_run_options *options,
                          struct mb_err *err)
{
    const struct mb_cli_options *box = &options->request.options;
    if (box->type != NULL && box->box != NULL)
        return mb_fail(err, MB_NOWHERE, "--type and --box each choose the box; give only one");
    if (box->params.count > 0 && box->box == NULL)
        return mb_fail(err, MB_NOWHERE, "--param fills the params of a --box, and there is none");
    MB_TRY(check_world(options, err));
    if (options->request.argv[0] == NULL && syntax->missing != NULL)
        return mb_usage_fail(err, syntax->usage, syntax->missing);
    return 0;
}

/* dash, which is often sh, ends with status 2 if it cannot give the terminal back. Other shells
 * ignore that failure. */
static bool is_interactive_dash(const char *const *argv)
{
    if (argv[0] == NULL)
        return false;
    for (const char *const *word = argv + 1; *word != NULL; word++)
        if (!mb_equal(*word, "-i") && !mb_equal(*word, "-l"))
            return false;
    const char *name = mb_path_base(argv[0]);
    return (mb_equal(name, "sh") || mb_equal(name, "dash")) && isatty(STDERR_FILENO) &&
           tcgetpgrp(STDIN_FILENO) == getpgrp();
}

int mb_run_options_read(struct mb_arena *arena, const struct mb_run_syntax *syntax,
                        const char *const *words, struct mb_run_options *options,
                        struct mb_err *err)
{
    struct mb_option_reader reader = {table, words};
    unsigned given = 0;
    *options = (struct mb_run_options){0};
    for (int key; (key = mb_option_next(&reader)) != MB_OPTION_END; given |= (unsigned)key) {
        if (key == MB_OPTION_HELP) {
            mb_run_options_print_help(syntax);
            return MB_HELP_PRINTED;
        }
        if (key < 0 || (key == MB_OPT_JSON && !syntax->has_json) ||
            (key == MB_OPT_SAVE && !syntax->has_save))
            return refuse_option(&reader, key, err);
        MB_TRY(apply(arena, &reader, options, err));
    }
    options->request.argv = reader.words;
    options->request.takes_terminal = is_interactive_dash(reader.words);
    options->request.options.exact = given & MB_OPT_EXACT;
    options->audit = given & MB_OPT_AUDIT;
    options->record = given & MB_OPT_RECORD;
    options->simulate = given & MB_OPT_SIMULATE;
    options->json = given & MB_OPT_JSON;
    MB_TRY(check_together(syntax, options, err));
    for (const struct mb_option *option = table; option->key != 0; option++)
        if (given & syntax->ignored & (unsigned)option->key)
            mb_say(stderr, "warning: %s ignores --%s", syntax->name, option->name);
    return 0;
}
