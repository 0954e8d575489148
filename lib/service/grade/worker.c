#include "service/grade/worker.h"

#include "base/fd.h"
#include "output/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static int work(mb_grade_task *task, struct mb_check_run *check_run, int reply)
{
    json_t *outcome = check_run->outcome = json_object();
    check_run->script = json_array();
    mb_job_prepare_caller();
    int verdict = task(check_run);
    if (verdict == MB_FAILED && mb_job_doubt(check_run->err) < 0)
        verdict = -EINVAL;
    if (verdict == MB_FAILED && mb_job_met_busy_port())
        json_object_set_new(outcome, "busy_port", json_true());
    json_object_set_new(outcome, "script", check_run->script);
    json_object_set_new(outcome, "result", verdict < 0 ? json_null() : json_boolean(verdict));
    if (verdict < 0)
        json_object_set_new(outcome, "error", mb_json_text(check_run->err->what));
    char *text = json_dumps(outcome, JSON_COMPACT);
    int result = text != NULL ? mb_fd_write_all(reply, text, strlen(text)) : -ENOMEM;
    free(text);
    return result;
}

int mb_grade_worker_start(struct mb_grade_worker *worker, mb_grade_task *task,
                          struct mb_check_run check_run, int stopper, struct mb_err *err)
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
        _exit(work(task, &check_run, theirs) < 0);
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

json_t *mb_grade_worker_finish(struct mb_grade_worker *worker)
{
    mb_fd_drop(&worker->reply);
    while (waitpid(worker->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    worker->process = 0;
    json_t *outcome = json_loads(mb_bytes_text(&worker->replied), JSON_ALLOW_NUL, NULL);
    mb_bytes_free(&worker->replied);
    return outcome != NULL
               ? outcome
               : json_pack("{ss}", "error", "the process that ran the check was killed");
}
