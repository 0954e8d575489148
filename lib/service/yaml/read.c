/* From a file's bytes, through libyaml's events, to the tree. */
#include "service/yaml/document.h"

#include "base/bytes.h"
#include "base/fd.h"
#include "base/text.h"
#include "core/config/parse/source.h"

#include <fcntl.h>
#include <yaml.h>

struct weight {
    size_t nodes, text;
};

struct anchor {
    const char *name;
    struct mb_yaml node;
    struct weight weight;
};

struct reading {
    struct mb_arena *arena;
    const char *path;
    mb_strings lines;
    struct spot {
        size_t line, column;
        const char *cursor;
    } last;               /* so that a long line is walked once, not for each value on it */
    struct mb_bytes text; /* the lines, each with one LF */
    yaml_parser_t parser;
    yaml_event_t event;
    MB_LIST(struct anchor) anchors;
    struct weight weight;
    struct mb_err *err;
};

/* libyaml counts from 0, and in characters. */
static struct mb_loc place_of(struct reading *reading, yaml_mark_t mark)
{
    if (reading->lines.count == 0)
        return (struct mb_loc){reading->path, .line = 1};
    if (mark.line >= reading->lines.count)
        mark = (yaml_mark_t){.line = reading->lines.count - 1, .column = SIZE_MAX};
    const char *line = reading->lines.items[mark.line];
    struct spot *last = &reading->last;
    if (last->cursor == NULL || last->line != mark.line || last->column > mark.column)
        *last = (struct spot){mark.line, 0, line};
    for (; last->column < mark.column && *last->cursor != '\0'; last->column++)
        do
            last->cursor++;
        while ((*last->cursor & 0xc0) == 0x80);
    return mb_loc_of((struct mb_loc){reading->path, line, (int)mark.line + 1}, last->cursor);
}

static int fail_at_byte(struct reading *reading)
{
    size_t offset = reading->parser.problem_offset, line = 0;
    while (line + 1 < reading->lines.count && offset > strlen(reading->lines.items[line]))
        offset -= strlen(reading->lines.items[line++]) + 1;
    struct mb_loc at = place_of(reading, (yaml_mark_t){.line = line});
    at.column = (int)offset + 1;
    mb_fail(reading->err, at, "bad YAML: %s", reading->parser.problem);
    return mb_hint(reading->err, "save the file as UTF-8; write a control character as \"\\x1b\"");
}

static int fail_syntax(struct reading *reading)
{
    const yaml_parser_t *parser = &reading->parser;
    struct mb_err *err = reading->err;
    if (parser->error == YAML_READER_ERROR)
        return fail_at_byte(reading);
    struct mb_loc at = place_of(reading, parser->problem_mark);
    const char *line = at.text != NULL ? at.text : "";
    mb_fail(err, at, "bad YAML: %s", parser->problem != NULL ? parser->problem : "out of memory");
    if (line[strspn(line, " ")] == '\t')
        return mb_hint(err, "indent with spaces: YAML allows no tab there");
    if (mb_starts_with(line, "```"))
        return mb_hint(err, "remove the lines of backticks, which are Markdown's");
    if (strstr(line, "\xc2\xa0") != NULL)
        return mb_hint(err, "this line holds a no-break space; type a plain one");
    if (parser->context != NULL && parser->context_mark.line != parser->problem_mark.line)
        return mb_hint(err, "%s that starts on line %zu", parser->context,
                       parser->context_mark.line + 1);
    return mb_hint(err, "text that holds a colon, a backslash or a bracket is safe in '...'");
}

static int advance(struct reading *reading)
{
    yaml_event_delete(&reading->event);
    return yaml_parser_parse(&reading->parser, &reading->event) ? 0 : fail_syntax(reading);
}

static int weigh(struct reading *reading, struct weight more, struct mb_loc at)
{
    reading->weight.nodes += more.nodes;
    reading->weight.text += more.text;
    if (reading->weight.nodes > MB_YAML_NODES_MAX)
        return mb_fail(reading->err, at,
                       "the file exceeds the limit of %d values, aliases included",
                       MB_YAML_NODES_MAX);
    if (reading->weight.text > MB_YAML_TEXT_MAX)
        return mb_fail(reading->err, at, "with its aliases, the text exceeds the limit of %d bytes",
                       MB_YAML_TEXT_MAX);
    return 0;
}

