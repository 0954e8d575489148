#include "core/config/parse/usage.h"

#include "base/text.h"
#include "core/config/parse/options.h"
#include "core/config/parse/word.h"

#include <strings.h>

struct reader {
    struct mb_lexer lexer;
    struct mb_usage *usage;
    const char *commands; /* of the last `command` line in this block */
};

static const char *const role_words[] = {"text",     "read",       "write",     "target",
                                         "suffix",   "url",        "directory", "chdir",
                                         "url-list", "repository", NULL};

static bool is_role_list(const char *word)
{
    size_t length = strcspn(word, ",.");
    for (const char *const *role = role_words; *role != NULL; role++)
        if (strlen(*role) == length && strncasecmp(word, *role, length) == 0)
            return true;
    return false;
}

/* Adds each role of a word such as "text,read" or "read...". */
static int add_roles(struct mb_lexer *lexer, struct mb_item word, struct mb_roles *roles)
{
    mb_items pieces = mb_word_split_commas(lexer->arena, word);
    MB_EACH(piece, &pieces) {
        bool repeats = mb_ends_with(piece->text, "...");
        size_t length = strlen(piece->text) - (repeats ? strlen("...") : 0);
        int role = mb_source_keyword(mb_arena_copy_bytes(lexer->arena, piece->text, length),
                                     role_words, "role", *word.at, lexer->err);
        MB_TRY(role);
        if (roles->count == MB_ROLES_MAX)
            return mb_fail(lexer->err, *word.at, "a line may have at most %d roles", MB_ROLES_MAX);
        if (repeats && roles->repeated >= 0)
            return mb_fail(lexer->err, *word.at, "only one role of a line may repeat");
        roles->repeated = repeats ? roles->count : roles->repeated;
        roles->items[roles->count++] = (enum mb_role)role;
    }
    return 0;
}

static struct mb_roles *new_roles(struct mb_arena *arena)
{
    struct mb_roles *roles = MB_NEW(arena, struct mb_roles);
    roles->repeated = -1;
    return roles;
}

static int take_names_regex(struct mb_lexer *lexer, struct mb_roles *roles)
{
    if (mb_lexer_done(lexer) || !mb_starts_with(lexer->cursor, "re:\""))
        return 0;
    return mb_regex_take(lexer->arena, lexer->line, &lexer->cursor, &roles->names, lexer->err);
}

static int add_spellings(struct mb_lexer *lexer, const char *rest, struct mb_option *option)
{
    for (const char *end = rest; *end != '\0'; rest = end + 1) {
        end = strchrnul(rest, '|');
        const char *marked = mb_arena_copy_bytes(lexer->arena, rest, (size_t)(end - rest));
        if (marked[0] == '\0' || mb_equal(marked, "--"))
            return mb_fail(lexer->err, *option->at, "expected spellings such as -o|--output");
        const char *wildcard = mb_marked_find(marked, "*?[");
        const char *literal = mb_marked_to_text(lexer->arena, marked, (size_t)(wildcard - marked));
        bool pattern = *wildcard != '\0';
        MB_PUSH(lexer->arena, &option->spellings,
                (struct mb_spelling){pattern ? marked : literal, strlen(literal), pattern});
    }
    return 0;
}

static int read_options(struct reader *reader, struct mb_roles *values, bool refused)
{
    struct mb_lexer *lexer = &reader->lexer;
    MB_TRY(take_names_regex(lexer, values));
    do {
        struct mb_item word;
        MB_TRY(mb_lexer_expect_word(lexer, "an option", &word));
        struct mb_option option = {.values = values,
                                   .commands = reader->commands,
                                   .at = word.at,
                                   .optional = mb_ends_with(word.text, "[=]"),
                                   .refused = refused};
        if (option.optional && values->count != 1)
            return mb_fail(lexer->err, *word.at, "only an option with one value may end in [=]");
        size_t length = strlen(word.text) - (option.optional ? strlen("[=]") : 0);
        MB_TRY(add_spellings(lexer, mb_arena_copy_bytes(lexer->arena, word.text, length), &option));
        MB_PUSH(lexer->arena, &reader->usage->options, option);
    } while (!mb_lexer_done(lexer));
    return 0;
}

