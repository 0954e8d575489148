#include "core/config/parse/command_line.h"

#include "base/text.h"
#include "core/config/parse/options.h"
#include "core/config/parse/spellings.h"

/* An operand's role depends on options that may come after it, so it waits until the end. */
struct operand {
    const char *text;
    const char *directory; /* where the `directory` options before it lead, or NULL */
};

struct parser {
    struct mb_arena *arena;
    struct mb_err *err;
    const struct mb_usage *usage;
    struct mb_command_line *line;
    const char *program;
    const char *const *next;
    MB_LIST(struct operand) operands;
    const char *chdir;      /* where the `chdir` options lead, or NULL */
    const char *repository; /* the last word with that role, or NULL */
};

static bool is_file_role(enum mb_role role)
{
    return role == MB_ROLE_READ || role == MB_ROLE_WRITE || role == MB_ROLE_TARGET;
}

static const char *starting_at(struct mb_arena *arena, const char *directory, const char *name)
{
    return directory == NULL || name[0] == '\0' ? name : mb_path_join(arena, directory, name);
}

static void add_name(struct parser *p, struct mb_parsed_word word, const char *directory)
{
    struct mb_command_line *line = p->line;
    if (word.role == MB_ROLE_REPOSITORY) {
        word.text += mb_starts_with(word.text, "file://") ? strlen("file://") : 0;
        word.role = strstr(word.text, "://") != NULL ? MB_ROLE_URL : MB_ROLE_READ;
        p->repository = word.text;
    }
    if (word.role == MB_ROLE_DIRECTORY || word.role == MB_ROLE_CHDIR) {
        word.text = line->directory = starting_at(p->arena, line->directory, word.text);
        p->chdir = word.role == MB_ROLE_CHDIR ? word.text : p->chdir;
    } else if (is_file_role(word.role)) {
        line->file_operand_count += word.option == NULL && word.role != MB_ROLE_TARGET;
        if (mb_equal(word.text, "-") && !(p->usage->style & MB_STYLE_DASH_FILE))
            return;
        word.text = starting_at(p->arena, directory, word.text);
    }
    MB_PUSH(p->arena, &line->words, word);
}

static int add_word(struct parser *p, struct mb_parsed_word word, struct mb_regex names,
                    const char *directory)
{
    if (names.text == NULL || word.role == MB_ROLE_TEXT) {
        add_name(p, word, directory);
        return 0;
    }
    mb_strings captures = {0};
    MB_TRY(mb_regex_captures(p->arena, names, word.text, &captures, p->err));
    MB_EACH(capture, &captures)
        add_name(p, (struct mb_parsed_word){*capture, word.option, word.role}, directory);
    return 0;
}

static int refuse(const struct parser *p, const char *argument, const char *why)
{
    return mb_refuse(p->err, MB_NOWHERE, "%s has no label for %.200s, %s", p->program, argument,
                     why);
}

static int take_option(struct parser *p, struct mb_spelt spelt, const char *as_typed)
{
    const struct mb_option *option = spelt.option;
    if (option == NULL)
        return refuse(p, as_typed, "an option that mapbox does not know");
    if (spelt.ambiguous)
        return refuse(p, as_typed, "which could be short for several options");
    if (option->refused)
        return refuse(p, as_typed, "which may need more than any argument names");
    MB_PUSH(p->arena, &p->line->options, option);

    const struct mb_roles *roles = option->values;
    for (int i = 0; i < roles->count; i += i != roles->repeated) {
        const char *value = spelt.attached;
        spelt.attached = NULL;
        /* The program itself reports a missing value. */
        if (value == NULL &&
            (option->optional || *p->next == NULL || (i == roles->repeated && **p->next == '-')))
            break;
        struct mb_parsed_word word = {value != NULL ? value : *p->next++, option, roles->items[i]};
        MB_TRY(add_word(p, word, roles->names, NULL));
    }
    return 0;
}

/* In a bundle with a dash, the first letter that takes a value takes the rest. In one without,
 * each such letter takes the next argument. */
static int take_bundle(struct parser *p, const char *letters, bool dashed)
{
    for (; *letters != '\0'; letters++) {
        struct mb_spelt spelt = {mb_spellings_by_letter(p->usage, p->line->command, *letters)};
        if (dashed && spelt.option != NULL && spelt.option->values->count > 0 && letters[1] != '\0')
            spelt.attached = letters + 1;
        MB_TRY(take_option(p, spelt, (const char[]){'-', *letters, '\0'}));
        if (spelt.attached != NULL)
            break;
    }
    return 0;
}