static int read_alias(struct reading *reading, struct mb_yaml *node)
{
    const char *name = (const char *)reading->event.data.alias.anchor;
    struct mb_loc at = node->at;
    for (size_t i = reading->anchors.count; i-- > 0;) {
        if (mb_equal(reading->anchors.items[i].name, name)) {
            *node = reading->anchors.items[i].node;
            node->at = at;
            return weigh(reading, reading->anchors.items[i].weight, at);
        }
    }
    mb_fail(reading->err, at, "no anchor &%.80s is complete before this alias", name);
    return mb_hint(reading->err, "put text that starts with * in quotes");
}

static int read_scalar(struct reading *reading, struct mb_yaml *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    node->length = reading->event.data.scalar.length;
    node->text = mb_arena_copy_bytes(reading->arena, (const char *)reading->event.data.scalar.value,
                                     node->length);
    for (size_t i = 0; reading->event.data.scalar.plain_implicit && i < MB_COUNT(nulls); i++)
        node->is_null = node->is_null || mb_equal(node->text, nulls[i]);
    return weigh(reading, (struct weight){.text = node->length}, node->at);
}

static int read_node(struct reading *reading, int depth, struct mb_yaml *node);

static int read_sequence(struct reading *reading, int depth, struct mb_yaml *node)
{
    for (;;) {
        struct mb_yaml member;
        MB_TRY(advance(reading));
        if (reading->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        MB_TRY(read_node(reading, depth + 1, &member));
        MB_PUSH(reading->arena, &node->members, member);
    }
}

static int add_member(struct reading *reading, struct mb_yaml *mapping, struct mb_yaml member)
{
    if (mapping->members.count == MB_YAML_KEYS_MAX)
        return mb_fail(reading->err, member.key->at,
                       "this exceeds the limit of %d keys in a mapping", MB_YAML_KEYS_MAX);
    MB_PUSH(reading->arena, &mapping->members, member);
    return 0;
}

/* What `<<` means: the keys that `mapping` lacks come from `source`, or from each in its list. */
static int merge(struct reading *reading, struct mb_yaml *mapping, const struct mb_yaml *source)
{
    bool several = source->kind == MB_SEQUENCE;
    for (size_t i = 0; i < (several ? source->members.count : 1); i++) {
        const struct mb_yaml *one = several ? &source->members.items[i] : source;
        MB_TRY(mb_yaml_expect(one, MB_MAPPING, reading->err));
        MB_EACH(member, &one->members)
            if (mb_yaml_member(mapping, member->key->text) == NULL)
                MB_TRY(add_member(reading, mapping, *member));
    }
    return 0;
}

static int read_key(struct reading *reading, int depth, struct mb_yaml *key)
{
    const char *text;
    char character[4];
    MB_TRY(read_node(reading, depth, key));
    key->is_null = false;
    MB_TRY(mb_yaml_text(key, &text, reading->err));
    if (key->at.text == NULL)
        return 0;
    /* Indentation that was pasted from a page would become part of the key. */
    const char *cursor = key->at.text + key->at.column - 1;
    return mb_source_take_character(key->at, &cursor, false, character, reading->err);
}

static int read_mapping(struct reading *reading, int depth, struct mb_yaml *node)
{
    struct mb_yaml merged = {0};
    for (;;) {
        struct mb_yaml member, *key = MB_NEW(reading->arena, struct mb_yaml);
        MB_TRY(advance(reading));
        if (reading->event.type == YAML_MAPPING_END_EVENT)
            return merged.key != NULL ? merge(reading, node, &merged) : 0;
        MB_TRY(read_key(reading, depth + 1, key));
        bool merges = mb_equal(key->text, "<<");
        const struct mb_yaml *earlier = merges ? &merged : mb_yaml_member(node, key->text);
        if (earlier != NULL && earlier->key != NULL)
            return mb_fail(reading->err, key->at, "the key '%.80s' is already on line %d",
                           key->text, earlier->key->at.line);
        MB_TRY(advance(reading));
        MB_TRY(read_node(reading, depth + 1, &member));
        member.key = key;
        if (merges)
            merged = member;
        else
            MB_TRY(add_member(reading, node, member));
    }
}

static const char *keep(struct reading *reading, const yaml_char_t *text)
{
    return text != NULL ? mb_arena_copy(reading->arena, (const char *)text) : NULL;
}

/* Starts at the node's first event, and ends at its last. */
static int read_node(struct reading *reading, int depth, struct mb_yaml *node)
{
    const yaml_event_t *event = &reading->event;
    struct weight before = reading->weight;
    const char *anchor;
    *node = (struct mb_yaml){.at = place_of(reading, event->start_mark), .text = ""};
    if (depth > MB_YAML_DEPTH_MAX)
        return mb_fail(reading->err, node->at, "this is nested beyond the limit of %d levels",
                       MB_YAML_DEPTH_MAX);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reading, node);
    MB_TRY(weigh(reading, (struct weight){.nodes = 1}, node->at));
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = keep(reading, event->data.scalar.anchor);
        node->tag = keep(reading, event->data.scalar.tag);
        MB_TRY(read_scalar(reading, node));
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = keep(reading, event->data.sequence_start.anchor);
        node->tag = keep(reading, event->data.sequence_start.tag);
        node->kind = MB_SEQUENCE;
        MB_TRY(read_sequence(reading, depth, node));
    } else {
        anchor = keep(reading, event->data.mapping_start.anchor);
        node->tag = keep(reading, event->data.mapping_start.tag);
        node->kind = MB_MAPPING;
        MB_TRY(read_mapping(reading, depth, node));
    }
    if (node->tag != NULL && mb_equal(node->tag, YAML_STR_TAG))
        node->tag = NULL;
    if (anchor == NULL)
        return 0;
    if (reading->anchors.count == MB_YAML_KEYS_MAX)
        return mb_fail(reading->err, node->at, "this exceeds the limit of %d anchors",
                       MB_YAML_KEYS_MAX);
    struct weight own = {reading->weight.nodes - before.nodes, reading->weight.text - before.text};
    MB_PUSH(reading->arena, &reading->anchors, (struct anchor){anchor, *node, own});
    return 0;
}