static int read_conditional(struct reader *reader, enum mb_usage_line_kind kind)
{
    struct mb_lexer *lexer = &reader->lexer;
    struct mb_roles *roles = new_roles(lexer->arena);
    struct mb_usage_line conditional = {kind, .commands = reader->commands, .operands = roles};
    if (mb_lexer_take_keyword(lexer, "when"))
        MB_TRY(mb_lexer_take_conditions(lexer, &conditional.when));
    if (kind == MB_USAGE_OPERANDS)
        MB_TRY(take_names_regex(lexer, roles));
    while (kind == MB_USAGE_OPERANDS && (roles->count == 0 || !mb_lexer_done(lexer))) {
        struct mb_item word;
        MB_TRY(mb_lexer_expect_word(lexer, "a role, such as read...", &word));
        MB_TRY(add_roles(lexer, word, roles));
    }
    MB_PUSH(lexer->arena, &reader->usage->conditionals, conditional);
    return 0;
}

static int read_style(struct reader *reader)
{
    static const char *const styles[] = {"long-only", "words", "ordered", "dashless",
                                         "dash-file", "posix", NULL};
    do {
        struct mb_item word;
        MB_TRY(mb_lexer_expect_word(&reader->lexer, "a style", &word));
        int style = mb_source_keyword(word.text, styles, "style", *word.at, reader->lexer.err);
        MB_TRY(style);
        reader->usage->style |= 1U << style;
    } while (!mb_lexer_done(&reader->lexer));
    return 0;
}

static int take_variable(struct reader *reader, struct mb_item *name)
{
    struct mb_lexer *lexer = &reader->lexer;
    MB_TRY(mb_lexer_expect_word(lexer, "the name of a variable", name));
    if (mb_source_name_length(name->text) != strlen(name->text))
        return mb_fail(lexer->err, *name->at, "expected the name of a variable");
    MB_PUSH(lexer->arena, &reader->usage->variables,
            (struct mb_env_line){name->text, NULL, name->at});
    return 0;
}

static int read_variables(struct reader *reader)
{
    do {
        struct mb_item name;
        MB_TRY(take_variable(reader, &name));
    } while (!mb_lexer_done(&reader->lexer));
    return 0;
}

static int read_preset(struct reader *reader)
{
    struct mb_lexer *lexer = &reader->lexer;
    struct mb_item name, option = {0};
    MB_TRY(take_variable(reader, &name));
    if (!mb_lexer_done(lexer))
        MB_TRY(mb_lexer_expect_word(lexer, "an option", &option));
    MB_PUSH(lexer->arena, &reader->usage->presets, (struct mb_preset){name.text, option.text});
    return 0;
}

static int read_command(struct reader *reader)
{
    struct mb_item names;
    MB_TRY(mb_lexer_expect_word(&reader->lexer, "the names of subcommands", &names));
    reader->commands = names.text;
    MB_PUSH(reader->lexer.arena, &reader->usage->commands, names.text);
    return 0;
}

static int read_default(struct reader *reader)
{
    struct mb_item name;
    MB_TRY(mb_lexer_expect_word(&reader->lexer, "the default target", &name));
    reader->usage->default_target =
        mb_marked_to_text(reader->lexer.arena, name.text, strlen(name.text));
    return 0;
}

