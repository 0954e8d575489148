/* The commands that name files. */
#include "base/text.h"
#include "core/config/parse/internal.h"
#include "core/config/parse/word.h"

#include <strings.h>

enum { EXCEPTIONS_MAX = 256 };

typedef MB_LIST(struct mb_path_line) path_lines;

static int next_rights(struct mb_reader *reader)
{
    static const char *const names[] = {"read", "write", "exec", "stat", NULL};
    static const int bits[] = {MB_READ, MB_WRITE, MB_EXEC, MB_STAT};
    struct mb_item word;
    MB_TRY(mb_reader_next_joined(reader, "rights, such as read,write", &word));
    mb_items pieces = mb_word_split_commas(reader->arena, word);
    struct mb_loc at = *word.at;
    int rights = 0;
    MB_EACH(piece, &pieces) {
        const char *written = strstr(at.text + at.column - 1, piece->text);
        at = written != NULL ? mb_loc_of(at, written) : at;
        int index =
            mb_source_keyword(mb_reader_plain(reader, *piece), names, "right", at, reader->err);
        MB_TRY(index);
        rights |= bits[index];
    }
    return rights != 0 ? rights : mb_fail(reader->err, at, "expected rights, such as read,write");
}

static int check_value(struct mb_reader *reader, struct mb_item value, struct mb_loc at, bool allow)
{
    if (value.text[0] != '/' && !value.given && !mb_loc_is_option(at)) {
        mb_fail(reader->err, at, "'%.200s' is a relative path", mb_reader_plain(reader, value));
        if (value.text[0] == '%')
            return mb_hint(reader->err, "a box takes meta-values only through its params");
        return mb_hint(reader->err, "start it with / or ~/, and quote a name that holds blanks");
    }
    if (value.quoted_star && !allow) {
        mb_fail(reader->err, at, "a * in quotes is no wildcard, so this would deny too little");
        return mb_hint(reader->err, "move it out of the quotes, or write \\* for a real asterisk");
    }
    return 0;
}

static int add_names(struct mb_reader *reader, struct mb_item word, bool allow, path_lines *lines)
{
    mb_items values = {0};
    MB_TRY(mb_macro_expand_word(reader, word, &values));
    MB_EACH(value, &values) {
        struct mb_path_line line = {.at = word.at, .allow = allow};
        MB_TRY(check_value(reader, *value, *word.at, allow));
        MB_TRY(mb_item_name(reader->arena, *value, &line.name, reader->err));
        MB_PUSH(reader->arena, lines, line);
    }
    return 0;
}

static int rest_of_names(struct mb_reader *reader, bool allow, path_lines *lines)
{
    mb_items words = mb_reader_rest_of_list(reader);
    if (words.count == 0)
        return mb_reader_missing(reader, "a path");
    MB_EACH(word, &words)
        MB_TRY(add_names(reader, *word, allow, lines));
    return 0;
}

/* Sets `*name` to NULL if the word stands for nothing. */
static int next_one_name(struct mb_reader *reader, const char *what, const struct mb_name **name)
{
    struct mb_item word;
    path_lines lines = {0};
    MB_TRY(mb_reader_next_word(reader, what, &word));
    MB_TRY(add_names(reader, word, true, &lines));
    *name = lines.count > 0 ? &lines.items[0].name : NULL;
    if (lines.count > 1 || (*name != NULL && (*name)->pattern != NULL))
        return mb_fail(reader->err, *word.at, "%s must be one name, with no wildcard", what);
    return 0;
}

/* The index of the next keyword `except`, or the number of words. It is judged by the line's own
 * text, so that a quoted word, or a macro's value, is always a name; and so is the last word. */
static size_t find_except(const struct mb_reader *reader)
{
    for (size_t i = reader->taken; i + 1 < reader->words.count; i++) {
        const struct mb_item *word = &reader->words.items[i];
        if (strcasecmp(word->text, "except") == 0 &&
            strncasecmp(word->at->text + word->at->column - 1, "except", strlen("except")) == 0)
            return i;
    }
    return reader->words.count;
}

static int names_before_except(struct mb_reader *reader, bool allow, path_lines *lines)
{
    size_t all = reader->words.count;
    reader->words.count = find_except(reader);
    int result = 0;
    if (reader->words.count == reader->taken && reader->taken < all)
        result = mb_fail(reader->err, *reader->words.items[reader->taken].at,
                         "expected a path before 'except'");
    else
        result = rest_of_names(reader, allow, lines);
    reader->words.count = all;
    return result;
}

