/* Reading each file of the configuration once, and remembering which files those were. */
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"

#include <fcntl.h>
#include <stdlib.h>

struct mb_config *mb_config_new(struct mb_arena *arena, const struct mb_dirs *dirs)
{
    struct mb_config *config = MB_NEW(arena, struct mb_config);
    config->arena = arena;
    config->dirs = dirs;
    config->boxes = mb_path_join(arena, dirs->share, "boxes");
    config->shipped_labels = mb_path_join(arena, dirs->share, "mapcap.d");
    config->site_labels = mb_path_join(arena, dirs->site, "mapcap.d");
    if (dirs->home != NULL)
        config->home_mapcap = mb_path_join(arena, dirs->home, ".mapcap");
    mb_config_trust(config, config->boxes);
    mb_config_trust(config, config->shipped_labels);
    mb_config_trust(config, dirs->site);
    return config;
}

void mb_config_trust(struct mb_config *config, const char *path)
{
    /* Trusting the shipped directories covers the files in them. A site's files may be links to
     * elsewhere, so each is listed. */
    bool shipped =
        !mb_path_has_dot_dot(path) && (mb_path_beneath(path, config->boxes) != NULL ||
                                       mb_path_beneath(path, config->shipped_labels) != NULL);
    if (shipped && path != config->boxes && path != config->shipped_labels)
        return;
    MB_EACH(known, &config->trusted)
        if (mb_equal(*known, path))
            return;
    MB_PUSH(config->arena, &config->trusted, mb_arena_copy(config->arena, path));
}

const char *mb_config_beside(struct mb_arena *arena, const char *from, const char *name)
{
    return mb_path_join(arena, mb_path_parent(arena, from), name);
}

static int list_members(struct mb_arena *arena, int fd, struct mb_file *file)
{
    mb_strings names = {0};
    MB_TRY(mb_dir_names(arena, fd, &names));
    MB_EACH(name, &names)
        if (**name != '.' && mb_ends_with(*name, ".mapcap"))
            MB_PUSH(arena, &file->members, mb_path_join(arena, file->path, *name));
    return -EISDIR;
}

/* Stops one byte past the limit, which the parsers then report. */
static int read_bytes(struct mb_arena *arena, int fd, size_t expected, struct mb_text *text)
{
    size_t room = (expected < MB_FILE_BYTES_MAX ? expected : MB_FILE_BYTES_MAX) + 1;
    char *bytes = mb_arena_alloc(arena, room, 1);
    text->bytes = bytes;
    while (text->length <= MB_FILE_BYTES_MAX) {
        if (text->length == room) {
            room = room * 4 < MB_FILE_BYTES_MAX ? room * 4 : MB_FILE_BYTES_MAX + 1;
            text->bytes = bytes = memcpy(mb_arena_alloc(arena, room, 1), bytes, text->length);
        }
        int count = mb_checked(read(fd, bytes + text->length, room - text->length));
        if (count <= 0 && count != -EINTR)
            return count;
        text->length += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

static bool names_descriptor(const char *path)
{
    return mb_starts_with(path, "/dev/fd/") || mb_starts_with(path, "/proc/") ||
           mb_equal(path, "/dev/stdin");
}

static int fetch(struct mb_config *config, struct mb_file *file, unsigned flags)
{
    int wait = flags & MB_MAY_BE_STREAM ? 0 : O_NONBLOCK;
    MB_OWNED_FD fd = mb_checked(open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | wait));
    struct stat status = {.st_mode = S_IFREG};
    int result = fd < 0 ? fd : mb_checked(fstat(fd, &status));

    /* A pipe or a device holds nothing to protect, and /dev/null must stay writable. */
    char real[PATH_MAX];
    bool stream = !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    if (!stream && !names_descriptor(file->path))
        mb_config_trust(config, file->path);
    else if (!stream && realpath(file->path, real) != NULL)
        mb_config_trust(config, real);

    MB_TRY(result);
    if (S_ISDIR(status.st_mode))
        return list_members(config->arena, fd, file);
    if (stream && !(flags & MB_MAY_BE_STREAM) && !S_ISCHR(status.st_mode))
        return -ESPIPE;
    return read_bytes(config->arena, fd, (size_t)status.st_size, &file->text);
}

static struct mb_file *recall(struct mb_config *config, const char *path, unsigned flags)
{
    MB_EACH(known, &config->files)
        if (mb_equal((*known)->path, path))
            return *known;
    struct mb_file *file = MB_NEW(config->arena, struct mb_file);
    file->text.file = file->path = mb_arena_copy(config->arena, path);
    file->error = -fetch(config, file, flags);
    MB_PUSH(config->arena, &config->files, file);
    return file;
}

int mb_config_read_file(struct mb_config *config, const char *path, unsigned flags,
                        struct mb_loc at, struct mb_file **file, struct mb_err *err)
{
    *file = recall(config, path, flags);
    int error = (*file)->error;
    if (error == 0 || (error == EISDIR && (flags & MB_MAY_BE_DIRECTORY)))
        return 0;
    if (flags & MB_MAY_BE_ABSENT) {
        /* A directory that cannot be searched, such as another user's home, holds nothing. */
        struct stat status;
        if (error == ENOENT || error == ENOTDIR || (error == EACCES && lstat(path, &status) < 0))
            return 0;
    }
    if (error == ESPIPE)
        return mb_fail(err, at, "cannot read %s: it is not a regular file", path);
    return mb_fail_errno(err, at, error, "cannot read %s", path);
}
