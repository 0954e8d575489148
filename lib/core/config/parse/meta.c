#include "core/config/parse/meta.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "core/config/parse/options.h"

#include <stdio.h>
#include <stdlib.h>

struct picker {
    struct mb_arena *arena;
    const struct mb_facts *facts;
    const struct mb_value *value;
    mb_meanings *meanings;
};

static bool is_directory(const struct picker *x, const char *name)
{
    enum mb_presence presence = x->facts->look(x->facts, name);
    return presence == MB_IS_DIRECTORY || presence == MB_IS_DIRECTORY_LINK;
}

static void add(const struct picker *x, const char *text, size_t typed, enum mb_origin origin)
{
    if (text != NULL)
        MB_PUSH(x->arena, x->meanings, (struct mb_meaning){text, typed, origin});
}

static void add_whole(const struct picker *x, const char *text, enum mb_origin origin)
{
    if (text != NULL)
        add(x, text, strlen(text), origin);
}

/* The last component of `path`; NULL if there is none, or it is "." or "..". */
static const char *base_name(struct mb_arena *arena, const char *path)
{
    struct mb_part part, last = {"", 0};
    while (mb_path_next(&path, &part))
        last = part;
    return mb_is_dots(last.name, last.length) ? NULL
                                              : mb_arena_copy_bytes(arena, last.name, last.length);
}

enum {
    READ = 1 << MB_ROLE_READ,
    WRITE = 1 << MB_ROLE_WRITE,
    OPERANDS_ONLY = 1 << 16,
};

/* The words that the program's usage gives one of the roles in the mask `roles`. */
static mb_strings declared(const struct picker *x, unsigned roles)
{
    mb_strings found = {0};
    MB_EACH(word, &x->facts->parsed->words)
        if (roles & 1U << word->role && !(roles & OPERANDS_ONLY && word->option != NULL))
            MB_PUSH(x->arena, &found, word->text);
    return found;
}

/* With no usage, every argument that is not an option may be a file's name. */
static mb_strings guessed(const struct picker *x, bool with_option_values)
{
    mb_strings found = {0};
    bool options = true;
    for (const char *const *argument = x->facts->argv + 1; *argument != NULL; argument++) {
        const char *equals = strchr(*argument, '=');
        if (!options || **argument != '-')
            MB_PUSH(x->arena, &found, *argument);
        else if (mb_equal(*argument, "--"))
            options = false;
        else if (with_option_values && mb_starts_with(*argument, "--") && equals != NULL)
            MB_PUSH(x->arena, &found, equals + 1);
    }
    return found;
}

/* The files that the program reads or writes. */
static mb_strings operands(const struct picker *x, bool with_option_values)
{
    if (x->facts->parsed == NULL)
        return guessed(x, with_option_values);
    return declared(x, READ | WRITE | (with_option_values ? 0 : OPERANDS_ONLY));
}

static mb_strings option_values(const struct picker *x, const char *spelling)
{
    if (x->facts->parsed == NULL)
        return mb_option_values(x->arena, spelling, x->facts->argv);
    return mb_command_line_values(x->arena, x->facts->parsed, spelling);
}

static void add_each(const struct picker *x, mb_strings names)
{
    MB_EACH(name, &names)
        add_whole(x, *name, MB_ARGUMENT);
}

static const char *working_directory(const struct mb_facts *facts)
{
    return facts->parsed != NULL && facts->parsed->directory != NULL ? facts->parsed->directory
                                                                     : facts->cwd;
}

static size_t argument_count(const struct picker *x)
{
    size_t count = 0;
    while (x->facts->argv[count + 1] != NULL)
        count++;
    return count;
}

static void add_arguments(const struct picker *x)
{
    mb_strings chosen = {0};
    size_t index = (size_t)x->value->index;
    if (index == 0)
        chosen = operands(x, x->facts->parsed == NULL || x->value->meta != MB_META_BASE_NAMES);
    else if (index <= argument_count(x))
        MB_PUSH(x->arena, &chosen, x->facts->argv[index]);
    MB_EACH(argument, &chosen) {
        if (x->value->meta == MB_META_BASE_NAMES)
            add(x, base_name(x->arena, *argument), 0, MB_ARGUMENT);
        else
            add_whole(x, *argument, MB_ARGUMENT);
    }
}

static void add_option_values(const struct picker *x, const char *spelling)
{
    mb_strings values = option_values(x, spelling);
    MB_EACH(value, &values)
        if (x->facts->parsed != NULL || !mb_equal(*value, "-"))
            add_whole(x, *value, MB_ARGUMENT);
}

