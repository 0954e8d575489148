/* What a program's place says about it: which label is its own, and which directory. */
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

bool mb_is_system_directory(const char *directory)
{
    static const char *const trees[] = {"/usr",   "/etc",    "/bin",  "/sbin", "/lib",  "/lib32",
                                        "/lib64", "/libx32", "/boot", "/dev",  "/proc", "/sys"};
    /* Everyone may write there, so it says nothing about a program. */
    if (mb_path_beneath(directory, "/dev/shm") != NULL)
        return false;
    for (size_t i = 0; i < MB_COUNT(trees); i++)
        if (mb_path_beneath(directory, trees[i]) != NULL)
            return true;
    return mb_equal(directory, "/var") || mb_equal(directory, "/opt");
}

static bool same_directory(struct mb_arena *arena, const char *written, const char *directory)
{
    char real[PATH_MAX];
    return mb_equal(mb_path_normalise(arena, written), directory) ||
           (realpath(written, real) != NULL && mb_equal(real, directory));
}

/* A relative entry does not count: "." on PATH would lend gzip's label to any ./gzip. */
static bool is_on_path(struct mb_arena *arena, const char *search, const char *directory)
{
    while (search != NULL && *search != '\0') {
        size_t length = strcspn(search, ":");
        if (*search == '/' &&
            same_directory(arena, mb_arena_copy_bytes(arena, search, length), directory))
            return true;
        search += length + (search[length] == ':');
    }
    return false;
}

/* The base name of the clean `path` if a bare name may label it, or else NULL. */
static const char *bare_name(struct mb_arena *arena, const struct mb_dirs *dirs, const char *path)
{
    const char *directory = mb_path_parent(arena, path);
    bool in_descriptors = mb_path_beneath(directory, "/dev") || mb_path_beneath(directory, "/proc");
    bool known = (!in_descriptors && mb_is_system_directory(directory)) ||
                 is_on_path(arena, dirs->search, directory);
    return known ? mb_path_base(path) : NULL;
}

/* After a link, ".." leads somewhere other than the text says. */
static const char *found_path(struct mb_arena *arena, const struct mb_command *command)
{
    char directory[PATH_MAX];
    if (!mb_path_has_dot_dot(command->found))
        return mb_path_normalise(arena, command->found);
    if (realpath(mb_path_parent(arena, command->found), directory) == NULL)
        return command->real;
    return mb_path_join(arena, directory, mb_path_base(command->found));
}

const char *mb_label_name(struct mb_arena *arena, const struct mb_dirs *dirs,
                          const struct mb_command *command)
{
    const char *found = found_path(arena, command), *name = bare_name(arena, dirs, found);
    return name != NULL ? name : found;
}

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
    const char *found = found_path(arena, command);
    struct mb_program program = {
        bare_name(arena, config->dirs, found), {found, command->real}, cgi ? NULL : command->argv};
    struct search s = {arena, config, command, program, .err = err};
    MB_TRY(search_all(&s, mapfile));
    if (s.line == NULL && !mb_equal(found, command->real)) {
        s.program.name = bare_name(arena, config->dirs, command->real);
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

bool mb_is_shared_directory(const struct mb_dirs *dirs, const char *directory)
{
    struct stat status;
    char home[PATH_MAX];
    if (mb_equal(directory, "/") || stat(directory, &status) < 0 || (status.st_mode & S_IWOTH))
        return true;
    return dirs->home != NULL && realpath(dirs->home, home) != NULL &&
           mb_path_beneath(home, directory) != NULL;
}

static bool is_shared(struct mb_arena *arena, const struct mb_dirs *dirs, const char *directory,
                      bool cgi)
{
    char real[PATH_MAX];
    if (mb_is_system_directory(directory) || is_on_path(arena, dirs->search, directory) ||
        mb_is_shared_directory(dirs, directory))
        return true;
    /* A program that could write in a `bin` could leave one there that owns the level above. That
     * goes for the state directory of a program called bin, too. */
    if (mb_equal(mb_path_base(directory), "bin") ||
        (dirs->data_home != NULL && realpath(dirs->data_home, real) != NULL &&
         mb_path_beneath(directory, real) != NULL))
        return true;
    return dirs->home != NULL && realpath(dirs->home, real) != NULL &&
           mb_equal(mb_path_parent(arena, directory), real) &&
           !(cgi && mb_equal(mb_path_base(directory), "public_html"));
}

const char *mb_own_directory(struct mb_arena *arena, const struct mb_dirs *dirs,
                             const struct mb_command *command, bool cgi, bool *is_state)
{
    char *directory = mb_path_parent(arena, command->real);
    if (mb_equal(mb_path_base(directory), "bin"))
        mb_path_pop(directory);
    *is_state = is_shared(arena, dirs, directory, cgi);
    if (!*is_state)
        return directory;
    /* The whole path, so that a program cannot take another's state by taking its name. */
    if (dirs->data_home == NULL)
        return NULL;
    return mb_arena_format(arena, "%s/programs%s", dirs->data_home, command->real);
}
