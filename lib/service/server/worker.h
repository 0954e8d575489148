/* A worker: one process for one request, which does with files and jobs what the frontend cannot.
 * It trusts the frontend no more than a client, and stops when the frontend closes their socket. */
#ifndef MB_SERVICE_SERVER_WORKER_H
#define MB_SERVICE_SERVER_WORKER_H

#include "service/http/frame.h"
#include "service/server/store.h"

#include <jansson.h>

struct mb_uploaded {
    const char *name;
    const char *bytes;
    size_t size;
};

struct mb_server_task {
    struct mb_arena *arena;
    const struct mb_server_store *store;
    int frontend;
    int lifeline; /* can be read once the service is ending, which then waits for all who hold it */
    int named;    /* for a check, its upload or sandbox, which is thus in use */
    struct mb_frames frames;

    enum mb_frame_kind verb;
    const char *object; /* the command, or the name of the checks */
    const char *home;   /* an id, or NULL */
    mb_strings limits;
    MB_LIST(struct mb_uploaded) files;
    struct mb_bytes input;
    struct mb_screen screen;

    int status;    /* of a failure, if it is not the server's own */
    json_t *reply; /* of a success */
};

void mb_server_worker_main(const struct mb_server_store *store, int frontend, int lifeline);

/* Each does one verb. */
int mb_server_task_upload(struct mb_server_task *task, struct mb_err *err);
int mb_server_task_delete(struct mb_server_task *task, struct mb_err *err);
int mb_server_task_run(struct mb_server_task *task, struct mb_err *err);
int mb_server_task_check(struct mb_server_task *task, struct mb_err *err);
int mb_server_task_list_checks(struct mb_server_task *task, struct mb_err *err);

/* Refuses the task if one of its files has a bad name, or clashes with another. */
int mb_server_task_judge_files(struct mb_server_task *task, struct mb_err *err);
/* Writes them beneath `directory`, in place of any files or links of the same names. */
int mb_server_task_write_files(struct mb_server_task *task, int directory, bool durably,
                               struct mb_err *err);

/* Gives the error that is being returned an HTTP status. */
static inline int mb_server_with_status(struct mb_server_task *task, int status, int result)
{
    task->status = status;
    return result;
}
void mb_server_log_error(const struct mb_err *err);
/* For a failure of the store's, as -errno. */
int mb_server_fail_store(struct mb_server_task *task, int result, struct mb_err *err);

/* Opens the upload, or the sandbox's directory, that the task names. It cannot be deleted
 * while the descriptor is open. */
int mb_server_task_open_home(struct mb_server_task *task, enum mb_store_area *area,
                             struct mb_err *err);
/* Appends `value` to `start`, releases it, and sends the whole as one frame. */
void mb_server_task_send(const struct mb_server_task *task, enum mb_frame_kind kind,
                         struct mb_bytes *start, json_t *value);
/* Sends and releases a WebSocket message. */
void mb_server_task_tell(const struct mb_server_task *task, json_t *event);

#endif