static void add_default_directory(const struct picker *x)
{
    mb_strings names = operands(x, true);
    MB_EACH(name, &names)
        if (x->facts->look(x->facts, *name) != MB_ABSENT)
            return;
    add_whole(x, x->facts->cwd, MB_PLACE);
}

static void add_first(const struct picker *x)
{
    mb_strings names = mb_options_operands(x->arena, x->facts->argv);
    if (names.count > 0 && !mb_equal(names.items[0], "-"))
        add_whole(x, names.items[0], MB_ARGUMENT);
}

/* The OUTPUT of `program [OPTION [VALUE]]... INPUT... [OUTPUT]`, where "-" may stand for either. */
static void add_end(const struct picker *x)
{
    mb_strings names = mb_options_operands(x->arena, x->facts->argv);
    if (names.count == 0)
        return;
    const char *last = names.items[--names.count];
    bool has_input = false;
    MB_EACH(name, &names)
        has_input =
            has_input || mb_equal(*name, "-") || x->facts->look(x->facts, *name) != MB_ABSENT;
    if (has_input && !mb_equal(last, "-"))
        add_whole(x, last, MB_ARGUMENT);
}

/* A pattern or a delimiter such as "." or "/" would otherwise grant a whole tree. */
static void add_not_directories(const struct picker *x)
{
    mb_strings names = operands(x, true);
    MB_EACH(name, &names)
        if (!is_directory(x, *name))
            add_whole(x, *name, MB_ARGUMENT);
}

/* `name` as far as its first component that does not exist; NULL if all do. */
static const char *first_missing(const struct picker *x, const char *name)
{
    char start[PATH_MAX];
    struct mb_part part;
    for (const char *rest = strlen(name) < PATH_MAX ? name : ""; mb_path_next(&rest, &part);) {
        snprintf(start, sizeof start, "%.*s", (int)(part.name + part.length - name), name);
        if (x->facts->look(x->facts, start) == MB_ABSENT)
            return mb_arena_copy(x->arena, start);
    }
    return NULL;
}

/* The first directory that `mkdir -p` would make on the way to each argument. */
static void add_missing(const struct picker *x, mb_strings names)
{
    MB_EACH(name, &names)
        add_whole(x, first_missing(x, *name), MB_ARGUMENT);
}

/* The file that a command in an argument ends with, as in sed's `r FILE`. */
static void add_last_words(const struct picker *x, mb_strings commands)
{
    MB_EACH(command, &commands) {
        const char *blank = strrchr(*command, ' ');
        bool is_text = x->facts->parsed != NULL || x->facts->look(x->facts, *command) == MB_ABSENT;
        if (blank != NULL && is_text && x->facts->look(x->facts, blank + 1) == MB_IS_FILE)
            add(x, blank + 1, 0, MB_ARGUMENT);
    }
}

/* The name that each source gets in the directory `target`, or the target itself. */
static void add_copies(const struct picker *x, mb_strings sources, const char *target, bool whole,
                       bool parents)
{
    whole = whole || !is_directory(x, target);
    MB_EACH(source, &sources)
        whole = whole || (*source != target && (base_name(x->arena, *source) == NULL ||
                                                (parents && mb_path_has_dot_dot(*source))));
    if (whole) {
        add_whole(x, target, MB_ARGUMENT);
        return;
    }
    MB_EACH(source, &sources) {
        const char *tail = parents ? *source + strspn(*source, "/") : base_name(x->arena, *source);
        const char *name = *source != target ? mb_path_join(x->arena, target, tail) : NULL;
        const char *missing = name != NULL && parents ? first_missing(x, name) : NULL;
        add(x, missing != NULL ? missing : name, strlen(target), MB_ARGUMENT);
    }
}

/* The names that cp, mv, ln or install would make. */
static void add_guessed_targets(const struct picker *x)
{
    mb_strings sources = operands(x, false), named = option_values(x, "+t|--target-directory");
    bool whole = mb_option_is_given("+T|--no-target-directory|--parents", x->facts->argv);
    if (named.count > 0)
        add_copies(x, sources, named.items[named.count - 1], whole, false);
    else if (sources.count-- > 1)
        add_copies(x, sources, sources.items[sources.count], whole, false);
}

static void add_declared_targets(const struct picker *x)
{
    const struct mb_command_line *parsed = x->facts->parsed;
    mb_strings targets = declared(x, 1 << MB_ROLE_TARGET);
    mb_strings sources = operands(x, false);
    bool whole = mb_command_line_meets(parsed, "--no-target-directory");
    bool parents = mb_command_line_meets(parsed, "--parents");
    /* `ln -n` replaces a link to a directory. To cp the same option is about the sources. */
    bool replaces_link =
        parsed->traits.nofollow && mb_command_line_meets(parsed, "--no-dereference");
    MB_EACH(target, &targets) {
        bool is_link = x->facts->look(x->facts, *target) == MB_IS_DIRECTORY_LINK;
        add_copies(x, sources, *target, whole || (replaces_link && is_link), parents);
    }
}