static int read_exceptions(struct mb_reader *reader, bool allow, path_lines *exceptions)
{
    struct mb_loc keyword = *reader->words.items[reader->taken++].at;
    if (allow) {
        mb_fail(reader->err, keyword, "only a deny can have 'except'");
        return mb_hint(reader->err, "add a 'path deny' line for these names; or, if a file is "
                                    "called except, quote its name");
    }
    size_t second = find_except(reader);
    if (second < reader->words.count)
        return mb_fail(reader->err, *reader->words.items[second].at,
                       "a line has only one 'except'");
    MB_TRY(rest_of_names(reader, true, exceptions));
    if (exceptions->count > EXCEPTIONS_MAX)
        return mb_fail(reader->err, keyword, "a line may have at most %d exceptions",
                       EXCEPTIONS_MAX);
    return 0;
}

int mb_read_path(struct mb_reader *reader)
{
    int allow = mb_reader_next_verdict(reader);
    MB_TRY(allow);
    int rights = next_rights(reader);
    MB_TRY(rights);
    path_lines lines = {0}, exceptions = {0};
    MB_TRY(names_before_except(reader, allow, &lines));
    if (mb_reader_has_words(reader))
        MB_TRY(read_exceptions(reader, allow, &exceptions));
    MB_EACH(line, &lines) {
        line->except = exceptions.items;
        line->except_count = exceptions.count;
        line->rights = (unsigned)rights;
        MB_PUSH(reader->arena, &reader->box->paths, *line);
    }
    return 0;
}

int mb_read_rename(struct mb_reader *reader)
{
    struct mb_rename_line line = {.at = reader->words.items[0].at};
    if (reader->words.count > 3 && mb_is_letter(reader->words.items[1].text[0])) {
        int modes = next_rights(reader);
        MB_TRY(modes);
        if (modes & ~(MB_READ | MB_WRITE))
            return mb_fail(reader->err, *reader->words.items[1].at,
                           "rename takes read, write or both");
        line.modes = (unsigned)modes;
    }
    const struct mb_name *from = NULL, *to = NULL;
    MB_TRY(next_one_name(reader, "the name to redirect", &from));
    MB_TRY(next_one_name(reader, "the file to use instead", &to));
    if (from == NULL)
        return 0;
    if (to == NULL)
        return mb_fail(reader->err, *reader->words.items[reader->taken - 1].at,
                       "this stands for nothing, so %.200s would not be redirected", from->path);
    line.from = *from;
    line.to = *to;
    MB_PUSH(reader->arena, &reader->box->renames, line);
    return 0;
}

int mb_read_sockets(struct mb_reader *reader, bool allow)
{
    path_lines lines = {0};
    MB_TRY(rest_of_names(reader, allow, &lines));
    MB_EACH(line, &lines)
        MB_PUSH(reader->arena, &reader->box->sockets,
                (struct mb_unix_line){line->name, line->at, allow});
    return 0;
}

int mb_read_mapfile(struct mb_reader *reader)
{
    if (reader->box->mapfile != NULL)
        return mb_fail(reader->err, *reader->words.items[0].at, "a box has only one mapfile");
    return next_one_name(reader, "the mapfile", &reader->box->mapfile);
}

int mb_read_keepbox(struct mb_reader *reader)
{
    path_lines lines = {0};
    MB_TRY(rest_of_names(reader, true, &lines));
    MB_EACH(line, &lines)
        MB_PUSH(reader->arena, &reader->box->keepbox_paths, line->name);
    return 0;
}

int mb_read_companion(struct mb_reader *reader)
{
    do {
        struct mb_item word;
        MB_TRY(mb_reader_next_single(reader, "the name of a companion", &word));
        const char *percent = strchr(word.text, '%');
        if (percent == NULL || strchr(percent + 1, '%') != NULL || strchr(word.text, '/') != NULL ||
            mb_equal(word.text, "%"))
            return mb_fail(reader->err, *word.at,
                           "a companion is a name with one %% and no slash, such as %%~");
        struct mb_loc companion = *word.at;
        companion.text = word.text;
        companion.column = 0;
        MB_PUSH(reader->arena, &reader->box->companions, companion);
    } while (mb_reader_has_words(reader));
    return 0;
}