static int read_names(struct mb_lexer *lexer, mb_locs *names)
{
    do {
        struct mb_item word;
        MB_TRY(mb_lexer_expect_word(lexer, "a file's name", &word));
        struct mb_loc name = *word.at;
        name.text = mb_marked_to_text(lexer->arena, word.text, strlen(word.text));
        const char *framed = mb_arena_format(lexer->arena, "/%s/", name.text);
        if (strstr(framed, "//") != NULL || strstr(framed, "/./") != NULL ||
            strstr(framed, "/../") != NULL || name.text[0] == '~')
            return mb_fail(lexer->err, *word.at, "expected a relative name such as .config/tool");
        MB_PUSH(lexer->arena, names, name);
    } while (!mb_lexer_done(lexer));
    return 0;
}

static int read_line(struct reader *reader)
{
    /* The lines that take conditions come first, in the order of mb_usage_line_kind. */
    static const char *const keywords[] = {
        "operands",  "owners",  "view",     "links",     "nofollow", "writes-cwd",
        "real-home", "flag",    "refuse",   "style",     "command",  "variables",
        "preset",    "default", "settings", "inherited", "program",  NULL};
    enum {
        FLAG = MB_USAGE_REAL_HOME + 1,
        REFUSE,
        STYLE,
        COMMAND,
        VARIABLES,
        PRESET,
        DEFAULT,
        SETTINGS,
        INHERITED
    };
    struct mb_lexer *lexer = &reader->lexer;
    struct mb_roles *values = new_roles(lexer->arena);
    struct mb_item word;
    MB_TRY(mb_lexer_take_word(lexer, &word));
    if (is_role_list(word.text)) {
        MB_TRY(add_roles(lexer, word, values));
        if (values->repeated >= 0 && values->repeated != values->count - 1)
            return mb_fail(lexer->err, *word.at, "only an option's last value may repeat");
        return read_options(reader, values, false);
    }
    int keyword = mb_source_keyword(word.text, keywords, "word", *word.at, lexer->err);
    MB_TRY(keyword);
    switch (keyword) {
    case FLAG:
    case REFUSE:
        return read_options(reader, values, keyword == REFUSE);
    case STYLE:
        return read_style(reader);
    case COMMAND:
        return read_command(reader);
    case VARIABLES:
        return read_variables(reader);
    case PRESET:
        return read_preset(reader);
    case DEFAULT:
        return read_default(reader);
    case SETTINGS:
        return read_names(lexer, &reader->usage->settings);
    case INHERITED:
        return read_names(lexer, &reader->usage->inherited);
    default:
        return read_conditional(reader, (enum mb_usage_line_kind)keyword);
    }
}

int mb_usage_read(struct mb_arena *arena, struct mb_text text, const char *program,
                  struct mb_usage *usage, struct mb_err *err)
{
    *usage = (struct mb_usage){0};
    struct reader reader = {.usage = usage};
    struct mb_lexer *lexer = &reader.lexer;
    struct mb_source source;
    MB_TRY(mb_source_open(arena, text, &source, err));
    bool begun = false;
    for (bool wanted = false; mb_source_next(&source);) {
        *lexer = (struct mb_lexer){arena, err, .line = source.at, .cursor = source.at.text};
        if (mb_lexer_done(lexer))
            continue;
        if (mb_lexer_take_keyword(lexer, "program")) {
            struct mb_item names;
            MB_TRY(mb_lexer_expect_word(lexer, "the names of programs", &names));
            begun = true;
            wanted = program == NULL || mb_word_list_has(names.text, program);
            usage->declared |= wanted;
            reader.commands = NULL;
        } else if (!begun) {
            return mb_fail(err, mb_lexer_loc(lexer), "expected a program line first");
        } else if (wanted) {
            MB_TRY(read_line(&reader));
        }
        if (wanted && !mb_lexer_done(lexer))
            return mb_fail(err, mb_lexer_loc(lexer), "unexpected text at the end of the line");
    }
    /* Labels would otherwise go back to guessing, and grant more, because a file was emptied. */
    return begun ? 0
                 : mb_fail(err, (struct mb_loc){text.file}, "this usage file has no program line");
}
