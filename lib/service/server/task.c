/* What every kind of task needs: its home, its errors, and frames to the frontend. */
#include "service/server/worker.h"

#include "base/fd.h"
#include "output/json.h"
#include "service/http/messages.h"

void mb_server_task_send(const struct mb_server_task *task, enum mb_frame_kind kind,
                         struct mb_bytes *start, json_t *value)
{
    MB_SCOPED_BYTES(frame);
    mb_http_add_json(start, value);
    mb_http_frame_add(&frame, kind, start->data, start->size);
    (void)mb_fd_write_all(task->frontend, frame.data, frame.size);
}

void mb_server_task_tell(const struct mb_server_task *task, json_t *event)
{
    MB_SCOPED_BYTES(text);
    mb_server_task_send(task, MB_FRAME_EVENT, &text, event);
}

void mb_server_log_error(const struct mb_err *err)
{
    mb_http_log("error", json_pack("{s:o, s:o, s:i}", "error", mb_json_text(err->what), "file",
                                   mb_json_text(err->at.file), "line", err->at.line));
}

int mb_server_fail_store(struct mb_server_task *task, int result, struct mb_err *err)
{
    if (result == -ENOSPC || result == -EDQUOT)
        return mb_server_with_status(task, 503,
                                     mb_fail(err, MB_NOWHERE, "the server's disk is full"));
    return mb_fail_errno(err, MB_NOWHERE, -result, "cannot use %s", task->store->path);
}

int mb_server_task_open_home(struct mb_server_task *task, enum mb_store_area *area,
                             struct mb_err *err)
{
    const char *id = task->home != NULL ? task->home : "";
    int found = mb_server_store_use(task->store, *area = MB_UPLOADS, id);
    if (found == -ENOENT)
        found = mb_server_store_use(task->store, *area = MB_SANDBOXES, id);
    if (found == -ENOENT)
        return mb_server_with_status(
            task, 404,
            mb_fail(err, MB_NOWHERE, "no upload or sandbox has that id; it may have expired"));
    return found < 0 ? mb_server_fail_store(task, found, err) : found;
}
