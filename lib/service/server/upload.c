/* POST /upload */
#include "service/server/worker.h"

#include "base/fd.h"

static int store_all(struct mb_server_task *task, int directory, const struct mb_id *id,
                     struct mb_err *err)
{
    MB_TRY(mb_server_task_write_files(task, directory, true, err));
    int result = mb_checked(fsync(directory));
    if (result < 0 || (result = mb_server_store_publish(task->store, id)) < 0)
        return mb_server_fail_store(task, result, err);
    return 0;
}

int mb_server_task_upload(struct mb_server_task *task, struct mb_err *err)
{
    MB_TRY(mb_server_task_judge_files(task, err));
    json_auto_t *names = json_array();
    MB_EACH(file, &task->files)
        json_array_append_new(names, json_string(file->name));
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
