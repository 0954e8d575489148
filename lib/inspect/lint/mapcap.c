/* Checking a mapcap, with all that it includes and the boxes that it names. */
#include "inspect/lint/lint.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"
#include "core/config/parse/match.h"

/* Each line is compared with all before it. */
enum { COMPARED_MAX = 2000 };

struct item {
    struct mb_mapcap_line line;
    struct mb_type type;
    bool is_default; /* `include defaults` brought it in */
};

struct review {
    struct mb_lint *lint;
    struct mb_arena *arena;
    struct mb_facts facts;
    MB_LIST(struct item) items;
    mb_strings files;
    mb_strings boxes, good_boxes;
    bool trusts, has_entries;
};

static bool holds(const mb_strings *list, const char *text)
{
    MB_EACH(each, list)
        if (mb_equal(*each, text))
            return true;
    return false;
}

static void read_path(struct review *review, const char *path, struct mb_loc at, int depth);

static void add_item(struct review *review, const struct mb_mapcap_line *line, bool is_default)
{
    struct item item = {*line, .is_default = is_default};
    struct mb_err err;
    review->trusts = review->trusts || line->kind == MB_MAPCAP_TRUST;
    review->has_entries = review->has_entries || line->kind == MB_MAPCAP_ENTRY;
    if (line->kind != MB_MAPCAP_TRUST &&
        mb_lint_passes(review->lint, mb_mapcap_type(review->arena, line, &item.type, &err), &err))
        MB_PUSH(review->arena, &review->items, item);
}

/* They are what a user with no mapcap gets. */
static void add_defaults(struct review *review)
{
    struct mb_dirs homeless = *review->lint->dirs;
    homeless.home = NULL;
    homeless.mapcap = NULL;
    const struct mb_mapcap *defaults;
    struct mb_err err;
    int result = mb_mapcap_of_user(mb_config_new(review->arena, &homeless), &defaults, &err);
    if (mb_lint_passes(review->lint, result, &err))
        MB_EACH(line, &defaults->lines)
            add_item(review, *line, true);
}

/* Each line is parsed alone, so that every bad one is reported. */
static void read_line(struct review *review, struct mb_loc at, int depth)
{
    struct mb_err err;
    mb_mapcap_lines lines = {0};
    struct mb_text text = {at.file, at.text, strlen(at.text)};
    int result = mb_mapcap_parse(review->arena, text, review->facts.home, &lines, &err);
    err.at.line = at.line;
    (void)mb_lint_passes(review->lint, result, &err);
    MB_EACH(line, &lines) {
        line->at.line = at.line;
        if (line->kind == MB_MAPCAP_INCLUDE)
            read_path(review, mb_config_beside(review->arena, at.file, line->file), line->at,
                      depth + 1);
        else if (line->kind == MB_MAPCAP_DEFAULTS)
            add_defaults(review);
        else if (line->kind == MB_MAPCAP_USAGE)
            mb_lint_usage(review->lint, mb_config_beside(review->arena, at.file, line->file),
                          line->at);
        else
            add_item(review, line, false);
    }
}

/* The loader reports a cycle, or too many includes. Here it is enough to stop. */
static void read_path(struct review *review, const char *path, struct mb_loc at, int depth)
{
    struct mb_lint *lint = review->lint;
    struct mb_file *file;
    struct mb_source source;
    struct mb_err err;
    if (depth > MB_INCLUDE_DEPTH_MAX || review->files.count > MB_INCLUDES_MAX ||
        holds(&review->files, path))
        return;
    MB_PUSH(review->arena, &review->files, path);
    if (!mb_lint_passes(
            lint, mb_config_read_file(lint->config, path, MB_MAY_BE_DIRECTORY, at, &file, &err),
            &err))
        return;
    MB_EACH(member, &file->members)
        read_path(review, *member, at, depth + 1);
    if (file->error != 0 ||
        !mb_lint_passes(lint, mb_source_open(review->arena, file->text, &source, &err), &err))
        return;
    while (mb_source_next(&source))
        read_line(review, source.at, depth);
}

