/* What a program's location says about it: the names that may label it, and its own directory. */
#include "base/fd.h"
#include "base/path.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "core/config/lookup/internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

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

/* A download does not own the files beside it, and is not the tool whose name it has. */
static bool was_fetched(struct mb_arena *arena, const char *program)
{
    char start[sizeof MB_FETCHED_LINE - 1]; /* less the line's end, which may have become CRLF */
    struct stat status;
    const char *beside = mb_arena_format(arena, "%s.maptype", program);
    return getxattr(program, MB_FETCHED_ATTRIBUTE, NULL, 0) >= 0 ||
           (lstat(beside, &status) == 0 && S_ISREG(status.st_mode) &&
            mb_read_start(AT_FDCWD, beside, start, sizeof start) == sizeof start - 1 &&
            mb_starts_with(MB_FETCHED_LINE, start));
}

const char *mb_location_bare_name(struct mb_arena *arena, const struct mb_dirs *dirs,
                                  const char *path)
{
    const char *directory = mb_path_parent(arena, path);
    bool in_descriptors = mb_path_beneath(directory, "/dev") || mb_path_beneath(directory, "/proc");
    bool known = (!in_descriptors && mb_system_directory(directory)) ||
                 (is_on_path(arena, dirs->search, directory) && !was_fetched(arena, path));
    return known ? mb_path_base(path) : NULL;
}

/* After a link, ".." leads somewhere other than the text says. */
const char *mb_location_found_path(struct mb_arena *arena, const struct mb_command *command)
{
    char directory[PATH_MAX];
    if (!mb_path_has_dot_dot(command->found))
        return mb_path_normalise(arena, command->found);
    if (realpath(mb_path_parent(arena, command->found), directory) == NULL)
        return command->real;
    return mb_path_join(arena, directory, mb_path_base(command->found));
}

const char *mb_location_label_name(struct mb_arena *arena, const struct mb_dirs *dirs,
                                   const struct mb_command *command)
{
    const char *found = mb_location_found_path(arena, command),
               *name = mb_location_bare_name(arena, dirs, found);
    return name != NULL ? name : found;
}

bool mb_location_is_shared(const struct mb_dirs *dirs, const char *directory)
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
    if (mb_system_directory(directory) || is_on_path(arena, dirs->search, directory) ||
        mb_location_is_shared(dirs, directory))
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

const char *mb_location_own_directory(struct mb_arena *arena, const struct mb_dirs *dirs,
                                      const struct mb_command *command, bool cgi, bool *is_state)
{
    char *directory = mb_path_parent(arena, command->real);
    if (mb_equal(mb_path_base(directory), "bin"))
        mb_path_pop(directory);
    *is_state = is_shared(arena, dirs, directory, cgi) || was_fetched(arena, command->real);
    if (!*is_state)
        return directory;
    /* The whole path, so that a program cannot take another's state by taking its name. */
    if (dirs->data_home == NULL)
        return NULL;
    return mb_arena_format(arena, "%s/programs%s", dirs->data_home, command->real);
}
