/* POST /upload */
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

/* Nothing but this makes anything in `directory`, so there is no link to follow. */
static int store_file(int directory, const char *path, const struct mb_uploaded *file)
{
    char name[NAME_MAX + 1];
    size_t length = strcspn(path, "/");
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    bool last = path[length] == '\0';
    if (!last && mkdirat(directory, name, 0755) < 0 && errno != EEXIST)
        return mb_checked(-1);
    mode_t mode = file->size >= 4 && (memcmp(file->bytes, "#!", 2) == 0 ||
                                      memcmp(file->bytes, "\177ELF", 4) == 0)
                      ? 0755
                      : 0644;
    int how = last ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY | O_DIRECTORY;
    MB_OWNED_FD made = mb_checked(openat(directory, name, how | O_NOFOLLOW | O_CLOEXEC, mode));
    MB_TRY(made);
    MB_TRY(last ? mb_fd_write_all(made, file->bytes, file->size)
                : store_file(made, path + length + 1, file));
    return mb_checked(fsync(made));
}

static int store_all(struct mb_server_task *task, int directory, const struct mb_id *id,
                     struct mb_err *err)
{
    MB_EACH(file, &task->files) {
        int result = store_file(directory, file->name, file);
        if (result == -EEXIST || result == -ENOTDIR)
            return mb_server_with_status(
                task, 400,
                mb_fail(err, MB_NOWHERE, "\"%.200s\" clashes with an earlier file", file->name));
        if (result < 0)
            return mb_server_fail_store(task, result, err);
    }
    int result = mb_checked(fsync(directory));
    if (result < 0 || (result = mb_server_store_publish(task->store, id)) < 0)
        return mb_server_fail_store(task, result, err);
    return 0;
}

int mb_server_task_upload(struct mb_server_task *task, struct mb_err *err)
{
    json_auto_t *names = json_array();
    MB_EACH(file, &task->files) {
        const char *fault = fault_of(file->name);
        if (fault != NULL)
            return mb_server_with_status(
                task, 400, mb_fail(err, MB_NOWHERE, "the name \"%.200s\" %s", file->name, fault));
        json_array_append_new(names, json_string(file->name));
    }
    struct mb_id id;
    MB_OWNED_FD directory = mb_server_store_make(task->store, MB_WORK, &id);
    if (directory < 0)
        return mb_server_fail_store(task, directory, err);
    int result = store_all(task, directory, &id, err);
    if (result < 0)
        mb_server_store_discard(task->store, MB_WORK, id.text);
    else
        task->reply = json_pack("{s:O, s:s}", "files", names, "id", id.text);
    return result;
}
