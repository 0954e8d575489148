#include "service/problem/problem.h"

#include "service/icpc/icpc.h"

#include "service/check50/check50.h"

static int read_yaml(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                     const struct mb_suite **suite, struct mb_err *err)
{
    (void)grader;
    return mb_grade_suite_read(arena, path, suite, err);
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
