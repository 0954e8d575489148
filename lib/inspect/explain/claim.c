#include "inspect/explain/claim.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"
#include "inspect/explain/explain.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

static bool is_readme(const char *path)
{
    return strncasecmp(mb_path_base(path), "README", strlen("README")) == 0;
}

bool mb_may_hold_claim(const char *path)
{
    char start[5];
    struct stat status;
    if (mb_ends_with(path, ".box") || mb_ends_with(path, "mapcap") ||
        mb_ends_with(path, ".usage") || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    if (mb_ends_with(path, ".maptype") || is_readme(path))
        return true;
    return mb_read_start(AT_FDCWD, path, start, sizeof start) > 0 &&
           (mb_starts_with(start, "#!") || mb_starts_with(start, "\177ELF") ||
            (start[0] == '\0' && mb_equal(start + 1, "asm")));
}

MB_PRINTF(3, 4) static void put_line(struct mb_arena *arena, FILE *out, const char *format, ...);

static void put_line(struct mb_arena *arena, FILE *out, const char *format, ...)
{
    enum { LINE_BYTES = 2 * PATH_MAX };
    char *line = mb_arena_alloc(arena, LINE_BYTES, 1);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(line, LINE_BYTES, format, values);
    va_end(values);
    mb_text_put_escaped(out, line, strlen(line));
    fputc('\n', out);
}

static void print_grants(struct mb_arena *arena, const struct mb_box *box, FILE *out)
{
    MB_EACH(line, &box->paths)
        if (!mb_explain_is_routine(line->at))
            put_line(arena, out, "  %s %s", mb_rights_words(arena, line->allow, line->rights),
                     line->name.path);
    mb_clauses clauses = {0};
    mb_clauses_add_box(arena, box, &clauses);
    MB_EACH(clause, &clauses)
        if (!mb_explain_is_routine(clause->at))
            put_line(arena, out, "  %s %s", clause->words, clause->target ? clause->target : "");
}

static int explain_one(struct mb_arena *arena, struct mb_config *config,
                       const struct mb_command *command, const struct mb_type *type, FILE *out,
                       struct mb_err *err)
{
    put_line(arena, out, "%s claims %s", type->at.file, type->text);
    struct mb_selected_box selected;
    int result = mb_box_select_claim(arena, config, command, type, &selected, err);
    if (result < 0 && err->status != MB_EXIT_REFUSED)
        return result;
    if (result < 0) {
        put_line(arena, out, "It is not accepted: %s", err->what);
        for (int i = 0; i < err->hint_count; i++)
            put_line(arena, out, "  %s", err->hints[i]);
        return 1;
    }
    put_line(arena, out, "It is accepted by %s:%d.", selected.accepted.file,
             selected.accepted.line);
    fputs("With the arguments ARG1 ARG2 ARG3 ARG4 -o OUTPUT, beyond common.box, it\n", out);
    print_grants(arena, &selected.box, out);
    return 0;
}

/* The NAME of each "MAP-Type: NAME: TYPE", and some other words, for which no claim is found. */
static mb_strings named_programs(struct mb_arena *arena, struct mb_text text)
{
    enum { NAMES_MAX = 200 };
    mb_strings names = {0};
    const char *rest = mb_arena_copy_bytes(arena, text.bytes, text.length);
    while (names.count < NAMES_MAX && (rest = strcasestr(rest, "MAP-Type")) != NULL) {
        rest += strlen("MAP-Type");
        rest += strspn(rest, ":*_` \t");
        size_t length = strcspn(rest, ":(*` \t\r\n");
        if (length > 0 && rest[length] != '(')
            MB_PUSH(arena, &names, mb_arena_copy_bytes(arena, rest, length));
    }
    return names;
}

int mb_claims_explain(struct mb_arena *arena, const struct mb_dirs *dirs, const char *path,
                      FILE *out, struct mb_err *err)
{
    char *real = mb_arena_alloc(arena, PATH_MAX, 1), here[PATH_MAX];
    if (realpath(path, real) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot find %s", path);
    struct mb_config *config = mb_config_new(arena, dirs);
    bool prose = is_readme(path), alone = mb_ends_with(real, ".maptype");
    struct mb_file *file = NULL;
    if (prose && mb_ends_with(real, ".gz"))
        return mb_fail(err, MB_NOWHERE, "%s is compressed, so a run does not read it", path);
    if (prose || alone)
        MB_TRY(mb_config_read_file(config, mb_arena_copy(arena, real), 0, MB_NOWHERE, &file, err));
    mb_strings programs = {0};
    if (alone)
        real[strlen(real) - strlen(".maptype")] = '\0';
    MB_PUSH(arena, &programs, prose ? "PROGRAM" : mb_path_base(real));
    mb_strings named = prose ? named_programs(arena, file->text) : (mb_strings){0};
    for (size_t i = 0; i < named.count; i++)
        MB_PUSH(arena, &programs, named.items[i]);

    int status = 0, last_line = -1, general_line = -1;
    const char *remark = NULL;
    for (size_t i = 0; i < programs.count; i++) {
        const char *name = programs.items[i];
        const char *program = mb_path_join(arena, mb_path_parent(arena, real), name);
        const char *argv[] = {program, "ARG1", "ARG2", "ARG3", "ARG4", "-o", "OUTPUT", NULL};
        struct mb_command command = {argv, program, program, getcwd(here, sizeof here)};
        struct mb_claim claim = {{name, name}};
        int found = file == NULL
                        ? mb_claim_find(arena, dirs, &command, &claim, err)
                        : mb_claim_parse(arena, file->text,
                                         prose ? MB_CLAIM_IN_PROSE : MB_CLAIM_ALONE, &claim, err);
        MB_TRY(found);
        remark = claim.remark;
        if (!found || (i > 0 && claim.type.at.line == general_line))
            continue;
        last_line = claim.type.at.line;
        general_line = i == 0 ? last_line : general_line;
        if (i > 0)
            put_line(arena, out, "For %s:", name);
        int refused = explain_one(arena, config, &command, &claim.type, out, err);
        MB_TRY(refused);
        status |= refused;
    }
    if (last_line >= 0)
        return status;
    put_line(arena, out, "%s makes no claim%s%s", path, remark ? ": " : "", remark ? remark : "");
    return 1;
}
