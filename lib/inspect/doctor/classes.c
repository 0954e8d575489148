/* The classes, described from their shipped boxes so that the two cannot drift apart. */
#include "inspect/doctor/doctor.h"

#include "base/text.h"
#include "core/config/lookup/config.h"
#include "inspect/explain/clauses.h"
#include "inspect/lint/lint.h"
#include "output/print.h"

#include <ctype.h>

/* The comment that opens the box, less the class's usage. */
static void print_summary(struct mb_arena *arena, const struct mb_class *class, struct mb_text text,
                          FILE *out)
{
    struct mb_source source;
    struct mb_err ignored;
    const char *opening = mb_arena_format(arena, "# %s: ", class->usage);
    (void)mb_source_open(arena, text, &source, &ignored);
    char *summary = mb_arena_copy(arena, "");
    while (mb_source_next(&source) && source.at.text[0] == '#') {
        size_t skipped = mb_starts_with(source.at.text, opening) ? strlen(opening) : 1;
        summary = mb_arena_format(arena, "%s%s%s", summary, summary[0] != '\0' ? " " : "",
                                  mb_source_skip_blanks(source.at.text + skipped));
    }
    summary[0] = (char)toupper((unsigned char)summary[0]);
    mb_print_wrapped(out, 2, 2, summary);
}

/* Each parameter gets a value that parses; what is printed is the word that uses it. */
static mb_params sample_params(struct mb_arena *arena, const struct mb_class *class)
{
    static const struct mb_loc sample = {"--type"};
    mb_params params = {0};
    for (size_t i = 0; i < class->count; i++) {
        struct mb_param param = {class->params[i].name};
        const char *value = class->params[i].kind == MB_KIND_PORT ? "1" : param.name;
        MB_PUSH(arena, &param.values, (struct mb_item){value, &sample, .given = true});
        MB_PUSH(arena, &params, param);
    }
    return params;
}

/* "$host:$port" is shown as "host:port". A macro of common.box keeps its sign. */
static const char *word_at(struct mb_arena *arena, const struct mb_loc *at)
{
    const char *start = at->text + at->column - 1;
    size_t length = strcspn(start, " \t");
    char *word = mb_arena_alloc(arena, length + 1, 1), *out = word;
    for (size_t i = 0; i < length; i++)
        if (start[i] != '$' || start[i + 1] == '_')
            *out++ = start[i];
    return word;
}

static void print_grants(struct mb_arena *arena, const struct mb_box *box, const char *file,
                         FILE *out)
{
    mb_clauses clauses = {0};
    MB_EACH(line, &box->paths)
        if (line == box->paths.items || line->at != line[-1].at)
            MB_PUSH(arena, &clauses,
                    (struct mb_clause){"path", .target = line->name.path, .at = line->at,
                                       .words = mb_rights_words(arena, line->allow, line->rights)});
    mb_clauses_add_box(arena, box, &clauses);

    const char *heading = "", *line = "";
    MB_EACH(clause, &clauses) {
        if (!mb_equal(clause->at->file, file))
            continue;
        bool opens = !mb_equal(heading, clause->words);
        if (opens) {
            mb_print_wrapped(out, 4, 8, line);
            line = heading = clause->words;
        }
        bool as_written = mb_equal(clause->kind, "path") || clause->protocols != 0;
        if (clause->target != NULL)
            line = mb_arena_format(arena, "%s%s %s", line, opens ? ":" : ",",
                                   as_written ? word_at(arena, clause->at) : clause->target);
    }
    mb_print_wrapped(out, 4, 8, line);
    fputc('\n', out);
}

static int print_class(struct mb_lint *reader, const struct mb_class *class, FILE *out,
                       struct mb_err *err)
{
    struct mb_arena *arena = reader->arena;
    const char *path = mb_arena_format(arena, "%s/%s.box", reader->config->boxes, class->name);
    struct mb_file *file;
    struct mb_box box;
    MB_TRY(mb_config_read_file(reader->config, path, 0, MB_NOWHERE, &file, err));
    MB_TRY(mb_lint_read_box(reader, path, class->name, sample_params(arena, class), &box, err));
    mb_print(out, MB_STRONG, "%s\n", class->usage);
    print_summary(arena, class, file->text, out);
    print_grants(arena, &box, path, out);
    return 0;
}

int mb_classes_print(struct mb_arena *arena, const struct mb_dirs *dirs, const char *only,
                     FILE *out, struct mb_err *err)
{
    struct mb_lint reader = {arena, dirs, mb_config_new(arena, dirs)};
    const char *name = only != NULL ? mb_source_lower(arena, only, strcspn(only, "(")) : NULL;
    if (name != NULL && mb_class_find(name) == NULL) {
        const char *meant = mb_class_guess(name);
        (void)mb_fail(err, MB_NOWHERE, "there is no class \"%s\"", only);
        return meant != NULL ? mb_hint(err, "did you mean '%s'?", meant)
                             : mb_hint(err, "mapbox classes lists them all");
    }
    for (size_t i = 0; i < MB_CLASS_COUNT; i++)
        if (name == NULL || mb_equal(name, mb_classes[i].name))
            MB_TRY(print_class(&reader, &mb_classes[i], out, err));
    fputs("Every class may read system software, and has a private /tmp. Each $_NAME is a\n"
          "list of system files, defined in ",
          out);
    mb_print(out, MB_PLAIN, "%s/common.box.\n", reader.config->boxes);
    return 0;
}
