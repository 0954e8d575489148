/* A check's steps in turn, and those that only deal in files. */
#include "service/grade/format.h"

#include "base/fd.h"
#include "base/tree.h"
#include "output/json.h"
#include "service/grade/notes.h"
#include "service/grade/results.h"
#include "service/grade/validate.h"
#include "service/job/home.h"

#include <fcntl.h>
#include <string.h>

/* `result` is what came of opening the file. */
static int record_presence(const struct mb_check_run *check_run, const char *path, int result)
{
    MB_SCOPED_ARENA(arena);
    const char *found = path;
    if (result == -ENOENT || result == -ENOTDIR)
        found = "no such file";
    else if (result == -ELOOP)
        found = "a symbolic link, which is not followed";
    else if (result == -EINVAL)
        found = "not a regular file";
    else if (result == -EFBIG)
        found = "a file larger than the disk limit";
    else if (result < 0)
        found = mb_arena_format(&arena, "cannot be read: %s", strerror(-result));
    mb_grade_script_add(check_run->script, "exists", mb_json_text(path), "exists",
                        mb_json_text(found));
    if (result == -ENOENT)
        mb_grade_note_files(check_run, check_run->home, ".");
    return result >= 0 ? MB_PASSED : MB_FAILED;
}

static int step_exists(const struct mb_check_run *check_run, const struct mb_step *step)
{
    MB_OWNED_FD pinned = mb_job_home_open_path(check_run->home, step->path);
    return record_presence(check_run, step->path, pinned);
}

static int step_diff(const struct mb_check_run *check_run, const struct mb_step *step)
{
    MB_SCOPED_BYTES(content);
    if (mb_grade_least_size(&step->content) > check_run->disk)
        return mb_fail(check_run->err, MB_NOWHERE,
                       "what is expected of %s is larger than the disk limit", step->path);
    int result = mb_job_home_read(check_run->home, step->path, check_run->disk, &content);
    if (record_presence(check_run, step->path, result) == MB_FAILED)
        return MB_FAILED;
    struct mb_span actual = {mb_bytes_text(&content), content.size};
    return mb_grade_judge_output(check_run, "diff", &step->content, NULL, actual);
}

static int replace_file(int home, const struct mb_step *step)
{
    MB_TRY(mb_tree_remove(home, step->path));
    MB_OWNED_FD file = mb_checked(openat(home, step->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                         step->executable ? 0755 : 0644));
    MB_TRY(file);
    return mb_fd_write_all(file, step->content.text.data, step->content.text.size);
}

static int step_copy(const struct mb_check_run *check_run, const struct mb_step *step)
{
    if (step->content.text.size > check_run->disk)
        return mb_fail(check_run->err, MB_NOWHERE, "%s is larger than the disk limit", step->path);
    int result = replace_file(check_run->home, step);
    if (result < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, -result, "cannot copy %s", step->path);
    return MB_PASSED;
}

static int take_step(const struct mb_check_run *check_run, const struct mb_step *step)
{
    switch (step->kind) {
    case MB_STEP_EXISTS:
        return step_exists(check_run, step);
    case MB_STEP_DIFF:
        return step_diff(check_run, step);
    case MB_STEP_COPY:
        return step_copy(check_run, step);
    default:
        return mb_grade_run_step(check_run, &step->run);
    }
}

static int take_steps(const struct mb_check_run *check_run, const struct mb_check *check)
{
    int verdict = MB_PASSED;
    for (size_t i = 0; verdict == MB_PASSED && i < check->steps.count; i++)
        verdict = take_step(check_run, &check->steps.items[i]);
    return verdict;
}

int mb_grade_run_check(struct mb_check_run *check_run)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_check *check = &check_run->suite->checks.items[check_run->check];
    int verdict = mb_grade_prepare_home(&arena, check_run);
    const struct mb_format *format = check_run->suite->format;
    if (verdict == MB_PASSED)
        verdict = format != NULL && format->run_check != NULL ? format->run_check(check_run)
                                                              : take_steps(check_run, check);
    mb_fd_drop(&check_run->home);
    if (verdict != MB_PASSED || !check->is_needed)
        (void)mb_tree_remove(AT_FDCWD, check_run->home_path);
    return verdict;
}
