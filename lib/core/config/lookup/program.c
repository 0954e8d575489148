/* Finding a program's label: a `program` line in a mapcap, or else its provider's claim. */
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/internal.h"

#include <errno.h>
#include <stdlib.h>

struct search {
    struct mb_arena *arena;
    struct mb_config *config;
    const struct mb_command *command;
    struct mb_program program;
    const char *usage;                 /* the usage line that `program.parsed` came from */
    const struct mb_mapcap_line *line; /* the label, once it is found */
    struct mb_err *err;
};

/* Parses the arguments as the usage file of `line` declares them, if it declares the program. */
static int parse_arguments(struct search *s, const struct mb_mapcap_line *line)
{
    if (line->usage == s->usage)
        return 0;
    s->usage = line->usage;
    s->program.parsed = NULL;
    if (line->usage == NULL || s->program.argv == NULL)
        return 0;
    struct mb_file *file;
    struct mb_usage *usage = MB_NEW(s->arena, struct mb_usage);
    const char *name = s->program.name ? s->program.name : mb_path_base(s->program.paths[0]);
    MB_TRY(mb_config_read_file(s->config, mb_config_beside(s->arena, line->at.file, line->usage), 0,
                               line->at, &file, s->err));
    MB_TRY(mb_usage_read(s->arena, file->text, name, usage, s->err));
    if (!usage->declared)
        return 0;
    if (usage->style & MB_STYLE_POSIX && getenv("POSIXLY_CORRECT") != NULL)
        usage->style |= MB_STYLE_ORDERED;
    MB_EACH(preset, &usage->presets)
        preset->value = getenv(preset->variable);
    struct mb_command_line *parsed = MB_NEW(s->arena, struct mb_command_line);
    s->program.parsed = parsed;
    int result = mb_command_line_parse(s->arena, usage, s->program.argv, parsed, s->err);
    return result == -EPERM ? mb_refuse_undeclared(s->command, s->err) : result;
}

/* This and the next do nothing once a label is found. */
static int search_mapcap(struct search *s, const char *path, unsigned flags)
{
    const struct mb_mapcap *mapcap;
    if (s->line != NULL)
        return 0;
    MB_TRY(path != NULL ? mb_mapcap_load(s->config, path, flags, &mapcap, s->err)
                        : mb_mapcap_of_user(s->config, &mapcap, s->err));
    for (size_t i = 0; s->line == NULL && i < mapcap->lines.count; i++) {
        const struct mb_mapcap_line *line = mapcap->lines.items[i];
        if (!mb_mapcap_names(line, &s->program))
            continue;
        MB_TRY(parse_arguments(s, line));
        s->line = mb_mapcap_labels(line, &s->program) ? line : NULL;
    }
    return 0;
}

static int search_all(struct search *s, const char *mapfile)
{
    struct mb_config *config = s->config;
    s->usage = NULL;
    s->program.parsed = NULL;
    if (mapfile != NULL)
        MB_TRY(search_mapcap(s, mapfile, 0));
    MB_TRY(search_mapcap(s, NULL, 0));
    MB_TRY(search_mapcap(s, config->site_labels, MB_MAY_BE_ABSENT));
    if (s->line != NULL)
        return 0;
    /* One file at a time, so that those after the match are never opened. */
    struct mb_file *shipped;
    MB_TRY(mb_config_read_file(config, config->shipped_labels, MB_MAY_BE_DIRECTORY, MB_NOWHERE,
                               &shipped, s->err));
    MB_EACH(member, &shipped->members)
        MB_TRY(search_mapcap(s, *member, 0));
    return 0;
}

int mb_label_find(struct mb_arena *arena, struct mb_config *config,
                  const struct mb_command *command, const char *mapfile, bool cgi,
                  struct mb_label *label, struct mb_err *err)
{
    const char *found = mb_location_found_path(arena, command);
    struct mb_program program = {mb_location_bare_name(arena, config->dirs, found),
                                 {found, command->real},
                                 cgi ? NULL : command->argv};
    struct search s = {arena, config, command, program, .err = err};
    MB_TRY(search_all(&s, mapfile));
    if (s.line == NULL && !mb_equal(found, command->real)) {
        s.program.name = mb_location_bare_name(arena, config->dirs, command->real);
        MB_TRY(search_all(&s, mapfile));
    }
    if (s.line == NULL) {
        struct mb_claim claim;
        int claimed = mb_claim_find(arena, config->dirs, command, &claim, err);
        *label = (struct mb_label){claim.type, true, .remark = claim.remark};
        return claimed;
    }
    *label = (struct mb_label){.parsed = s.program.parsed};
    MB_TRY(mb_mapcap_type(arena, s.line, &label->type, err));
    return 1;
}