static bool accepts(struct review *review, const struct mb_type *entry, const struct mb_type *type)
{
    struct mb_err err;
    if (!mb_equal(entry->name, type->name))
        return false;
    int result = mb_type_matches(entry, type, &review->facts, &err);
    return mb_lint_passes(review->lint, result, &err) && result > 0;
}

static bool has_regex(const struct mb_type *type)
{
    MB_EACH(argument, &type->arguments)
        MB_EACH(value, &argument->values)
            if (value->regex)
                return true;
    return false;
}

/* The first entry before `end` that accepts the type. */
static const struct item *first_entry(struct review *review, const struct mb_type *type,
                                      const struct item *end)
{
    for (const struct item *item = review->items.items; item < end; item++)
        if (item->line.kind == MB_MAPCAP_ENTRY && accepts(review, &item->type, type))
            return item;
    return NULL;
}

/* Does `earlier` label that marked name or pattern whenever `later` would? */
static bool labels_first(struct mb_arena *arena, const struct mb_mapcap_line *earlier,
                         const struct mb_mapcap_line *later, const char *name)
{
    if (earlier->kind != MB_MAPCAP_PROGRAM)
        return false;
    MB_EACH(option, &earlier->when)
        if (!holds(&later->when, *option))
            return false;
    if (mb_marked_has_wildcard(name))
        return mb_equal(earlier->name, later->name);
    struct mb_mapcap_line always = *earlier;
    always.when.count = 0;
    const char *plain = mb_marked_to_text(arena, name, strlen(name));
    struct mb_program program = {plain[0] != '/' ? plain : NULL, {plain[0] == '/' ? plain : NULL}};
    return mb_mapcap_labels(&always, &program);
}

static void check_names(struct review *review, const struct item *item)
{
    MB_SCOPED_ARENA(arena);
    for (const char *rest = item->line.name; *rest != '\0';) {
        const char *end = mb_marked_find(rest, ",");
        const char *name = mb_arena_copy_bytes(&arena, rest, (size_t)(end - rest));
        for (const struct item *earlier = review->items.items; earlier < item; earlier++)
            if (labels_first(&arena, &earlier->line, &item->line, name))
                mb_lint_warn(review->lint, MB_FAULT_DEAD, item->line.at,
                             "this never labels %s: the line at %s comes first", name,
                             mb_lint_place(review->lint, earlier->line.at));
        rest = end + (*end == ',');
    }
}

/* Stands in for a regular expression with the widest places that it matches. */
static void add_matches(struct review *review, const struct mb_value *regex, mb_items *values)
{
    static const char *const probes[] = {"reader(/)", "reader(~)", "reader(~/.ssh)"};
    for (size_t i = 0; i < MB_COUNT(probes); i++) {
        struct mb_type probe;
        struct mb_err err;
        struct mb_loc at = {"--type", probes[i]};
        if (mb_type_parse(review->arena, at, MB_AS_LABEL, &probe, NULL, &err) < 0 ||
            (i > 0 && review->facts.home == NULL))
            continue;
        struct mb_value value = *regex;
        struct mb_type entry = probe;
        entry.arguments.items = &(struct mb_argument){{&value, 1, 1}};
        if (accepts(review, &entry, &probe))
            (void)mb_argument_expand(review->arena, probe.arguments.items, &review->facts, values,
                                     &err);
    }
}

static int fill_params(struct review *review, const struct mb_type *type, mb_params *params,
                       struct mb_err *err)
{
    for (size_t i = 0; i < type->arguments.count; i++) {
        struct mb_param param = {0};
        MB_EACH(value, &type->arguments.items[i].values) {
            if (!value->regex)
                MB_TRY(mb_argument_expand(review->arena, &(struct mb_argument){{value, 1, 1}},
                                          &review->facts, &param.values, err));
            else if (mb_type_kind(type, i) == MB_KIND_PATH)
                add_matches(review, value, &param.values);
        }
        MB_PUSH(review->arena, params, param);
    }
    return 0;
}

