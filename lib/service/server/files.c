/* The files that come with a request: their names, and writing them. */
#include "service/server/worker.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>

enum { NAME_BYTES_MAX = 1024, DEPTH_MAX = 16 };

/* NULL for a good one. */
static const char *fault_of(const char *name)
{
    size_t size = strlen(name), depth = 0;
    for (size_t i = 0, length; i < size; i += length)
        if ((length = mb_utf8_length(name + i, size - i)) == 0 || (unsigned char)name[i] < ' ' ||
            name[i] == 0x7f)
            return "is not UTF-8, or holds a control character";
    if (size == 0 || name[0] == '/' || name[size - 1] == '/' || strstr(name, "//") != NULL)
        return "must be relative, and name a file";
    for (struct mb_part part; mb_path_next(&name, &part);) {
        if (mb_part_is(part, ".") || mb_part_is(part, ".."))
            return "may not have . or .. in it";
        if (part.length > NAME_MAX || ++depth > DEPTH_MAX || size > NAME_BYTES_MAX)
            return "is too long";
    }
    return NULL;
}

int mb_server_task_judge_files(struct mb_server_task *task, struct mb_err *err)
{
    MB_EACH(file, &task->files) {
        const char *fault = fault_of(file->name);
        for (const struct mb_uploaded *earlier = task->files.items; !fault && earlier < file;
             earlier++)
            if (mb_path_beneath(file->name, earlier->name) ||
                mb_path_beneath(earlier->name, file->name))
                fault = "clashes with an earlier file";
        if (fault != NULL)
            return mb_server_with_status(
                task, 400, mb_fail(err, MB_NOWHERE, "the name \"%.200s\" %s", file->name, fault));
    }
    return 0;
}

/* A command may have left links or FIFOs in a sandbox, so a file is always made anew, and no link
 * is followed on the way to it. */
static int write_file(int directory, const char *path, const struct mb_uploaded *file, bool durably)
{
    char name[NAME_MAX + 1];
    size_t length = strcspn(path, "/");
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    bool last = path[length] == '\0';
    if (last ? unlinkat(directory, name, 0) < 0 && errno != ENOENT
             : mkdirat(directory, name, 0755) < 0 && errno != EEXIST)
        return mb_checked(-1);
    mode_t mode = file->size >= 4 && (memcmp(file->bytes, "#!", 2) == 0 ||
                                      memcmp(file->bytes, "\177ELF", 4) == 0)
                      ? 0755
                      : 0644;
    int how = last ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY | O_DIRECTORY;
    MB_OWNED_FD made = mb_checked(openat(directory, name, how | O_NOFOLLOW | O_CLOEXEC, mode));
    MB_TRY(made);
    MB_TRY(last ? mb_fd_write_all(made, file->bytes, file->size)
                : write_file(made, path + length + 1, file, durably));
    return durably ? mb_checked(fsync(made)) : 0;
}

int mb_server_task_write_files(struct mb_server_task *task, int directory, bool durably,
                               struct mb_err *err)
{
    MB_EACH(file, &task->files) {
        int result = write_file(directory, file->name, file, durably);
        if (result == -EEXIST || result == -ENOTDIR || result == -EISDIR || result == -ELOOP ||
            result == -EACCES || result == -ENOENT)
            return mb_server_with_status(task, 409,
                                         mb_fail_errno(err, MB_NOWHERE, -result,
                                                       "cannot put \"%.200s\" in the sandbox",
                                                       file->name));
        if (result < 0)
            return mb_server_fail_store(task, result, err);
    }
    return 0;
}
