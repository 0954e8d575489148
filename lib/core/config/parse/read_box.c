#include "core/config/parse/read_box.h"

#include "base/text.h"
#include "core/config/parse/internal.h"
#include "core/config/parse/limit.h"
#include "core/config/parse/word.h"

#include <strings.h>

/* How many times over a box may use each value of its parameters. */
enum { USES_PER_VALUE = 16 };

static int read_include(struct mb_reader *reader);

static const struct command {
    const char *name;
    int (*read)(struct mb_reader *reader);
    const char *usage;
} commands[] = {
    {"path", mb_read_path, "path allow|deny read,write,exec,stat PATH..."},
    {"define", mb_read_define, "define NAME VALUE..."},
    {"params", mb_read_params, "params NAME..."},
    {"putenv", mb_read_putenv, "putenv NAME[=VALUE]..."},
    {"include", read_include, "include FILE"},
    {"rename", mb_read_rename, "rename [read|write|read,write] FROM TO"},
    {"connect", mb_read_connect,
     "connect allow|deny, then tcp|udp|* HOSTS:PORTS, unix PATH, display or clipboard"},
    {"accept", mb_read_accept, "accept allow|deny tcp|udp|* HOSTS:PORTS"},
    {"feature", mb_read_feature, "feature allow|deny NAME[,NAME]..."},
    {"tolerate", mb_read_tolerate, "tolerate metadata"},
    {"umask", mb_read_umask, "umask 077"},
    {"limit", mb_read_limit, "limit NAME VALUE"},
    {"childbox", mb_read_childbox, "childbox CLASS[,CLASS]..."},
    {"keepbox", mb_read_keepbox, "keepbox PATH..."},
    {"mapfile", mb_read_mapfile, "mapfile FILE"},
    {"companion", mb_read_companion, "companion NAME..."},
};

/* Collects the words of the command that starts on the current line. */
static int read_words(struct mb_reader *reader, struct mb_source *source)
{
    struct mb_lexer lexer = {reader->arena,  reader->err,        reader->input->home,
                             .macros = true, .line = source->at, .cursor = source->at.text};
    reader->words.count = 0;
    reader->taken = 0;
    while (!mb_lexer_done(&lexer)) {
        if (mb_lexer_continues(&lexer)) {
            if (!mb_source_next(source))
                break;
            lexer.line = source->at;
            lexer.cursor = source->at.text;
            continue;
        }
        struct mb_item word;
        MB_TRY(mb_lexer_take_word(&lexer, &word));
        MB_TRY(mb_macro_spend(reader, strlen(word.text), *word.at));
        MB_PUSH(reader->arena, &reader->words, word);
        reader->end = mb_loc_of(lexer.line, lexer.cursor);
    }
    return 0;
}

static int check_no_more(struct mb_reader *reader)
{
    if (!mb_reader_has_words(reader))
        return 0;
    mb_fail(reader->err, *reader->words.items[reader->taken].at, "unexpected word");
    return mb_hint(reader->err, "write: %s", reader->usage);
}

/* People leave out the first word of a rule, as in `deny read FILE`. */
static int check_not_verdict(struct mb_reader *reader)
{
    struct mb_item first = reader->words.items[0];
    const char *word = mb_reader_plain(reader, first);
    if (strcasecmp(word, "allow") != 0 && strcasecmp(word, "deny") != 0)
        return 0;
    mb_fail(reader->err, *first.at, "expected path, connect, accept or feature before '%s'", word);
    return mb_hint(reader->err, "for a file, write: path %s read FILE", word);
}

static int read_command(struct mb_reader *reader)
{
    MB_TRY(check_not_verdict(reader));
    const char *names[MB_COUNT(commands) + 1] = {0};
    for (size_t i = 0; i < MB_COUNT(commands); i++)
        names[i] = commands[i].name;
    int index = mb_reader_next_keyword(reader, "command", names);
    MB_TRY(index);
    reader->usage = commands[index].usage;
    MB_TRY(commands[index].read(reader));
    return check_no_more(reader);
}

static int read_text(struct mb_reader *reader, struct mb_text text, int lines_before)
{
    struct mb_source source;
    MB_TRY(mb_source_open(reader->arena, text, &source, reader->err));
    source.at.line = lines_before;
    while (mb_source_next(&source)) {
        MB_TRY(read_words(reader, &source));
        if (reader->words.count > 0)
            MB_TRY(read_command(reader));
    }
    return 0;
}

static int read_include(struct mb_reader *reader)
{
    struct mb_item file;
    MB_TRY(mb_reader_next_single(reader, "a file", &file));
    MB_TRY(check_no_more(reader));
    if (reader->depth == MB_INCLUDE_DEPTH_MAX) {
        mb_fail(reader->err, *file.at, "includes nest more than %d deep", MB_INCLUDE_DEPTH_MAX);
        return mb_hint(reader->err, "look for a cycle: does %s include itself?", file.text);
    }
    if (++reader->includes > MB_INCLUDES_MAX)
        return mb_fail(reader->err, *file.at, "a box may include at most %d files",
                       MB_INCLUDES_MAX);
    struct mb_text text;
    const struct mb_box_input *input = reader->input;
    MB_TRY(input->include(input->context, file.text, *file.at, &text, reader->err));
    MB_TRY(mb_macro_spend(reader, text.length / 4, *file.at));
    reader->depth++;
    MB_TRY(read_text(reader, text, 0));
    reader->depth--;
    return 0;
}

static int define_home(struct mb_reader *reader, const char *home)
{
    struct mb_macro macro = {"HOME"};
    MB_PUSH(reader->arena, &macro.values,
            (struct mb_item){mb_marked_from_text(reader->arena, home, strlen(home)),
                             mb_loc_keep(reader->arena, (struct mb_loc){"$HOME"})});
    return mb_macro_set(reader, macro, MB_NOWHERE);
}

int mb_read_box(struct mb_arena *arena, const struct mb_box_input *input, struct mb_box *box,
                struct mb_err *err)
{
    *box = (struct mb_box){0};
    struct mb_reader reader = {arena, err, input, box, .budget = MB_EXPANSION_BYTES_MAX};
    for (size_t i = 0; i < input->params.count; i++) {
        mb_items values = input->params.items[i].values;
        MB_EACH(value, &values)
            reader.budget += USES_PER_VALUE * (strlen(value->text) + MB_VALUE_COST);
    }
    if (input->home != NULL)
        MB_TRY(define_home(&reader, input->home));

    for (size_t i = 0; i < input->texts.count; i++)
        MB_TRY(read_text(&reader, input->texts.items[i], 0));
    for (size_t i = 0; i < input->rules.count; i++) {
        const char *rule = input->rules.items[i];
        MB_TRY(read_text(&reader, (struct mb_text){"--rule", rule, strlen(rule)}, (int)i));
    }
    MB_EACH(limit, &input->limits)
        MB_TRY(mb_limit_add_option(arena, *limit, box, err));

    if (input->class_name == NULL && input->params.count > 0 && reader.params_at == NULL)
        return mb_fail(err, (struct mb_loc){"--param"}, "the box has no params line");
    return 0;
}
