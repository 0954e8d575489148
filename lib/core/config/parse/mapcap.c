#include "core/config/parse/mapcap.h"

#include "base/text.h"
#include "core/config/parse/options.h"
#include "core/config/parse/word.h"
#include "core/policy/glob.h"

static int take_file(struct mb_lexer *lexer, const char *what, struct mb_mapcap_line *line)
{
    struct mb_item word;
    MB_TRY(mb_lexer_expect_word(lexer, what, &word));
    line->file = mb_marked_to_text(lexer->arena, word.text, strlen(word.text));
    return 0;
}

static int check_paths(struct mb_lexer *lexer, struct mb_item names)
{
    mb_items pieces = mb_word_split_commas(lexer->arena, names);
    MB_EACH(piece, &pieces) {
        struct mb_name name;
        if (strchr(piece->text, '/') == NULL)
            continue;
        if (piece->text[0] != '/') {
            mb_fail(lexer->err, *names.at, "a program's path must be absolute");
            return mb_hint(lexer->err, "start it with / or ~/, or give the bare name alone");
        }
        MB_TRY(mb_item_name(lexer->arena, *piece, &name, lexer->err));
    }
    return 0;
}

static int parse_program(struct mb_lexer *lexer, struct mb_mapcap_line *line)
{
    struct mb_item names;
    MB_TRY(mb_lexer_expect_word(lexer, "the program's name or path", &names));
    if (strchr(names.text, '/') != NULL)
        MB_TRY(check_paths(lexer, names));
    line->kind = MB_MAPCAP_PROGRAM;
    line->name = names.text;
    if (mb_lexer_take_keyword(lexer, "when"))
        MB_TRY(mb_lexer_take_conditions(lexer, &line->when));
    if (mb_lexer_done(lexer)) {
        mb_fail(lexer->err, mb_lexer_loc(lexer), "expected a MAP-type after the program's name");
        return mb_hint(lexer->err, "for example: program cat reader(%%a)");
    }
    line->at = mb_lexer_loc(lexer);
    lexer->cursor += strlen(lexer->cursor);
    return 0;
}

static int parse_include(struct mb_lexer *lexer, struct mb_mapcap_line *line)
{
    line->at = mb_loc_of(lexer->line, mb_source_skip_blanks(lexer->cursor));
    line->kind = mb_lexer_take_keyword(lexer, "defaults") ? MB_MAPCAP_DEFAULTS : MB_MAPCAP_INCLUDE;
    if (line->kind == MB_MAPCAP_DEFAULTS)
        return 0;
    return take_file(lexer, "a file, a directory or the word defaults", line);
}

static int parse_trust(struct mb_lexer *lexer, struct mb_mapcap_line *line)
{
    line->kind = MB_MAPCAP_TRUST;
    line->at = mb_loc_of(lexer->line, mb_source_skip_blanks(lexer->cursor));
    return mb_lexer_take_keyword(lexer, "own") ? 0
                                               : mb_fail(lexer->err, line->at, "expected 'own'");
}

/* `usage (x) x.box` is an entry for a class of that name. */
static bool take_usage_keyword(struct mb_lexer *lexer)
{
    struct mb_lexer ahead = *lexer;
    if (!mb_lexer_take_keyword(&ahead, "usage") || *mb_source_skip_blanks(ahead.cursor) == '(')
        return false;
    *lexer = ahead;
    return true;
}

static int parse_usage(struct mb_lexer *lexer, struct mb_mapcap_line *line)
{
    line->kind = MB_MAPCAP_USAGE;
    line->at = mb_loc_of(lexer->line, mb_source_skip_blanks(lexer->cursor));
    return take_file(lexer, "the name of a usage file", line);
}

static int unknown_word(struct mb_lexer *lexer)
{
    static const char *const keywords[] = {"program", "include", "trust", "usage"};
    struct mb_loc at = mb_lexer_loc(lexer);
    struct mb_item word;
    MB_TRY(mb_lexer_take_word(lexer, &word));
    struct mb_guess guess = {word.text};
    for (size_t i = 0; i < MB_COUNT(keywords); i++)
        mb_guess_offer(&guess, keywords[i]);
    const char *meant = guess.best != NULL ? guess.best : mb_class_guess(word.text);
    mb_fail(lexer->err, at, "unknown word '%.80s'", word.text);
    if (meant != NULL)
        return mb_hint(lexer->err, "did you mean '%s'?", meant);
    return mb_hint(lexer->err, "a line is CLASS(ARGUMENTS) BOX, or starts with program, include, "
                               "trust or usage");
}

/* A class that a user made up has a box of its own, so one with a shipped box may be a slip. */
static int check_class(struct mb_lexer *lexer, const struct mb_mapcap_line *line)
{
    if (mb_class_find(line->name) != NULL || strchr(line->file, '/') != NULL)
        return 0;
    const char *meant = mb_class_guess(line->name);
    if (meant == NULL)
        return 0;
    mb_fail(lexer->err, line->at, "unknown class '%s'", line->name);
    return mb_hint(lexer->err, "did you mean '%s'?", meant);
}

