#include "core/config/parse/maptype.h"

#include "base/text.h"
#include "core/config/parse/options.h"
#include "core/config/parse/regex.h"
#include "core/config/parse/source.h"

static const char META_LETTERS[] = "abcdefghilmnotuwHP[";
/* Any other letter after a quoted `%` is text, and files that users keep rely on that. */
static const char QUOTED_META_LETTERS[] = "abcdefhlmnotuwHP[";

struct parser {
    struct mb_arena *arena;
    struct mb_err *err;
    struct mb_loc line;
    const char *cursor;
    const char *traps; /* the bytes that end a value */
    char *buffer;      /* room for any value, marked */
    enum mb_type_role role;
    int values, metas;
};

static struct mb_loc here(const struct parser *p)
{
    return mb_loc_of(p->line, p->cursor);
}

static bool take(struct parser *p, char wanted)
{
    p->cursor = mb_source_skip_blanks(p->cursor);
    if (*p->cursor != wanted)
        return false;
    p->cursor++;
    return true;
}

/* The closing quote, or the end of the text. */
static const char *closing_quote(const char *opening)
{
    return mb_marked_find(opening + 1, "\"");
}

const char *mb_type_skip(const char *text)
{
    const char *name_end = text + strcspn(text, "(), \t\f\v{}#");
    const char *cursor = mb_source_skip_blanks(name_end);
    if (*cursor != '(')
        return name_end;
    for (int depth = 0; *(cursor += strcspn(cursor, "()\"\\")) != '\0';) {
        if (*cursor == '"')
            cursor = closing_quote(cursor);
        else if (*cursor == '\\')
            cursor++;
        else if ((depth += *cursor == '(' ? 1 : -1) == 0)
            return cursor + 1;
        cursor += *cursor != '\0';
    }
    return cursor;
}

static int parse_regex(struct parser *p, struct mb_value *value)
{
    if (p->role != MB_AS_ENTRY)
        return mb_fail(p->err, here(p), "only a .mapcap entry may hold a regular expression");
    struct mb_regex regex;
    MB_TRY(mb_regex_take(p->arena, p->line, &p->cursor, &regex, p->err));
    value->regex = true;
    value->text = regex.text;
    return 0;
}

static int parse_option(struct parser *p, struct mb_value *value)
{
    const char *close = strchrnul(p->cursor, ']');
    value->option = mb_arena_copy_bytes(p->arena, p->cursor, (size_t)(close - p->cursor));
    if (*close == '\0' || !mb_spelling_is_valid(value->option) ||
        !mb_condition_is_spelling(value->option)) {
        mb_fail(p->err, here(p), "expected the spellings of an option, and then ']'");
        return mb_hint(p->err, "for example: %%[-C|--directory]");
    }
    p->cursor = close + 1;
    return 0;
}

static int parse_meta(struct parser *p, struct mb_value *value)
{
    struct mb_loc at = here(p);
    char letter = p->cursor[1];
    if (letter == '\0' || strchr(META_LETTERS, letter) == NULL) {
        mb_fail(p->err, at, "unknown meta-value '%.2s'", p->cursor);
        return mb_hint(p->err, "write %%a, %%aN, %%c, %%h, %%l, %%o, %%[OPTION] or another from "
                               "mapcap(5); %%%% is a percent sign");
    }
    if (value->meta != MB_META_NONE) {
        mb_fail(p->err, at, "a value may hold only one meta-value");
        return mb_hint(p->err, "to give several, write a list such as {%%a1,%%a2}");
    }
    if (++p->metas > MB_TYPE_METAS_MAX)
        return mb_fail(p->err, at, "a type may hold at most %d meta-values", MB_TYPE_METAS_MAX);
    value->meta = (enum mb_meta)letter;
    p->cursor += 2;
    if (value->meta == MB_META_OPTION)
        MB_TRY(parse_option(p, value));

    size_t digits = strspn(p->cursor, "0123456789");
    if (digits > 0 && (value->meta == MB_META_ARGUMENTS || value->meta == MB_META_BASE_NAMES)) {
        value->index = mb_text_decimal(p->cursor, digits);
        if (value->index <= 0)
            return mb_fail(p->err, at, "arguments are numbered 1, 2, 3 and so on");
        p->cursor += digits;
    }

    bool removes = *p->cursor == '~';
    if (mb_starts_with(p->cursor + removes, "%s")) {
        value->suffix = removes ? MB_SUFFIX_REMOVED : MB_SUFFIX_ADDED;
        p->cursor += removes + strlen("%s");
        return 0;
    }
    size_t ending = removes ? strcspn(p->cursor + 1, "=,(){}\"\\% \t") : 0;
    if (ending > 0) {
        value->ending = mb_arena_copy_bytes(p->arena, p->cursor + 1, ending);
        p->cursor += 1 + ending;
        p->cursor += *p->cursor == '=';
    }
    return 0;
}

