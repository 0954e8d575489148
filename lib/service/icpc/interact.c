/* A solution in dialogue with a validator.
 *
 * When one ends, the other often fails for lack of it, so the verdict is that of the first. To know
 * which that is, the judge keeps the solution's output open until it has seen the solution end. The
 * validator's output it does not keep open, since closing that may be part of the dialogue. */
#include "service/icpc/judge.h"

#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

enum { SOLUTION, VALIDATOR };
enum { READ_END, WRITE_END };

struct dialogue {
    const struct mb_validation *validation;
    struct mb_job *jobs[2];
    int outputs[2][2]; /* a pipe from each */
    int stop, watched; /* the latter is an epoll */
    struct mb_err *err;
};

static bool polls_as(int fd, short event)
{
    struct pollfd source = {fd, POLLIN};
    return poll(&source, 1, 0) == 1 && (source.revents & event) != 0;
}

static int watch(const struct dialogue *dialogue, int fd)
{
    if (epoll_ctl(dialogue->watched, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN}) < 0)
        return mb_fail_errno(dialogue->err, MB_NOWHERE, errno, "cannot watch a dialogue");
    return 0;
}

/* What is written to one that has ended is read here, so that the writer neither waits nor dies. */
static void drain(struct dialogue *dialogue, int writer)
{
    char ignored[65536];
    int *end = &dialogue->outputs[writer][READ_END];
    if (polls_as(*end, POLLIN | POLLHUP) && read(*end, ignored, sizeof ignored) == 0)
        (void)epoll_ctl(dialogue->watched, EPOLL_CTL_DEL, *end, NULL);
}

/* Returns which of those in `running` ended, and takes it out. */
static int await_end(struct dialogue *dialogue, struct mb_job **running)
{
    for (;;) {
        size_t which = 0;
        enum mb_job_event event = mb_job_next_among(running, 2, dialogue->watched, &which);
        if (event == MB_JOB_ENDED) {
            running[which] = NULL;
            MB_TRY(mb_job_fault(dialogue->jobs[which], dialogue->err));
            return (int)which;
        }
        if (event == MB_JOB_WATCHED && polls_as(dialogue->stop, POLLIN | POLLHUP))
            return mb_fail_errno(dialogue->err, MB_NOWHERE, ECANCELED, "grading stopped");
        if (event == MB_JOB_WATCHED)
            drain(dialogue, running[SOLUTION] != NULL ? SOLUTION : VALIDATOR);
    }
}

static int converse(struct dialogue *dialogue)
{
    struct mb_job *running[] = {dialogue->jobs[SOLUTION], dialogue->jobs[VALIDATOR]};
    MB_TRY(watch(dialogue, dialogue->stop));
    int first = await_end(dialogue, running);
    MB_TRY(first);
    if (first == SOLUTION) {
        bool validator_had_left = polls_as(dialogue->outputs[VALIDATOR][READ_END], POLLHUP);
        if (!validator_had_left && mb_job_record(dialogue->jobs[SOLUTION])->code != 0)
            return 1;
        mb_fd_drop(&dialogue->outputs[SOLUTION][WRITE_END]);
        MB_TRY(watch(dialogue, dialogue->outputs[VALIDATOR][READ_END]));
        MB_TRY(await_end(dialogue, running));
        if (!validator_had_left)
            return 1;
    }
    int accepts =
        mb_validation_judgement(dialogue->validation, dialogue->jobs[VALIDATOR], dialogue->err);
    if (accepts <= 0 || first == SOLUTION)
        return accepts;
    MB_TRY(watch(dialogue, dialogue->outputs[SOLUTION][READ_END]));
    MB_TRY(await_end(dialogue, running));
    return 1;
}

static void connect_streams(const struct dialogue *dialogue, int party, struct mb_job_spec *spec)
{
    spec->io_mode = MB_GIVEN;
    spec->streams[STDIN_FILENO] = dialogue->outputs[1 - party][READ_END];
    spec->streams[STDOUT_FILENO] = dialogue->outputs[party][WRITE_END];
    spec->streams[STDERR_FILENO] = -1;
}

static int start(struct dialogue *dialogue, struct mb_job_spec *solution,
                 struct mb_validation *validation)
{
    if (pipe2(dialogue->outputs[SOLUTION], O_CLOEXEC) < 0 ||
        pipe2(dialogue->outputs[VALIDATOR], O_CLOEXEC) < 0 ||
        (dialogue->watched = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return mb_fail_errno(dialogue->err, MB_NOWHERE, errno, "cannot start a dialogue");
    connect_streams(dialogue, SOLUTION, solution);
    connect_streams(dialogue, VALIDATOR, &validation->job);
    validation->job.limits.most[MB_LIMIT_TIME] += solution->limits.most[MB_LIMIT_TIME];
    MB_TRY(mb_validation_start(validation, &dialogue->jobs[VALIDATOR], dialogue->err));
    mb_fd_drop(&dialogue->outputs[VALIDATOR][WRITE_END]);
    return mb_job_start(solution, &dialogue->jobs[SOLUTION], dialogue->err);
}

int mb_icpc_interact(struct mb_job_spec solution_spec, struct mb_validation validation, int stop,
                     struct mb_job **solution, struct mb_job **validator, struct mb_err *err)
{
    struct dialogue dialogue = {&validation, {NULL, NULL}, {{-1, -1}, {-1, -1}}, stop, -1, err};
    int result = start(&dialogue, &solution_spec, &validation);
    if (result == 0)
        result = converse(&dialogue);
    for (int i = 0; i < 4; i++)
        mb_fd_drop(&dialogue.outputs[i / 2][i % 2]);
    mb_fd_drop(&dialogue.watched);
    *solution = dialogue.jobs[SOLUTION];
    *validator = dialogue.jobs[VALIDATOR];
    return result;
}
