/* Following a mapcap's includes, and the files that a mapcap makes trusted. */
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"

#include <errno.h>
#include <sys/stat.h>

enum { LINES_MAX = 20000 }; /* in a mapcap and all that it includes, comments apart */

/* A load goes on after an error, so that every file that the mapcap names is still protected. */
struct load {
    struct mb_config *config;
    struct mb_mapcap *mapcap;
    struct mb_err *err; /* the caller's until it holds the first error, and then `later` */
    struct mb_err later;
    int result;
    int depth, includes;
    size_t lines;
};

static bool went_well(struct load *load, int result)
{
    if (result < 0 && load->result == 0) {
        load->result = result;
        load->err = &load->later;
    }
    return result >= 0;
}

const char *mb_mapcap_entry_box(struct mb_arena *arena, const struct mb_config *config,
                                const struct mb_mapcap_line *entry)
{
    if (strchr(entry->file, '/') == NULL)
        return mb_path_join(arena, config->boxes, entry->file);
    return mb_config_beside(arena, entry->at.file, entry->file);
}

/* The shipped types are parsed only when they are needed; a person's slip is reported at once. */
static void parse(struct load *load, struct mb_file *file)
{
    struct mb_config *config = load->config;
    file->lines = (mb_mapcap_lines){0};
    file->parsed = went_well(load, mb_mapcap_parse(config->arena, file->text, config->dirs->home,
                                                   &file->lines, load->err));
    if (mb_path_beneath(file->path, config->shipped_labels) != NULL)
        return;
    if (load->lines + file->lines.count > LINES_MAX) {
        file->parsed = false; /* add_lines reports it */
        return;
    }
    MB_EACH(line, &file->lines) {
        MB_SCOPED_ARENA(scratch);
        struct mb_type type;
        if (line->kind == MB_MAPCAP_ENTRY || line->kind == MB_MAPCAP_PROGRAM)
            file->parsed &= went_well(load, mb_mapcap_type(&scratch, line, &type, load->err));
        if (line->kind == MB_MAPCAP_ENTRY && !mb_equal(line->file, "/dev/null"))
            mb_config_trust(config, mb_mapcap_entry_box(&scratch, config, line));
        if (line->kind == MB_MAPCAP_USAGE)
            mb_config_trust(config, mb_config_beside(&scratch, file->path, line->file));
    }
}

static int check_limits(struct load *load, const char *path, struct mb_loc at)
{
    if (load->depth > MB_INCLUDE_DEPTH_MAX) {
        mb_fail(load->err, at, "includes nest more than %d deep", MB_INCLUDE_DEPTH_MAX);
        return mb_hint(load->err, "look for a cycle: does %s include itself?", path);
    }
    if (load->includes++ > MB_INCLUDES_MAX)
        return mb_fail(load->err, at, "a mapcap may include at most %d files", MB_INCLUDES_MAX);
    return 0;
}

static bool add_path(struct load *load, const char *path, unsigned flags, struct mb_loc at);

/* Labels are left out: the site's and the shipped ones count anyway, after all of the user's. */
static void add_defaults(struct load *load, struct mb_loc at)
{
    struct mb_config *config = load->config;
    struct mb_mapcap *mapcap = load->mapcap;
    size_t kept = mapcap->lines.count;
    add_path(load, config->site_labels, MB_MAY_BE_ABSENT, at);
    add_path(load, mb_path_join(config->arena, config->shipped_labels, "defaults"), 0, at);
    for (size_t i = kept; i < mapcap->lines.count; i++)
        if (mapcap->lines.items[i]->kind != MB_MAPCAP_PROGRAM)
            mapcap->lines.items[kept++] = mapcap->lines.items[i];
    mapcap->lines.count = kept;
}

static void add_lines(struct load *load, mb_mapcap_lines lines)
{
    struct mb_arena *arena = load->config->arena;
    MB_EACH(line, &lines) {
        if (++load->lines > LINES_MAX) {
            went_well(load, mb_fail(load->err, line->at, "a mapcap may have at most %d lines",
                                    LINES_MAX));
            return;
        }
        if (line->kind == MB_MAPCAP_INCLUDE)
            add_path(load, mb_config_beside(arena, line->at.file, line->file), 0, line->at);
        else if (line->kind == MB_MAPCAP_DEFAULTS)
            add_defaults(load, line->at);
        else if (line->kind != MB_MAPCAP_USAGE)
            MB_PUSH(arena, &load->mapcap->lines, line);
    }
}

/* False if there is nothing to read at `path`. */
static bool add_path(struct load *load, const char *path, unsigned flags, struct mb_loc at)
{
    struct mb_file *file;
    if (!went_well(load, check_limits(load, path, at)) ||
        !went_well(load, mb_config_read_file(load->config, path, flags | MB_MAY_BE_DIRECTORY, at,
                                             &file, load->err)))
        return false;
    if (file->error == 0 && !file->parsed)
        parse(load, file);
    load->depth++;
    add_lines(load, file->lines);
    MB_EACH(member, &file->members)
        add_path(load, *member, 0, at);
    load->depth--;
    return file->error == 0 || file->error == EISDIR;
}

/* The defaults stand in for a NULL `path`, and for ~/.mapcap if it is absent. */
int mb_mapcap_load(struct mb_config *config, const char *path, unsigned flags,
                   const struct mb_mapcap **mapcap, struct mb_err *err)
{
    MB_EACH(known, &config->mapcaps) {
        const char *other = (*known)->path;
        *mapcap = *known;
        if (path == NULL || other == NULL ? path == other : mb_equal(path, other))
            return 0;
    }
    struct mb_mapcap *loaded = MB_NEW(config->arena, struct mb_mapcap);
    struct load load = {config, loaded, err};
    if (path != NULL) {
        loaded->path = mb_arena_copy(config->arena, path);
        loaded->exists = add_path(&load, path, flags, MB_NOWHERE);
    }
    if (!loaded->exists && path == config->home_mapcap)
        add_defaults(&load, MB_NOWHERE);
    if (load.result == 0)
        MB_PUSH(config->arena, &config->mapcaps, loaded);
    *mapcap = loaded;
    return load.result;
}

int mb_mapcap_of_user(struct mb_config *config, const struct mb_mapcap **mapcap, struct mb_err *err)
{
    if (config->dirs->mapcap != NULL)
        return mb_mapcap_load(config, config->dirs->mapcap, MB_MAY_BE_STREAM, mapcap, err);
    return mb_mapcap_load(config, config->home_mapcap, MB_MAY_BE_ABSENT, mapcap, err);
}

mb_strings mb_config_trusted(struct mb_arena *arena, struct mb_config *config)
{
    /* An error in a file that this run does not use stops only the run that does. */
    const char *const mapcaps[] = {config->dirs->mapcap, config->home_mapcap, config->site_labels};
    for (size_t i = 0; i < MB_COUNT(mapcaps); i++) {
        const struct mb_mapcap *mapcap;
        struct mb_err ignored;
        if (mapcaps[i] != NULL)
            (void)mb_mapcap_load(config, mapcaps[i], MB_MAY_BE_ABSENT, &mapcap, &ignored);
    }
    /* What the site's directory holds is covered by it, unless it is a link to elsewhere. */
    mb_strings trusted = {0};
    MB_EACH(path, &config->trusted) {
        const char *beneath = mb_path_beneath(*path, config->dirs->site);
        struct stat status;
        if (beneath == NULL || *beneath == '\0' || mb_path_has_dot_dot(*path) ||
            (lstat(*path, &status) == 0 && S_ISLNK(status.st_mode)))
            MB_PUSH(arena, &trusted, *path);
    }
    return trusted;
}