static bool opens_meta(const char *cursor, bool quoted)
{
    if (cursor[0] != '%' || cursor[1] == '%')
        return false;
    return !quoted || (cursor[1] != '\0' && strchr(QUOTED_META_LETTERS, cursor[1]) != NULL);
}

static bool ends_in_suffix(const struct parser *p, const struct mb_value *value)
{
    return value->meta != MB_META_NONE && value->suffix == MB_SUFFIX_UNUSED &&
           mb_starts_with(p->cursor, "%s") &&
           strchr(p->traps, *mb_source_skip_blanks(p->cursor + strlen("%s"))) != NULL;
}

/* Takes one character or escape, and returns the number of bytes written to `out`. */
static int take_literal(struct parser *p, bool quoted, char *out)
{
    if (*p->cursor == '\\') {
        int byte = mb_source_take_escape(p->line, &p->cursor, p->err);
        return byte < 0 ? byte : (int)(mb_marked_put(out, (char)byte) - out);
    }
    p->cursor += mb_starts_with(p->cursor, "%%");
    int length = mb_source_take_character(p->line, &p->cursor, quoted, out, p->err);
    return length == 1 && quoted ? (int)(mb_marked_put(out, *out) - out) : length;
}

static int parse_text(struct parser *p, struct mb_value *value)
{
    MB_TRY(mb_source_check_opening(p->line, p->cursor, p->err));
    const char *quote = NULL;
    size_t used = 0, kept = 0; /* `kept` leaves out the final blanks that are not quoted */
    if (mb_starts_with(p->cursor, "\"~/")) {
        quote = p->cursor;
        p->cursor += 2;
        p->buffer[used++] = '~';
    }
    while (*p->cursor != '\0' && (quote != NULL || strchr(p->traps, *p->cursor) == NULL)) {
        if (*p->cursor == '"') {
            quote = quote == NULL ? p->cursor : NULL;
            p->cursor++;
        } else if (quote == NULL && ends_in_suffix(p, value)) {
            value->suffix = MB_SUFFIX_LAST;
            p->cursor += strlen("%s");
        } else if (opens_meta(p->cursor, quote != NULL)) {
            MB_TRY(parse_meta(p, value));
            value->text = used > 0 ? mb_arena_copy_bytes(p->arena, p->buffer, used) : "";
            used = kept = 0;
        } else {
            bool blank = quote == NULL && mb_is_blank(*p->cursor);
            int length = take_literal(p, quote != NULL, p->buffer + used);
            MB_TRY(length);
            used += (size_t)length;
            kept = blank ? kept : used;
        }
    }
    if (quote != NULL)
        return mb_fail(p->err, mb_loc_of(p->line, quote), "this quote is never closed");
    const char *text = kept > 0 ? mb_arena_copy_bytes(p->arena, p->buffer, kept) : "";
    *(value->meta != MB_META_NONE ? &value->after : &value->text) = text;
    return 0;
}

static int parse_value(struct parser *p, enum mb_parameter_kind kind, struct mb_argument *argument)
{
    p->cursor = mb_source_skip_blanks(p->cursor);
    struct mb_value value = {.text = "", .at = mb_loc_keep(p->arena, here(p))};
    if (mb_starts_with(p->cursor, "re:\"")) {
        MB_TRY(parse_regex(p, &value));
    } else if (kind == MB_KIND_TYPE && mb_is_letter(*p->cursor)) {
        const char *end = mb_type_skip(p->cursor);
        value.text = mb_marked_from_text(p->arena, p->cursor, (size_t)(end - p->cursor));
        p->cursor = end;
    } else {
        MB_TRY(parse_text(p, &value));
    }
    if (value.text[0] == '\0' && value.meta == MB_META_NONE && !value.regex) {
        argument->may_be_empty = true;
        return 0;
    }
    if (++p->values > MB_TYPE_VALUES_MAX)
        return mb_fail(p->err, *value.at, "a type may hold at most %d values", MB_TYPE_VALUES_MAX);
    MB_PUSH(p->arena, &argument->values, value);
    return 0;
}

static int expected(struct parser *p, const char *what)
{
    if (*p->cursor == '\0')
        return mb_fail(p->err, here(p), "expected %s before the end", what);
    mb_fail(p->err, here(p), "expected %s", what);
    return mb_hint(p->err, "lists do not nest; put a name that holds , ( ) { or } in \"quotes\"");
}

static int parse_argument(struct parser *p, enum mb_parameter_kind kind,
                          struct mb_argument *argument)
{
    *argument = (struct mb_argument){0};
    if (!take(p, '{'))
        return parse_value(p, kind, argument);
    do
        MB_TRY(parse_value(p, kind, argument));
    while (take(p, ','));
    return take(p, '}') ? 0 : expected(p, "',' or '}'");
}

