/* A check run, or the unpacking of a submission, in a process of its own, so that many can run at
 * once. */
#ifndef MB_SERVICE_GRADE_WORKER_H
#define MB_SERVICE_GRADE_WORKER_H

#include "service/grade/check_run.h"

typedef int mb_grade_task(struct mb_check_run *check_run);

struct mb_grade_worker {
    pid_t process; /* 0 while it is idle */
    int reply;
    struct mb_bytes replied;
    size_t submission, check;
    bool alone; /* no other runs beside it */
};

/* `stopper` is the other end of the check run's `stop`, which the worker must not hold. */
int mb_grade_worker_start(struct mb_grade_worker *worker, mb_grade_task *task,
                          struct mb_check_run check_run, int stopper, struct mb_err *err);

/* Takes what can be read from `reply`. True once the worker has said all. */
bool mb_grade_worker_listen(struct mb_grade_worker *worker);

/* Makes it idle again. Returns a new object: the check's `result` and `script`, or its `error`.
 * A failure has `busy_port` if another check may have caused it. */
json_t *mb_grade_worker_finish(struct mb_grade_worker *worker);

#endif