static int parse_entry(struct mb_lexer *lexer, struct mb_mapcap_line *line)
{
    const char *start = lexer->cursor, *name_end = start + strcspn(start, "( \t\f\v");
    line->kind = MB_MAPCAP_ENTRY;
    line->at = mb_lexer_loc(lexer);
    line->name = mb_source_lower(lexer->arena, start, (size_t)(name_end - start));
    if (*mb_source_skip_blanks(name_end) != '(' && mb_class_find(line->name) == NULL)
        return unknown_word(lexer);
    lexer->cursor = mb_type_skip(start);
    if (!mb_lexer_done(lexer)) {
        MB_TRY(take_file(lexer, "the name of a box", line));
        return check_class(lexer, line);
    }

    /* A type that is never closed swallows its box, and its own error says more. */
    struct mb_type type;
    MB_TRY(mb_mapcap_type(lexer->arena, line, &type, lexer->err));
    mb_fail(lexer->err, mb_lexer_loc(lexer), "expected the name of a box after the MAP-type");
    return mb_hint(lexer->err, "for example: %s %s.box", type.text, type.name);
}

static int parse_line(struct mb_lexer *lexer, struct mb_mapcap_line *line)
{
    if (mb_lexer_take_keyword(lexer, "program"))
        MB_TRY(parse_program(lexer, line));
    else if (mb_lexer_take_keyword(lexer, "include"))
        MB_TRY(parse_include(lexer, line));
    else if (mb_lexer_take_keyword(lexer, "trust"))
        MB_TRY(parse_trust(lexer, line));
    else if (take_usage_keyword(lexer))
        MB_TRY(parse_usage(lexer, line));
    else
        MB_TRY(parse_entry(lexer, line));
    if (mb_lexer_done(lexer))
        return 0;
    mb_fail(lexer->err, mb_lexer_loc(lexer), "unexpected text at the end of the line");
    return mb_hint(lexer->err, "put a name that holds blanks in \"quotes\"");
}

int mb_mapcap_parse(struct mb_arena *arena, struct mb_text text, const char *home,
                    mb_mapcap_lines *lines, struct mb_err *err)
{
    struct mb_source source;
    struct mb_err later;
    const char *usage = NULL;
    int first = mb_source_open(arena, text, &source, err);
    while (mb_source_next(&source)) {
        struct mb_lexer lexer = {arena, first < 0 ? &later : err, home, .line = source.at,
                                 .cursor = source.at.text};
        if (mb_lexer_done(&lexer))
            continue;
        struct mb_mapcap_line line = {0};
        int result = parse_line(&lexer, &line);
        usage = line.kind == MB_MAPCAP_USAGE ? line.file : usage;
        line.usage = usage;
        if (result == 0)
            MB_PUSH(arena, lines, line);
        first = first < 0 ? first : result;
    }
    return first;
}

int mb_mapcap_type(struct mb_arena *arena, const struct mb_mapcap_line *line, struct mb_type *type,
                   struct mb_err *err)
{
    const char *box;
    if (line->kind == MB_MAPCAP_ENTRY)
        return mb_type_parse(arena, line->at, MB_AS_ENTRY, type, &box, err);
    return mb_type_parse(arena, line->at, MB_AS_LABEL, type, NULL, err);
}

/* Components are compared one by one up to the first `**`, so that a long literal directory does
 * not count against the limit on a pattern. */
static bool path_matches(const char *pattern, const char *path)
{
    struct mb_part wanted, part;
    while (mb_path_next(&pattern, &wanted)) {
        if (mb_part_is(wanted, "**"))
            return (mb_glob(wanted.name, path + (*path == '/')) & MB_GLOB_EXACT) != 0;
        if (!mb_path_next(&path, &part) || !mb_glob_part(wanted, part))
            return false;
    }
    return !mb_path_next(&path, &part);
}

static bool name_matches(struct mb_part pattern, const struct mb_program *program)
{
    if (pattern.name[0] != '/')
        return program->name != NULL &&
               mb_glob_part(pattern, (struct mb_part){program->name, strlen(program->name)});
    MB_SCOPED_ARENA(arena);
    const char *whole =
        mb_path_normalise(&arena, mb_arena_copy_bytes(&arena, pattern.name, pattern.length));
    for (size_t i = 0; i < MB_COUNT(program->paths); i++)
        if (program->paths[i] != NULL && path_matches(whole, program->paths[i]))
            return true;
    return false;
}

bool mb_mapcap_names(const struct mb_mapcap_line *line, const struct mb_program *program)
{
    bool named = false;
    for (const char *rest = line->name; line->kind == MB_MAPCAP_PROGRAM && !named && *rest;) {
        const char *end = mb_marked_find(rest, ",");
        named = end > rest && name_matches((struct mb_part){rest, (size_t)(end - rest)}, program);
        rest = end + (*end == ',');
    }
    return named;
}

bool mb_mapcap_labels(const struct mb_mapcap_line *line, const struct mb_program *program)
{
    bool applies = mb_mapcap_names(line, program);
    MB_EACH(condition, &line->when)
        applies = applies && program->argv != NULL &&
                  (program->parsed != NULL ? mb_command_line_meets(program->parsed, *condition)
                                           : mb_option_is_given(*condition, program->argv));
    return applies;
}
