/* Which check of which submission runs when. Earlier submissions go first, so that only a few have
 * copies in the work directory at one time. */
#include "service/grade/worker.h"

#include "base/fd.h"
#include "base/tree.h"
#include "service/grade/format.h"
#include "service/grade/report.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>

enum stage { WAITING, RUNNING, PASSED, NOT_PASSED };

/* Of one submission. */
struct progress {
    enum stage *stages;
    size_t settled;
    char *homes_dir;
};

struct grading {
    struct mb_arena *arena;
    const struct mb_grader *grader;
    const struct mb_suite *suite;
    struct mb_submission *submissions;
    struct progress *progress;
    size_t count, first; /* the submissions before `first` are graded */
    struct mb_grade_worker *workers;
    size_t dirs, busy;
    struct pollfd *sources; /* each worker's, and then the grader's `cancel` */
    int stop[2];            /* closing the second stops every worker, as does this process's end */
    int error;              /* the first, which `err` describes */
    struct mb_err *err;
};

static void stop_for(struct grading *grading, int error)
{
    if (error < 0 && grading->error == 0) {
        grading->error = error;
        mb_fd_drop(&grading->stop[1]);
    }
}

static int begin_submission(struct grading *grading, size_t index)
{
    const char *work_dir = grading->grader->work_dir;
    struct progress *progress = &grading->progress[index];
    progress->stages =
        mb_arena_alloc(grading->arena, grading->suite->checks.count, sizeof(enum stage));
    progress->homes_dir = mkdtemp(mb_arena_format(grading->arena, "%s/XXXXXX", work_dir));
    if (progress->homes_dir == NULL)
        return mb_fail_errno(grading->err, MB_NOWHERE, errno, "cannot write in %s", work_dir);
    struct mb_submission *submission = &grading->submissions[index];
    submission->report = mb_grade_report_begin(grading->suite);
    submission->results = json_object_get(submission->report, "results");
    return 0;
}

static void clear_homes_dir(struct progress *progress)
{
    if (progress->homes_dir != NULL)
        (void)mb_tree_remove(AT_FDCWD, progress->homes_dir);
    progress->homes_dir = NULL;
}

static void settle(const struct grading *grading, struct progress *progress, size_t check,
                   enum stage stage)
{
    progress->stages[check] = stage;
    if (++progress->settled < grading->suite->checks.count)
        return;
    clear_homes_dir(progress);
    mb_grade_report_sum_up(grading->submissions[progress - grading->progress].report,
                           grading->suite);
}

/* PASSED if all of them did, NOT_PASSED if any did not, and otherwise WAITING. */
static enum stage stage_of_needs(const struct mb_check *check, const enum stage *stages)
{
    enum stage all = PASSED;
    MB_EACH(need, &check->needs) {
        if (stages[*need] == NOT_PASSED)
            return NOT_PASSED;
        all = stages[*need] == PASSED ? all : WAITING;
    }
    return all;
}

static int start_check(struct grading *grading, size_t index, size_t check)
{
    struct mb_grade_worker *worker = grading->workers;
    while (worker->process != 0)
        worker++;
    *worker = (struct mb_grade_worker){.submission = index, .check = check};
    struct mb_check_run check_run = {grading->grader,
                                     grading->suite,
                                     &grading->submissions[index],
                                     check,
                                     grading->progress[index].homes_dir,
                                     grading->stop[0]};
    MB_TRY(mb_grade_worker_start(worker, check_run, grading->stop[1], grading->err));
    grading->progress[index].stages[check] = RUNNING;
    grading->busy++;
    return 0;
}

static int start_ready(struct grading *grading)
{
    const struct mb_suite *suite = grading->suite;
    for (size_t i = grading->first; i < grading->count && grading->busy < grading->dirs; i++) {
        struct progress *progress = &grading->progress[i];
        if (progress->stages == NULL)
            MB_TRY(begin_submission(grading, i));
        MB_EACH(check, &suite->order) {
            if (progress->stages[*check] != WAITING)
                continue;
            enum stage needs = stage_of_needs(&suite->checks.items[*check], progress->stages);
            if (needs == NOT_PASSED)
                settle(grading, progress, *check, NOT_PASSED);
            else if (needs == PASSED && grading->busy < grading->dirs)
                MB_TRY(start_check(grading, i, *check));
        }
        grading->first += i == grading->first && progress->settled == suite->checks.count;
    }
    return 0;
}