enum mb_parameter_kind mb_type_kind(const struct mb_type *type, size_t index)
{
    if (type->shipped == NULL || index >= type->shipped->count)
        return MB_KIND_UNKNOWN;
    return type->shipped->params[index].kind;
}

static int parse_arguments(struct parser *p, struct mb_type *type)
{
    if (take(p, ')'))
        return 0;
    do {
        size_t index = type->arguments.count;
        struct mb_loc at = here(p);
        if (type->shipped != NULL && index == type->shipped->count) {
            mb_fail(p->err, at, "too many arguments for %s", type->shipped->usage);
            return index == 0 ? -p->err->cause
                              : mb_hint(p->err, "write several values as one list: {a,b}");
        }
        if (index == MB_TYPE_ARGUMENTS_MAX)
            return mb_fail(p->err, at, "a type may have at most %d arguments",
                           MB_TYPE_ARGUMENTS_MAX);
        struct mb_argument argument;
        MB_TRY(parse_argument(p, mb_type_kind(type, index), &argument));
        MB_PUSH(p->arena, &type->arguments, argument);
    } while (take(p, ','));
    return take(p, ')') ? 0 : expected(p, "',' or ')'");
}

static int fill_arguments(struct parser *p, struct mb_type *type)
{
    const struct mb_argument empty = {.may_be_empty = true};
    size_t written = type->arguments.count;
    if (type->shipped == NULL)
        return 0;
    while (type->arguments.count < type->shipped->count)
        MB_PUSH(p->arena, &type->arguments, empty);
    if (!mb_equal(type->name, "browser") || written == 4 || (type->bare && p->role == MB_AS_ENTRY))
        return 0;
    if (written < 3) {
        mb_fail(p->err, type->at, "browser takes three or four arguments");
        return mb_hint(p->err, "write browser(homedir,hosts,port) or %s", type->shipped->usage);
    }
    struct mb_argument *files = &type->arguments.items[MB_BROWSER_FILES];
    memmove(files + 1, files, 2 * sizeof *files);
    *files = empty;
    return 0;
}

static int start(struct parser *p, struct mb_arena *arena, struct mb_loc at, struct mb_err *err)
{
    *p = (struct parser){.arena = arena, .err = err, .line = at, .traps = ",(){}"};
    p->cursor = mb_source_skip_blanks(at.text + (at.column > 0 ? at.column - 1 : 0));
    size_t length = strnlen(p->cursor, MB_TYPE_BYTES_MAX + 1);
    p->buffer = mb_arena_alloc(arena, length + 1, 2);
    if (length > MB_TYPE_BYTES_MAX)
        return mb_fail(err, here(p), "a type may have at most %d bytes", MB_TYPE_BYTES_MAX);
    return 0;
}

int mb_type_parse(struct mb_arena *arena, struct mb_loc at, enum mb_type_role role,
                  struct mb_type *type, const char **end, struct mb_err *err)
{
    struct parser p;
    MB_TRY(start(&p, arena, at, err));
    p.role = role;
    const char *first = p.cursor;
    *type = (struct mb_type){.at = here(&p)};
    if (!mb_is_letter(*first)) {
        mb_fail(err, type->at, "expected a MAP-type, which starts with the name of a class");
        return mb_hint(err, "for example: reader(%%a)");
    }
    while (mb_source_name_length(p.cursor) > 0 || mb_is_digit(*p.cursor) || *p.cursor == '-')
        p.cursor++;
    type->name = mb_source_lower(arena, first, (size_t)(p.cursor - first));
    type->shipped = mb_class_find(type->name);
    type->bare = *mb_source_skip_blanks(p.cursor) != '(';
    if (!type->bare && take(&p, '('))
        MB_TRY(parse_arguments(&p, type));
    MB_TRY(fill_arguments(&p, type));
    type->text = mb_arena_copy_bytes(arena, first, (size_t)(p.cursor - first));

    if (end != NULL)
        *end = p.cursor;
    else if (!take(&p, '#') && *p.cursor != '\0')
        return mb_fail(err, here(&p),
                       type->bare ? "expected '(' after the name of the class"
                                  : "unexpected text after the MAP-type");
    return 0;
}

int mb_argument_parse(struct mb_arena *arena, struct mb_loc at, struct mb_argument *argument,
                      struct mb_err *err)
{
    struct parser p;
    MB_TRY(start(&p, arena, at, err));
    if (*p.cursor != '{')
        p.traps = "";
    MB_TRY(parse_argument(&p, MB_KIND_UNKNOWN, argument));
    p.cursor = mb_source_skip_blanks(p.cursor);
    return *p.cursor == '\0' ? 0 : mb_fail(err, here(&p), "unexpected text after the list");
}
