#include "service/grade/worker.h"

#include "base/fd.h"
#include "output/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static int work(struct mb_check_run *check_run, int reply)
{
    check_run->script = json_array();
    int verdict = mb_grade_run_check(check_run);
    json_t *outcome = verdict < 0
                          ? json_pack("{so}", "error", mb_json_text(check_run->err->what))
                          : json_pack("{sbso}", "result", verdict, "script", check_run->script);
    char *text = json_dumps(outcome, JSON_COMPACT);
    int result = text != NULL ? mb_fd_write_all(reply, text, strlen(text)) : -ENOMEM;
    free(text);
    return result;
}

int mb_grade_worker_start(struct mb_grade_worker *worker, struct mb_check_run check_run,
                          int stopper, struct mb_err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start a check");
    MB_OWNED_FD ours = ends[0];
    MB_OWNED_FD theirs = ends[1];
    pid_t process = fcntl(ours, F_SETFL, O_NONBLOCK) == 0 ? fork() : -1;
    if (process < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start a check");
    if (process == 0) {
        close(stopper);
        close(ours);
        check_run.err = err;
        _exit(work(&check_run, theirs) < 0);
    }
    worker->process = process;
    worker->reply = mb_fd_give(&ours);
    return 0;
}

bool mb_grade_worker_listen(struct mb_grade_worker *worker)
{
    int result = mb_bytes_read(&worker->replied, worker->reply, SIZE_MAX);
    return result != -EAGAIN && result != -EINTR;
}

int mb_grade_worker_finish(struct mb_grade_worker *worker, json_t **outcome, struct mb_err *err)
{
    mb_fd_drop(&worker->reply);
    while (waitpid(worker->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    worker->process = 0;
    *outcome = json_loads(mb_bytes_text(&worker->replied), 0, NULL);
    mb_bytes_free(&worker->replied);
    if (json_is_boolean(json_object_get(*outcome, "result")))
        return 0;
    const char *error = json_string_value(json_object_get(*outcome, "error"));
    int result = mb_fail(err, MB_NOWHERE, "%s",
                         error != NULL ? error : "the process that ran a check was killed");
    json_decref(*outcome);
    *outcome = NULL;
    return result;
}
