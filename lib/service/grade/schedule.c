/* Which check of which submission runs when. Earlier submissions go first, so that only a few have
 * copies in the work directory at one time. */
#include "service/grade/worker.h"

#include "base/fd.h"
#include "base/tree.h"
#include "service/grade/format.h"
#include "service/grade/report.h"
#include "service/grade/unpack.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>

enum stage { WAITING, RUNNING, PASSED, NOT_PASSED };

/* In place of a check's index. */
static const size_t UNPACKING = SIZE_MAX;

/* Of one submission. */
struct progress {
    enum stage *stages;
    size_t settled;
    char *homes_dir;
    struct mb_submission files; /* its directory; or its file, until that is unpacked */
    enum stage unpacking;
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
    bool one_at_a_time; /* since checks have contended for a TCP port */
    struct mb_progress tally;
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
    const char *file = mb_grade_submitted_file(grading->arena, submission);
    progress->files =
        (struct mb_submission){submission->base, file != NULL ? file : submission->path};
    progress->unpacking = file != NULL ? WAITING : PASSED;
    return 0;
}

static void clear_homes_dir(struct progress *progress)
{
    if (progress->homes_dir != NULL)
        (void)mb_tree_remove(AT_FDCWD, progress->homes_dir);
    progress->homes_dir = NULL;
}

static void settle(struct grading *grading, struct progress *progress, size_t check,
                   enum stage stage)
{
    progress->stages[check] = stage;
    grading->tally.checks_done++;
    if (++progress->settled < grading->suite->checks.count)
        return;
    grading->tally.submissions_done++;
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

static const char *unpacked_path(const struct grading *grading, const struct progress *progress)
{
    return mb_arena_format(grading->arena, "%s/submission", progress->homes_dir);
}

static int start_worker(struct grading *grading, size_t index, size_t check)
{
    struct mb_grade_worker *worker = grading->workers;
    while (worker->process != 0)
        worker++;
    *worker = (struct mb_grade_worker){
        .submission = index, .check = check, .alone = grading->dirs == 1 || grading->one_at_a_time};
    struct progress *progress = &grading->progress[index];
    struct mb_check_run check_run = {grading->grader, grading->suite,      &progress->files,
                                     check,           progress->homes_dir, grading->stop[0]};
    check_run.named = &grading->submissions[index];
    if (check == UNPACKING)
        check_run.home_path = unpacked_path(grading, progress);
    MB_TRY(mb_grade_worker_start(worker, check == UNPACKING ? mb_grade_unpack : mb_grade_run_check,
                                 check_run, grading->stop[1], grading->err));
    *(check == UNPACKING ? &progress->unpacking : &progress->stages[check]) = RUNNING;
    grading->busy++;
    return 0;
}

static bool has_room(const struct grading *grading)
{
    return grading->busy < (grading->one_at_a_time ? 1 : grading->dirs);
}

static int start_ready(struct grading *grading)
{
    const struct mb_suite *suite = grading->suite;
    for (size_t i = grading->first; i < grading->count && has_room(grading); i++) {
        struct progress *progress = &grading->progress[i];
        if (progress->stages == NULL)
            MB_TRY(begin_submission(grading, i));
        if (progress->unpacking == WAITING)
            MB_TRY(start_worker(grading, i, UNPACKING));
        if (progress->unpacking == RUNNING)
            continue;
        MB_EACH(check, &suite->order) {
            if (progress->stages[*check] != WAITING)
                continue;
            enum stage needs = stage_of_needs(&suite->checks.items[*check], progress->stages);
            if (needs == NOT_PASSED)
                settle(grading, progress, *check, NOT_PASSED);
            else if (needs == PASSED && has_room(grading))
                MB_TRY(start_worker(grading, i, *check));
        }
        grading->first += i == grading->first && progress->settled == suite->checks.count;
    }
    return 0;
}

static void record(struct grading *grading, size_t index, size_t check, json_t *outcome)
{
    enum stage stage = json_is_true(json_object_get(outcome, "result")) ? PASSED : NOT_PASSED;
    mb_grade_report_record(grading->submissions[index].report, &grading->suite->checks.items[check],
                           outcome);
    settle(grading, &grading->progress[index], check, stage);
}

/* A failure or an error becomes that of each check which would start from these files. */
static void finish_unpacking(struct grading *grading, size_t index, json_t *outcome)
{
    struct progress *progress = &grading->progress[index];
    progress->unpacking = json_is_true(json_object_get(outcome, "result")) ? PASSED : NOT_PASSED;
    progress->files = (struct mb_submission){AT_FDCWD, unpacked_path(grading, progress)};
    MB_EACH(check, &grading->suite->order)
        if (progress->unpacking == NOT_PASSED &&
            grading->suite->checks.items[*check].needs.count == 0)
            record(grading, index, *check, json_deep_copy(outcome));
    json_decref(outcome);
}

static void finish_worker(struct grading *grading, struct mb_grade_worker *worker)
{
    json_t *outcome = mb_grade_worker_finish(worker);
    grading->busy--;
    bool met_busy_port = json_object_del(outcome, "busy_port") == 0;
    if (worker->check == UNPACKING) {
        finish_unpacking(grading, worker->submission, outcome);
    } else if (met_busy_port && !worker->alone) {
        grading->one_at_a_time = true;
        grading->progress[worker->submission].stages[worker->check] = WAITING;
        json_decref(outcome);
    } else {
        record(grading, worker->submission, worker->check, outcome);
    }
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
            finish_worker(grading, &grading->workers[i]);
}

static int schedule(const struct mb_grader *grader, const struct mb_suite *suite,
                    struct mb_submission *submissions, size_t count, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    size_t dirs = grader->parallel > 0 ? grader->parallel : 1;
    struct grading grading = {
        &arena,
        grader,
        suite,
        submissions,
        mb_arena_alloc(&arena, count, sizeof(struct progress)),
        count,
        .workers = mb_arena_alloc(&arena, dirs, sizeof(struct mb_grade_worker)),
        .dirs = dirs,
        .sources = mb_arena_alloc(&arena, dirs + 1, sizeof(struct pollfd)),
        .tally = {.checks = count * suite->checks.count, .submissions = count},
        .err = err};
    if (pipe2(grading.stop, O_CLOEXEC) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start grading");
    for (;;) {
        if (grading.error == 0)
            stop_for(&grading, start_ready(&grading));
        if (grading.busy == 0)
            break;
        if (grader->show_progress != NULL)
            grader->show_progress(&grading.tally);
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
    struct mb_grader quiet = *grader;
    quiet.show_progress = NULL;
    int result = suite->format->prepare(&arena, &quiet, suite, directory, err);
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
