/* mapbox check: grades submissions by a series of checks. */
#include "options.h"
#include "progress.h"
#include "work_dir.h"

#include "base/fd.h"
#include "base/tree.h"
#include "output/json.h"
#include "service/grade/results.h"
#include "service/grade/show.h"
#include "service/problem/problem.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>

static int read_and_grade(struct mb_arena *arena, const struct mb_grader *grader,
                          const struct options *options, struct mb_err *err)
{
    const struct mb_suite *suite;
    MB_TRY(mb_problem_read(arena, grader, options->checks, &suite, err));
    /* Among several, a bad one gets a row that says so. Alone, it is the user's slip. */
    const char *first = options->submissions->path;
    if (options->count == 1 && access(first, F_OK) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot grade %s", first);
    return mb_grade_all(grader, suite, options->submissions, options->count, err);
}

static int grade_in_work_dir(struct mb_arena *arena, struct mb_grader grader,
                             const struct options *options, struct mb_err *err)
{
    MB_OWNED_FD lock = make_work_dir(arena, &grader.work_dir, err);
    MB_TRY(lock);
    int result = read_and_grade(arena, &grader, options, err);
    clear_progress();
    (void)mb_tree_remove(AT_FDCWD, grader.work_dir);
    return result;
}

/* A signal that would end the program cancels the grading, and is delivered once all is tidy. */
static int grade(struct mb_arena *arena, const struct options *options, struct mb_err *err)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct mb_job_runner runner = options->runner;
    struct sigaction action;
    sigset_t held, before;
    MB_TRY(mb_job_runner_find(arena, &runner, err));
    sigemptyset(&held);
    for (size_t i = 0; i < MB_COUNT(endings); i++)
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, endings[i]);
    MB_OWNED_FD cancel = signalfd(-1, &held, SFD_CLOEXEC);
    if (cancel < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &held, &before);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    struct mb_grader grader = {&runner,
                               NULL,
                               options->limits,
                               options->parallel,
                               cancel,
                               .limits_suit_problem = true,
                               .show_progress = show_progress};
    int result = grade_in_work_dir(arena, grader, options, err);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

static json_t *json_of(const struct options *options)
{
    for (size_t i = 0; i < options->count; i++)
        mb_grade_results_drop_notes(options->submissions[i].results);
    if (options->count == 1)
        return json_incref(options->submissions->report);
    json_t *rows = json_array();
    for (size_t i = 0; i < options->count; i++) {
        json_t *row = json_pack("{so}", "directory", mb_json_text(options->submissions[i].path));
        json_object_update(row, options->submissions[i].report);
        json_array_append_new(rows, row);
    }
    return json_pack("{so}", "submissions", rows);
}

static int print_results(const struct options *options, struct mb_err *err)
{
    if (options->output == AS_JSON)
        MB_TRY(mb_json_print(json_of(options), stdout, err));
    else if (options->output == AS_GRADESCOPE)
        MB_TRY(mb_json_print(mb_grade_gradescope(options->submissions->report), stdout, err));
    else if (options->output == AS_CSV)
        mb_grade_show_csv(stdout, options->submissions, options->count);
    else if (options->output == AS_JUNIT)
        mb_grade_show_junit(stdout, options->submissions, options->count);
    else if (options->count > 1)
        mb_grade_show_table(stdout, options->submissions, options->count);
    else
        mb_grade_show_report(stdout, options->submissions->report);
    if (fflush(stdout) != 0 || ferror(stdout))
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write the results");
    return 0;
}

static int status_of(const struct options *options, struct mb_err *err)
{
    const char *first_error = NULL;
    size_t errors = 0;
    bool failed = false;
    for (size_t i = 0; i < options->count; i++) {
        const struct mb_submission *submission = &options->submissions[i];
        const char *error = json_string_value(json_object_get(submission->report, "error"));
        if (error != NULL && errors++ == 0)
            first_error = error;
        failed = failed || mb_grade_results_passed(submission->results) <
                               json_object_size(submission->results);
    }
    if (errors == 0)
        return failed;
    if (options->count == 1)
        return mb_fail(err, MB_NOWHERE, "%s", first_error);
    return mb_fail(err, MB_NOWHERE, "%zu of %zu submissions have no score; the first error: %s",
                   errors, options->count, first_error);
}

static void warn_of_unchecked_leaks(const struct options *options)
{
    bool missed = false;
    for (size_t i = 0; i < options->count && !missed; i++)
        missed = mb_grade_results_miss_leaks(options->submissions[i].results);
    if (missed)
        mb_say(stderr, "warning: leaks were not checked: LeakSanitizer needs the view engine and a "
                       "user other than root; valgrind needs neither");
}

static int check(struct mb_arena *arena, const struct options *options, struct mb_err *err)
{
    MB_TRY(grade(arena, options, err));
    MB_TRY(print_results(options, err));
    warn_of_unchecked_leaks(options);
    return status_of(options, err);
}

int main(int argc, char **argv)
{
    MB_SCOPED_ARENA(arena);
    struct options options = {0};
    struct mb_err err;
    mb_plug_standard_descriptors();
    mb_job_prepare_caller();
    int result = read_options(&arena, (const char *const *)argv + (argc > 0), &options, &err);
    if (result == 0 && options.help)
        print_help();
    else if (result == 0)
        result = check(&arena, &options, &err);
    for (size_t i = 0; i < options.count; i++)
        json_decref(options.submissions[i].report);
    if (result >= 0)
        return result;
    mb_err_print(&err, stderr);
    return MB_EXIT_ERROR;
}