static int take_command(struct parser *p, const char *argument)
{
    MB_EACH(names, &p->usage->commands)
        if (mb_commands_include(*names, argument))
            p->line->command = argument;
    return p->line->command ? 0 : refuse(p, argument, "a command that mapbox does not know");
}

/* Returns 1 if the argument is an operand. */
static int take_argument(struct parser *p, const char *argument)
{
    unsigned style = p->usage->style;
    struct mb_spelt spelt = mb_spellings_by_word(p->usage, p->line->command, argument);
    if (spelt.option == NULL && (argument[0] != '-' || argument[1] == '\0'))
        return 1;
    if (spelt.option != NULL || argument[1] == '-' || style & MB_STYLE_WORDS ||
        mb_spellings_by_letter(p->usage, p->line->command, argument[1]) == NULL)
        return take_option(p, spelt, argument);
    return take_bundle(p, argument + 1, true);
}

/* Splits a variable's value at blanks, except between quotes or after a backslash. */
static const char *const *split_words(struct mb_arena *arena, const char *text)
{
    static const char blanks[] = " \t\n";
    mb_strings words = {0};
    char *end = mb_arena_alloc(arena, strlen(text) + 1, 1);
    while (*(text += strspn(text, blanks)) != '\0') {
        MB_PUSH(arena, &words, end);
        for (char quote = '\0'; *text != '\0' && (quote || !strchr(blanks, *text)); text++) {
            if (*text == '\\' && text[1] != '\0')
                *end++ = *++text;
            else if (*text == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else
                *end++ = *text;
        }
        *end++ = '\0';
    }
    MB_PUSH(arena, &words, NULL);
    return words.items;
}

/* Variables such as TAR_OPTIONS come before the arguments. Only options count in them. */
static int take_preset_options(struct parser *p)
{
    struct parser inner = *p;
    MB_EACH(preset, &p->usage->presets) {
        if (preset->option != NULL || preset->value == NULL)
            continue;
        inner.program = mb_arena_format(p->arena, "%s, with %s set,", p->program, preset->variable);
        for (inner.next = split_words(p->arena, preset->value); *inner.next != NULL;)
            MB_TRY(take_argument(&inner, *inner.next++));
    }
    p->chdir = inner.chdir;
    return 0;
}

/* Variables such as TAPE hold the value of an option that is not given. They meet no condition. */
static int take_preset_values(struct parser *p)
{
    MB_EACH(preset, &p->usage->presets) {
        if (preset->option == NULL || preset->value == NULL ||
            mb_command_line_meets(p->line, preset->option))
            continue;
        const struct mb_option *option =
            mb_spellings_by_word(p->usage, p->line->command, preset->option).option;
        if (option == NULL || option->values->count != 1)
            return mb_fail(p->err, MB_NOWHERE,
                           "the usage of %s presets %s, which is not an option with one value",
                           p->program, preset->option);
        struct mb_parsed_word word = {preset->value, option, option->values->items[0]};
        MB_TRY(add_word(p, word, option->values->names, NULL));
    }
    return 0;
}

static int take_arguments(struct parser *p)
{
    unsigned style = p->usage->style;
    if (style & MB_STYLE_DASHLESS && *p->next != NULL && mb_is_letter(**p->next))
        MB_TRY(take_bundle(p, *p->next++, false));
    for (bool options = true; *p->next != NULL;) {
        const char *argument = *p->next++;
        if (options && mb_equal(argument, "--")) {
            options = false;
            continue;
        }
        int is_operand = options ? take_argument(p, argument) : 1;
        MB_TRY(is_operand);
        if (is_operand && p->line->command == NULL && p->usage->commands.count > 0) {
            MB_TRY(take_command(p, argument));
        } else if (is_operand) {
            const char *directory = p->line->directory != p->chdir ? p->line->directory : NULL;
            MB_PUSH(p->arena, &p->operands, (struct operand){argument, directory});
            options = options && !(style & MB_STYLE_ORDERED);
        }
    }
    p->line->operand_count = p->operands.count;
    return 0;
}

/* The first line of this kind that holds, or NULL. */
static const struct mb_usage_line *find_line(const struct mb_command_line *line,
                                             enum mb_usage_line_kind kind)
{
    MB_EACH(conditional, &line->usage->conditionals) {
        bool holds =
            conditional->kind == kind && mb_commands_include(conditional->commands, line->command);
        MB_EACH(condition, &conditional->when)
            holds = holds && mb_command_line_meets(line, *condition);
        if (holds)
            return conditional;
    }
    return NULL;
}

/* The repeated role takes the operands that the roles before and after it leave. */
static enum mb_role role_of(const struct mb_roles *roles, size_t index, size_t count)
{
    size_t declared = (size_t)roles->count, repeated = (size_t)roles->repeated;
    if (roles->repeated < 0 || index < repeated)
        return index < declared ? roles->items[index] : MB_ROLE_TEXT;
    size_t from_end = count - index;
    return roles->items[from_end < declared - repeated ? declared - from_end : repeated];
}

static int add_operands(struct parser *p)
{
    static const struct mb_roles all_text = {.repeated = -1};
    const struct mb_usage_line *conditional = find_line(p->line, MB_USAGE_OPERANDS);
    const struct mb_roles *roles = conditional != NULL ? conditional->operands : &all_text;
    for (size_t i = 0; i < p->operands.count; i++) {
        struct operand operand = p->operands.items[i];
        struct mb_parsed_word word = {operand.text, NULL, role_of(roles, i, p->operands.count)};
        MB_TRY(add_word(p, word, roles->names, operand.directory));
    }
    return 0;
}

/* As git-clone(1) names its directory: x for a/x.git, a/x/.git/ and host:x. A name that starts with
 * a dot must be typed, since it could be a directory of settings. */
static const char *name_of_clone(struct mb_arena *arena, const char *repository)
{
    char *name = mb_arena_copy(arena, repository);
    static const char *const endings[] = {"/", ".git", "/"};
    for (size_t i = 0; i < MB_COUNT(endings); i++)
        if (mb_ends_with(name, endings[i]))
            name[strlen(name) - strlen(endings[i])] = '\0';
    const char *start = name + strlen(name);
    while (start > name && strchr("/:", start[-1]) == NULL)
        start--;
    return *start != '\0' && *start != '.' ? start : NULL;
}

static void add_default_target(struct parser *p)
{
    const char *target =
        p->repository != NULL ? name_of_clone(p->arena, p->repository) : p->usage->default_target;
    MB_EACH(word, &p->line->words)
        if (word->role == MB_ROLE_TARGET)
            return;
    if (target != NULL)
        add_name(p, (struct mb_parsed_word){target, NULL, MB_ROLE_TARGET}, NULL);
}

int mb_command_line_parse(struct mb_arena *arena, const struct mb_usage *usage,
                          const char *const *argv, struct mb_command_line *line, struct mb_err *err)
{
    *line = (struct mb_command_line){usage};
    struct parser p = {arena, err, usage, line, argv[0], argv + 1};
    MB_TRY(take_preset_options(&p));
    MB_TRY(take_arguments(&p));
    MB_TRY(take_preset_values(&p));
    MB_TRY(add_operands(&p));
    add_default_target(&p);
    MB_EACH(word, &line->words)
        if (is_file_role(word->role))
            word->text = starting_at(arena, p.chdir, word->text);
    line->traits = (struct mb_traits){.declared = true,
                                      .owners = find_line(line, MB_USAGE_OWNERS) != NULL,
                                      .view = find_line(line, MB_USAGE_VIEW) != NULL,
                                      .links = find_line(line, MB_USAGE_LINKS) != NULL,
                                      .nofollow = find_line(line, MB_USAGE_NOFOLLOW) != NULL};
    line->writes_cwd = find_line(line, MB_USAGE_WRITES_CWD) != NULL;
    line->real_home = find_line(line, MB_USAGE_REAL_HOME) != NULL;
    return 0;
}

static bool is_spelt(const struct mb_option *option, const char *spelling)
{
    for (struct mb_part choice; mb_spelling_next(&spelling, &choice);)
        if (mb_spellings_by_label(option, choice))
            return true;
    return false;
}

static bool names_command(const char *command, const char *spelling)
{
    for (struct mb_part choice; command != NULL && mb_spelling_next(&spelling, &choice);)
        if (choice.name[0] == '=' &&
            mb_part_is((struct mb_part){choice.name + 1, choice.length - 1}, command))
            return true;
    return false;
}

bool mb_command_line_meets(const struct mb_command_line *line, const char *condition)
{
    if (mb_condition_count(condition) >= 0)
        return line->operand_count >= (size_t)mb_condition_count(condition);
    bool negated = *condition == '!', given = names_command(line->command, condition + negated);
    MB_EACH(option, &line->options)
        given = given || is_spelt(*option, condition + negated);
    return given != negated;
}

mb_strings mb_command_line_values(struct mb_arena *arena, const struct mb_command_line *line,
                                  const char *spelling)
{
    mb_strings values = {0};
    MB_EACH(word, &line->words)
        if (word->option != NULL && is_spelt(word->option, spelling))
            MB_PUSH(arena, &values, word->text);
    return values;
}
