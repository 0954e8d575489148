#include "service/problem/problem.h"

#include "base/path.h"
#include "service/check50/check50.h"
#include "service/icpc/icpc.h"

#include <sys/stat.h>
#include <unistd.h>

static int read_yaml(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                     const struct mb_suite **suite, struct mb_err *err)
{
    (void)grader;
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return mb_grade_suite_read(arena, path, suite, err);
    const char *file = mb_path_join(arena, path, "checks.yaml");
    if (access(file, F_OK) == 0)
        return mb_grade_suite_read(arena, file, suite, err);
    mb_fail(err, MB_NOWHERE, "%s has no checks.yaml, .cs50.yml or problem.yaml", path);
    return mb_hint(err, "name the checks first, and then the submissions");
}

/* The first that recognizes the path reads it. The last takes any. */
static const struct reader {
    bool (*recognizes)(const char *path);
    int (*read)(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                const struct mb_suite **suite, struct mb_err *err);
} readers[] = {
    {mb_check50_recognizes, mb_check50_read},
    {mb_icpc_recognizes, mb_icpc_read},
    {NULL, read_yaml},
};

int mb_problem_read(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                    const struct mb_suite **suite, struct mb_err *err)
{
    const struct reader *reader = readers;
    while (reader->recognizes != NULL && !reader->recognizes(path))
        reader++;
    return reader->read(arena, grader, path, suite, err);
}
