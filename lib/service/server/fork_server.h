/* Some problems take long to prepare: an ICPC package's validators are compiled, and its time limit
 * is measured. A fork server does that once, and then forks a grader for each request.
 *
 * The first worker that needs one starts it. It lasts until the problem's files change or the
 * service ends, and is never shared with another service, whose machine may be slower. */
#ifndef MB_SERVICE_SERVER_FORK_SERVER_H
#define MB_SERVICE_SERVER_FORK_SERVER_H

#include "service/grade/grade.h"
#include "service/server/worker.h"

/* As mb_grade. `suite` is what `path` holds now. */
int mb_server_grade_prepared(const struct mb_server_task *task, const struct mb_grader *grader,
                             const char *path, const struct mb_suite *suite, int submission,
                             json_t **report, struct mb_err *err);

#endif
