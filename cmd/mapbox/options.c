/* The options that choose a program's box. They end at the first word that is not one. */
#include "commands.h"

#include "base/text.h"
#include "bytecode/driver/driver.h"

enum key {
    TYPE,
    BOX,
    PARAM,
    RULE,
    MAPCAP,
    ENGINE,
    AUDIT,
    LIMIT,
    REPORT,
    USER,
    WORLD,
    RECORD,
    SIMULATE
};

static const struct option {
    enum key key;
    char letter;
    const char *name, *value, *help;
} options[] = {
    {TYPE, 't', "type", "MAPTYPE", "the program's MAP-type, instead of its label"},
    {BOX, 'b', "box", "FILE", "use this box, with no .mapcap look-up"},
    {PARAM, 'p', "param", "VALUE", "fill the next of that box's params; repeatable"},
    {RULE, 'r', "rule", "LINE", "add one line to the box; repeatable"},
    {MAPCAP, 0, "mapcap", "FILE", "read this instead of ~/.mapcap (also $MAPBOX_MAPCAP)"},
    {ENGINE, 0, "engine", "auto|view|notify|trace", "how the box is enforced"},
    {AUDIT, 0, "audit", "[=FILE]", "report each denial: on stderr, or as JSON Lines in FILE"},
    {LIMIT, 0, "limit", "NAME=VALUE", "such as time=2s or memory=64M; repeatable"},
    {REPORT, 0, "report", "FILE", "write how it ended, and what it used, as JSON"},
    {USER, 0, "user", "NAME", "for root: run it as this user"},
    {WORLD, 0, "world", "NAME", "send its writes to this world, not to the real files"},
    {RECORD, 0, "record", "", "keep this run in the world, for mapbox compare"},
    {SIMULATE, 0, "simulate", "", "throw its writes away, and list them"},
};

static bool needs_value(const struct option *option)
{
    return option->key != AUDIT && option->value[0] != '\0';
}

static void print_help(const char *usage)
{
    printf("%s\nOptions:\n", usage);
    for (const struct option *option = options; option < options + MB_COUNT(options); option++) {
        int width = option->letter != 0 ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s%s%s", option->name, needs_value(option) ? " " : "", option->value);
        printf("%*s%s\n", width < 25 ? 27 - width : 2, "", option->help);
    }
    puts("\nSee mapbox(1), and mapbox-classes(7) for the MAP-types.");
}

/* Finds the option that a word starts with, and any value attached to it. */
static const struct option *find_option(const char *word, const char **attached)
{
    for (const struct option *option = options; option < options + MB_COUNT(options); option++) {
        size_t length = strlen(option->name);
        if (word[1] == option->letter) {
            *attached = word[2] != '\0' ? word + 2 : NULL;
            return option;
        }
        if (word[1] == '-' && strcspn(word + 2, "=") == length &&
            strncmp(word + 2, option->name, length) == 0) {
            *attached = word[2 + length] == '=' ? word + 3 + length : NULL;
            return option;
        }
    }
    return NULL;
}

bool precedes_its_value(const char *word)
{
    const char *attached;
    const struct option *option = find_option(word, &attached);
    return option != NULL && attached == NULL && needs_value(option);
}

static int set_once(const char **setting, const struct option *option, const char *value,
                    struct mb_err *err)
{
    if (*setting != NULL)
        return mb_fail(err, MB_NOWHERE, "--%s is given twice", option->name);
    if (value[0] == '\0')
        return mb_fail(err, MB_NOWHERE, "--%s needs a %s", option->name,
                       option->key == AUDIT ? "FILE after its =" : option->value);
    *setting = value;
    return 0;
}

static int apply(struct mb_arena *arena, const struct option *option, const char *value,
                 struct mb_request *request, struct mb_err *err)
{
    switch (option->key) {
    case TYPE:
        return set_once(&request->options.type, option, value, err);
    case BOX:
        return set_once(&request->options.box, option, value, err);
    case MAPCAP:
        return set_once(&request->mapcap, option, value, err);
    case PARAM:
        MB_PUSH(arena, &request->options.params, value);
        return 0;
    case RULE:
        MB_PUSH(arena, &request->options.rules, value);
        return 0;
    case LIMIT:
        MB_PUSH(arena, &request->options.limits, value);
        return 0;
    case REPORT:
        return set_once(&request->report_file, option, value, err);
    case USER:
        return set_once(&request->user, option, value, err);
    case WORLD:
        return set_once(&request->world, option, value, err);
    case RECORD:
    case SIMULATE:
        return mb_fail(err, MB_NOWHERE, "--%s takes no value", option->name);
    case AUDIT:
        request->audit = true;
        return set_once(&request->audit_file, option, value, err);
    case ENGINE:
        return mb_engine_parse("--engine", value, &request->engine, err);
    }
    return 0;
}

static void apply_alone(const struct option *option, struct mb_request *request)
{
    request->audit = request->audit || option->key == AUDIT;
    request->record = request->record || option->key == RECORD;
    request->simulate = request->simulate || option->key == SIMULATE;
}

static int check_world(const struct mb_request *request, struct mb_err *err)
{
    if (request->record && request->world == NULL)
        return mb_fail(err, MB_NOWHERE, "--record keeps a run in a --world, and there is none");
    if (request->world == NULL && !request->simulate)
        return 0;
    if (request->world != NULL && request->simulate)
        return mb_fail(err, MB_NOWHERE, "--simulate has a world of its own; give it or --world");
    if (request->engine >= MB_ENGINE_NOTIFY)
        return mb_fail(err, MB_NOWHERE, "a world needs namespaces, and --engine %s uses none", mb_engine_name(request->engine));
    if (request->user == NULL)
        return 0;
    (void)mb_fail(err, MB_NOWHERE,
                  "a world belongs to whoever runs mapbox, so --user cannot have one");
    return mb_hint(err, "start mapbox as that user, with runuser(1)");
}

int read_options(struct mb_arena *arena, const char *const *words, const char *usage,
                 struct mb_request *request, struct mb_err *err)
{
    while (*words != NULL && (*words)[0] == '-' && (*words)[1] != '\0') {
        const char *word = *words++, *value;
        if (mb_equal(word, "--"))
            break;
        if (mb_equal(word, "--help") || mb_equal(word, "-h")) {
            print_help(usage);
            return OPTIONS_HELPED;
        }
        const struct option *option = find_option(word, &value);
        if (option == NULL) {
            (void)mb_fail(err, MB_NOWHERE, "there is no option %s", word);
            return mb_hint(err, "--help lists the options; the program's own go after its name");
        }
        if (value == NULL && needs_value(option) && (value = *words++) == NULL)
            return mb_fail(err, MB_NOWHERE, "%s needs a %s", word, option->value);
        if (value == NULL)
            apply_alone(option, request);
        else
            MB_TRY(apply(arena, option, value, request, err));
    }
    if (request->options.type != NULL && request->options.box != NULL)
        return mb_fail(err, MB_NOWHERE, "--type and --box each choose the box; give only one");
    if (request->options.params.count > 0 && request->options.box == NULL)
        return mb_fail(err, MB_NOWHERE, "--param fills the params of a --box, and there is none");
    request->argv = words;
    request->metering = &mb_metering;
    return check_world(request, err);
}
