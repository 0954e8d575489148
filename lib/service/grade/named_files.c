/* The files that a suite names. They are read with it, so all submissions meet the same bytes. */
#include "service/grade/reader.h"

#include "base/bytes.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

int mb_grade_keep_secret(struct mb_suite_reader *reader, const char *path, struct mb_loc at)
{
    char real[PATH_MAX];
    struct stat status;
    if (stat(path, &status) < 0)
        return mb_fail_errno(reader->err, at, errno, "cannot find %s", path);
    if (!(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) || status.st_nlink == 0)
        return 0; /* a pipe, or a file with no name, leaves nothing to find */
    if (realpath(path, real) == NULL)
        return mb_fail_errno(reader->err, at, errno, "cannot resolve %s", path);
    MB_EACH(known, &reader->suite->secret_paths)
        if (mb_equal(*known, real))
            return 0;
    MB_PUSH(reader->arena, &reader->suite->secret_files, status);
    MB_PUSH(reader->arena, &reader->suite->secret_paths, mb_arena_copy(reader->arena, real));
    return 0;
}

static int load(struct mb_suite_reader *reader, int pinned, struct mb_named_file *file)
{
    MB_SCOPED_BYTES(bytes);
    size_t room = MB_NAMED_BYTES_MAX - reader->file_bytes;
    if (reader->files.count == MB_NAMED_FILES_MAX || (size_t)file->status.st_size > room)
        return -EFBIG;
    MB_OWNED_FD source = mb_fd_reopen(pinned, O_RDONLY | O_NONBLOCK);
    MB_TRY(source);
    MB_TRY(mb_bytes_read(&bytes, source, room));
    reader->file_bytes += bytes.size;
    file->content = (struct mb_span){
        mb_arena_copy_bytes(reader->arena, mb_bytes_text(&bytes), bytes.size), bytes.size};
    MB_PUSH(reader->arena, &reader->files, *file);
    return 0;
}

static int read_path(struct mb_suite_reader *reader, const struct mb_yaml *node, const char **path)
{
    MB_TRY(mb_yaml_text(node, path, reader->err));
    if (**path != '/')
        *path =
            mb_arena_format(reader->arena, "%.*s%s",
                            (int)(mb_path_base(reader->path) - reader->path), reader->path, *path);
    return 0;
}

int mb_grade_read_secret_path(struct mb_suite_reader *reader, const struct mb_yaml *node,
                              const char **path)
{
    MB_TRY(read_path(reader, node, path));
    return mb_grade_keep_secret(reader, *path, node->at);
}

int mb_grade_read_named_file(struct mb_suite_reader *reader, const struct mb_yaml *node,
                             struct mb_named_file *file)
{
    const char *path;
    MB_TRY(read_path(reader, node, &path));
    MB_OWNED_FD pinned = open(path, O_PATH | O_CLOEXEC);
    if (pinned < 0 || fstat(pinned, &file->status) < 0) {
        mb_fail_errno(reader->err, node->at, errno, "cannot read %s", path);
        return mb_hint(reader->err, "this path starts from the directory that holds the checks");
    }
    if (!S_ISREG(file->status.st_mode))
        return mb_fail(reader->err, node->at, "%s is not a regular file", path);
    MB_EACH(known, &reader->files) {
        if (mb_same_file(&known->status, &file->status)) {
            *file = *known;
            return file->status.st_nlink > 1 ? mb_grade_keep_secret(reader, path, node->at) : 0;
        }
    }
    int result = load(reader, pinned, file);
    if (result == -EFBIG)
        return mb_fail(reader->err, node->at,
                       "with %s, the checks' files exceed the limit of %d files or %d bytes", path,
                       MB_NAMED_FILES_MAX, MB_NAMED_BYTES_MAX);
    if (result < 0)
        return mb_fail_errno(reader->err, node->at, -result, "cannot read %s", path);
    return mb_grade_keep_secret(reader, path, node->at);
}