static int read_stream(struct reading *reading, struct mb_yaml *root)
{
    *root = (struct mb_yaml){MB_SCALAR, place_of(reading, (yaml_mark_t){0}), "", .is_null = true};
    MB_TRY(advance(reading)); /* the stream's start */
    MB_TRY(advance(reading));
    if (reading->event.type == YAML_STREAM_END_EVENT)
        return 0;
    MB_TRY(advance(reading));
    MB_TRY(read_node(reading, 0, root));
    MB_TRY(advance(reading)); /* the document's end */
    MB_TRY(advance(reading));
    if (reading->event.type == YAML_STREAM_END_EVENT)
        return 0;
    return mb_fail(reading->err, place_of(reading, reading->event.start_mark),
                   "a second YAML document starts here, and a file may hold only one");
}

static int read_lines(struct reading *reading)
{
    MB_SCOPED_BYTES(saved);
    struct mb_source source;
    struct mb_loc at = {reading->path};
    MB_OWNED_FD file = mb_checked(open(reading->path, O_RDONLY | O_NOCTTY | O_CLOEXEC));
    int result = file < 0 ? file : mb_bytes_read(&saved, file, MB_FILE_BYTES_MAX);
    if (result < 0 && result != -EFBIG)
        return mb_fail_errno(reading->err, at, -result, "cannot read the file");
    /* A length past the limit is refused before any byte is looked at. */
    struct mb_text text = {reading->path, mb_bytes_text(&saved),
                           result < 0 ? SIZE_MAX : saved.size};
    MB_TRY(mb_source_open(reading->arena, text, &source, reading->err));
    while (mb_source_next(&source)) {
        MB_PUSH(reading->arena, &reading->lines, source.at.text);
        mb_bytes_add(&reading->text, source.at.text, strlen(source.at.text));
        mb_bytes_add(&reading->text, "\n", 1);
    }
    return 0;
}

int mb_yaml_read(struct mb_arena *arena, const char *path, const struct mb_yaml **root,
                 struct mb_err *err)
{
    struct reading reading = {arena, mb_arena_copy(arena, path), .err = err};
    struct mb_yaml *node = MB_NEW(arena, struct mb_yaml);
    *root = node;
    MB_TRY(read_lines(&reading));
    if (!yaml_parser_initialize(&reading.parser))
        abort();
    yaml_parser_set_encoding(&reading.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reading.parser, (const yaml_char_t *)mb_bytes_text(&reading.text),
                                 reading.text.size);
    int result = read_stream(&reading, node);
    yaml_event_delete(&reading.event);
    yaml_parser_delete(&reading.parser);
    mb_bytes_free(&reading.text);
    return result;
}
