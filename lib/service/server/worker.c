#include "service/server/worker.h"

#include "service/http/messages.h"

#include <errno.h>
#include <string.h>

static void note(struct mb_server_task *task, const struct mb_frame *frame)
{
    const char *copy = mb_arena_copy_bytes(task->arena, frame->bytes, frame->size);
    if (frame->kind == MB_FRAME_HOME) {
        task->home = copy;
    } else if (frame->kind == MB_FRAME_LIMIT) {
        MB_PUSH(task->arena, &task->limits, copy);
    } else if (frame->kind == MB_FRAME_NAME) {
        MB_PUSH(task->arena, &task->files, (struct mb_uploaded){copy});
    } else if (frame->kind == MB_FRAME_CONTENT && task->files.count > 0) {
        task->files.items[task->files.count - 1].bytes = copy;
        task->files.items[task->files.count - 1].size = frame->size;
    } else if (frame->kind == MB_FRAME_INPUT) {
        mb_bytes_add(&task->input, copy, frame->size);
    } else if (frame->kind == MB_FRAME_SIZE && frame->size == sizeof task->screen) {
        memcpy(&task->screen, copy, sizeof task->screen);
    } else {
        task->verb = frame->kind;
        task->object = copy;
    }
}

static bool read_task(struct mb_server_task *task)
{
    uint64_t most = task->store->settings->site.upload_size + 2 * MB_REQUEST_BYTES_MAX, total = 0;
    while (task->object == NULL) {
        struct mb_frame frame;
        if (mb_http_frames_take(&task->frames, &frame)) {
            note(task, &frame);
            continue;
        }
        int got = mb_http_frames_receive(&task->frames, task->frontend);
        if (got <= 0 || (total += (uint64_t)got) > most)
            return false;
    }
    return true;
}

static int perform(struct mb_server_task *task, struct mb_err *err)
{
    if (task->verb == MB_FRAME_DELETE_UPLOAD || task->verb == MB_FRAME_DELETE_SANDBOX)
        return mb_server_task_delete(task, err);
    if (task->verb != MB_FRAME_LIST_CHECKS && !mb_server_store_has_room(task->store))
        return mb_server_fail_store(task, -ENOSPC, err);
    switch (task->verb) {
    case MB_FRAME_UPLOAD:
        return mb_server_task_upload(task, err);
    case MB_FRAME_RUN:
    case MB_FRAME_TALK:
        return mb_server_task_run(task, err);
    case MB_FRAME_CHECK:
        return mb_server_task_check(task, err);
    case MB_FRAME_LIST_CHECKS:
        return mb_server_task_list_checks(task, err);
    default:
        return mb_fail(err, MB_NOWHERE, "the front asked for nothing that is known");
    }
}

/* The server's own trouble may name its files, or quote the checks, so only the log has it. */
static json_t *failure(struct mb_server_task *task, const struct mb_err *err)
{
    if (task->status == 0)
        mb_server_log_error(err);
    const char *why = task->status != 0 ? err->what : "the server has failed; its log says why";
    task->status = task->status != 0 ? task->status : 500;
    return mb_http_refusal(task->status, why, task->verb == MB_FRAME_TALK);
}

void mb_server_worker_main(const struct mb_server_store *store, int frontend, int lifeline)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(text);
    struct mb_server_task task = {&arena, store, frontend, lifeline, .named = -1};
    int result = read_task(&task) ? perform(&task, &err) : -ECANCELED;
    if (result != -ECANCELED) {
        json_t *reply = result < 0 ? failure(&task, &err) : task.reply;
        uint16_t status = result < 0 ? (uint16_t)task.status : 200;
        mb_bytes_add(&text, &status, sizeof status);
        mb_server_task_send(&task, MB_FRAME_REPLY, &text, reply);
    }
    mb_bytes_free(&task.frames.bytes);
    mb_bytes_free(&task.input);
}
