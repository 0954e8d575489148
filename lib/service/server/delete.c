/* DELETE /upload/ID and /sandbox/ID */
#include "service/server/worker.h"

#include <errno.h>

int mb_server_task_delete(struct mb_server_task *task, struct mb_err *err)
{
    bool is_upload = task->verb == MB_FRAME_DELETE_UPLOAD;
    const char *what = is_upload ? "upload" : "sandbox";
    int result =
        mb_server_store_delete(task->store, is_upload ? MB_UPLOADS : MB_SANDBOXES, task->object);
    if (result == -ENOENT)
        return mb_server_with_status(
            task, 404,
            mb_fail(err, MB_NOWHERE, "no %s has that id; it may have been removed", what));
    if (result == -EBUSY)
        return mb_server_with_status(
            task, 409, mb_fail(err, MB_NOWHERE, "a command or a check is using that %s", what));
    if (result < 0)
        return mb_server_fail_store(task, result, err);
    task->reply = json_pack("{s:s}", "deleted", task->object);
    return 0;
}