/* What does the box grant, with the arguments that the line spells out? `named` names the box. */
static void check_box(struct review *review, const struct item *item, const char *path,
                      struct mb_loc named)
{
    struct mb_lint *lint = review->lint;
    if (!holds(&review->boxes, path)) {
        MB_PUSH(review->arena, &review->boxes, path);
        if (mb_lint_box(lint, path, named))
            MB_PUSH(review->arena, &review->good_boxes, path);
    }
    mb_params params = {0};
    struct mb_box box;
    struct mb_err err;
    if (!holds(&review->good_boxes, path) ||
        !mb_lint_passes(lint, fill_params(review, &item->type, &params, &err), &err))
        return;
    int result = mb_lint_read_box(lint, path, item->type.name, params, &box, &err);
    /* An error in the box itself is one that only a run's arguments can settle. */
    if (result == 0)
        mb_lint_wide_rules(lint, &box, &item->line.at);
    else if (err.at.text == item->line.at.text)
        (void)mb_lint_passes(lint, result, &err);
}

static void check_entry(struct review *review, const struct item *item)
{
    const struct item *earlier =
        has_regex(&item->type) ? NULL : first_entry(review, &item->type, item);
    if (earlier != NULL)
        mb_lint_warn(review->lint, MB_FAULT_DEAD, item->line.at,
                     "this entry is never used: the one at %s accepts all that it does",
                     mb_lint_place(review->lint, earlier->line.at));
    check_box(review, item, mb_mapcap_entry_box(review->arena, review->lint->config, &item->line),
              item->line.at);
}

/* A file of labels alone may be meant for another mapcap's entries. */
static void check_label(struct review *review, const struct item *item, bool is_whole)
{
    const struct mb_type *type = &item->type;
    struct mb_config *config = review->lint->config;
    check_names(review, item);
    const struct item *entry = first_entry(review, type, review->items.items + review->items.count);
    if (entry != NULL) {
        check_box(review, item, mb_mapcap_entry_box(review->arena, config, &entry->line),
                  entry->line.at);
    } else if (type->shipped != NULL && (review->trusts || !is_whole)) {
        check_box(review, item,
                  mb_arena_format(review->arena, "%s/%s.box", config->boxes, type->name),
                  item->line.at);
    } else if (type->shipped != NULL) {
        mb_lint_warn(review->lint, MB_FAULT_DEAD, item->line.at,
                     "no entry accepts this label; begin the file with: include defaults");
    } else if (mb_class_guess(type->name) != NULL) {
        mb_lint_warn(review->lint, MB_FAULT_DEAD, item->line.at,
                     "no entry accepts the class '%s'; did you mean '%s'?", type->name,
                     mb_class_guess(type->name));
    } else if (is_whole || review->trusts) {
        mb_lint_warn(review->lint, MB_FAULT_DEAD, item->line.at,
                     "no entry accepts the class '%s', which is not a shipped one", type->name);
    }
}

void mb_lint_mapcap(struct mb_lint *lint, const char *path)
{
    struct review review = {lint, lint->arena, {.home = lint->dirs->home}};
    size_t errors = lint->errors;
    read_path(&review, path, MB_NOWHERE, 0);
    const struct mb_mapcap *loaded;
    struct mb_err err;
    int result = mb_mapcap_load(lint->config, path, 0, &loaded, &err);
    /* Only the loader finds a cycle, or too many includes. */
    if (result < 0 && lint->errors == errors) {
        (void)mb_lint_passes(lint, result, &err);
        return;
    }
    bool is_whole = review.has_entries || mb_equal(mb_path_base(path), ".mapcap");
    if (review.items.count > COMPARED_MAX) {
        mb_lint_warn(lint, MB_FAULT_UNCHECKED, review.items.items[COMPARED_MAX].line.at,
                     "past %d entries and labels, only the syntax is checked", COMPARED_MAX);
        review.items.count = COMPARED_MAX;
    }
    MB_EACH(item, &review.items) {
        if (item->line.kind == MB_MAPCAP_PROGRAM)
            check_label(&review, item, is_whole);
        else if (!item->is_default)
            check_entry(&review, item);
    }
}