/* A declared URL needs no scheme: curl and wget take http for granted. */
static mb_strings declared_urls(const struct picker *x)
{
    mb_strings urls = declared(x, 1 << MB_ROLE_URL);
    MB_EACH(url, &urls)
        if (strstr(*url, "://") == NULL)
            *url = mb_arena_format(x->arena, "http://%s", *url);
    return urls;
}

/* Each distinct part once, since a box pairs every host with every port. */
static void add_url_parts(const struct picker *x)
{
    mb_strings arguments = x->facts->parsed != NULL ? declared_urls(x) : guessed(x, true);
    mb_strings parts = {0};
    MB_EACH(argument, &arguments) {
        struct mb_url url;
        if (!mb_url_parse(x->arena, *argument, &url))
            continue;
        const char *part = x->value->meta == MB_META_HOSTS   ? url.host
                           : x->value->meta == MB_META_PORTS ? url.port
                                                             : url.file;
        /* A name that starts with a dot could be a shell's start-up file. */
        if (part != NULL && part[0] != '.')
            MB_PUSH(x->arena, &parts, part);
    }
    if (parts.count == 0)
        return;
    mb_text_sort(parts.items, parts.count);
    MB_EACH(part, &parts)
        if (part == parts.items || !mb_equal(part[-1], part[0]))
            add(x, *part, 0, MB_ARGUMENT);
}

/* False for a meta-value that a usage serves in the same way as a guess does. */
static bool add_declared(const struct picker *x)
{
    mb_strings files = operands(x, false);
    switch (x->value->meta) {
    case MB_META_OUTPUT:
        add_each(x, declared(x, WRITE));
        return true;
    case MB_META_DEFAULT:
        if (x->facts->parsed->file_operand_count == 0)
            add_whole(x, working_directory(x->facts), MB_PLACE);
        return true;
    case MB_META_FIRST:
        add_whole(x, files.count > 0 ? files.items[0] : NULL, MB_ARGUMENT);
        return true;
    case MB_META_END:
        add_each(x, declared(x, 1 << MB_ROLE_TARGET));
        return true;
    case MB_META_MISSING:
        add_missing(x, declared(x, WRITE | 1 << MB_ROLE_TARGET));
        return true;
    case MB_META_LAST_WORDS:
        add_last_words(x, declared(x, 1 << MB_ROLE_TEXT));
        return true;
    case MB_META_TARGETS:
        add_declared_targets(x);
        return true;
    default:
        return false;
    }
}

static void add_from_arguments(const struct picker *x)
{
    switch (x->value->meta) {
    case MB_META_ARGUMENTS:
    case MB_META_BASE_NAMES:
        add_arguments(x);
        break;
    case MB_META_FILE_OPERANDS:
        add_each(x, operands(x, false));
        break;
    case MB_META_LAST:
        if (argument_count(x) > 0)
            add_whole(x, x->facts->argv[argument_count(x)], MB_ARGUMENT);
        break;
    case MB_META_OUTPUT:
        add_option_values(x, "+o|--output");
        break;
    case MB_META_OPTION:
        add_option_values(x, x->value->option);
        break;
    case MB_META_DEFAULT:
        add_default_directory(x);
        break;
    case MB_META_FIRST:
        add_first(x);
        break;
    case MB_META_END:
        add_end(x);
        break;
    case MB_META_NOT_DIRECTORIES:
        add_not_directories(x);
        break;
    case MB_META_MISSING:
        add_missing(x, operands(x, true));
        break;
    case MB_META_LAST_WORDS:
        add_last_words(x, operands(x, true));
        break;
    case MB_META_TARGETS:
        add_guessed_targets(x);
        break;
    default:
        add_url_parts(x);
    }
}

mb_meanings mb_meta_meanings(struct mb_arena *arena, const struct mb_value *value,
                             const struct mb_facts *facts)
{
    mb_meanings meanings = {0};
    struct picker x = {arena, facts, value, &meanings};
    if (value->meta == MB_META_CWD)
        add_whole(&x, working_directory(facts), MB_PLACE);
    else if (value->meta == MB_META_ROOT)
        add_whole(&x, facts->root, MB_PLACE);
    else if (value->meta == MB_META_OWN)
        add_whole(&x, facts->own, MB_PLACE);
    else if (facts->argv != NULL && (facts->parsed == NULL || !add_declared(&x)))
        add_from_arguments(&x);
    return meanings;
}