static void finish_check(struct grading *grading, struct mb_grade_worker *worker)
{
    json_t *outcome = mb_grade_worker_finish(worker);
    enum stage stage = json_is_true(json_object_get(outcome, "result")) ? PASSED : NOT_PASSED;
    grading->busy--;
    mb_grade_report_record(grading->submissions[worker->submission].report,
                           &grading->suite->checks.items[worker->check], outcome);
    settle(grading, &grading->progress[worker->submission], worker->check, stage);
}

static void await_workers(struct grading *grading)
{
    struct pollfd *sources = grading->sources, *cancel = &sources[grading->dirs];
    for (size_t i = 0; i < grading->dirs; i++)
        sources[i] = (struct pollfd){
            grading->workers[i].process != 0 ? grading->workers[i].reply : -1, POLLIN};
    *cancel = (struct pollfd){grading->error == 0 ? grading->grader->cancel : -1, POLLIN};
    (void)poll(sources, grading->dirs + 1, -1);
    if (cancel->revents != 0)
        stop_for(grading, mb_fail_errno(grading->err, MB_NOWHERE, ECANCELED, "grading stopped"));
    for (size_t i = 0; i < grading->dirs; i++)
        if (sources[i].revents != 0 && mb_grade_worker_listen(&grading->workers[i]))
            finish_check(grading, &grading->workers[i]);
}

static int schedule(const struct mb_grader *grader, const struct mb_suite *suite,
                    struct mb_submission *submissions, size_t count, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    size_t dirs = grader->parallel > 0 ? grader->parallel : 1;
    struct grading grading = {&arena,
                              grader,
                              suite,
                              submissions,
                              mb_arena_alloc(&arena, count, sizeof(struct progress)),
                              count,
                              .workers =
                                  mb_arena_alloc(&arena, dirs, sizeof(struct mb_grade_worker)),
                              .dirs = dirs,
                              .sources = mb_arena_alloc(&arena, dirs + 1, sizeof(struct pollfd)),
                              .err = err};
    if (pipe2(grading.stop, O_CLOEXEC) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start grading");
    for (;;) {
        if (grading.error == 0)
            stop_for(&grading, start_ready(&grading));
        if (grading.busy == 0)
            break;
        await_workers(&grading);
    }
    for (size_t i = 0; i < count; i++)
        clear_homes_dir(&grading.progress[i]);
    mb_fd_drop(&grading.stop[0]);
    mb_fd_drop(&grading.stop[1]);
    return grading.error;
}

int mb_grade_all(const struct mb_grader *grader, const struct mb_suite *suite,
                 struct mb_submission *submissions, size_t count, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    if (suite->format == NULL || suite->format->prepare == NULL)
        return schedule(grader, suite, submissions, count, err);
    const char *directory = mkdtemp(mb_arena_format(&arena, "%s/XXXXXX", grader->work_dir));
    if (directory == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write in %s", grader->work_dir);
    int result = suite->format->prepare(&arena, grader, suite, directory, err);
    if (result >= 0)
        result = schedule(grader, suite, submissions, count, err);
    (void)mb_tree_remove(AT_FDCWD, directory);
    return result;
}

int mb_grade(const struct mb_grader *grader, const struct mb_suite *suite, int submission,
             json_t **report, struct mb_err *err)
{
    struct mb_submission only = {submission, "."};
    int result = mb_grade_all(grader, suite, &only, 1, err);
    if (result == 0)
        mb_grade_report_conceal(only.report);
    *report = result == 0 ? json_incref(only.report) : NULL;
    json_decref(only.report);
    return result;
}
