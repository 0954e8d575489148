/* Reading a problem, from its .cs50.yml. */
#include "service/check50/check50.h"

#include "base/path.h"
#include "base/text.h"
#include "service/check50/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

bool mb_check50_recognizes(const char *path)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_yaml *root;
    struct mb_err ignored;
    struct stat status;
    if (stat(path, &status) < 0 || S_ISDIR(status.st_mode))
        return mb_check50_config_in(&arena, path) != NULL;
    if (!S_ISREG(status.st_mode))
        return true;
    return mb_yaml_read(&arena, path, &root, &ignored) == 0 && root->kind == MB_MAPPING &&
           mb_yaml_member(root, "check50") != NULL;
}

static int read_yaml_checks(struct mb_arena *arena, const char *config, const struct mb_yaml *root,
                            bool selects, struct mb_suite *suite, struct mb_err *err)
{
    static const struct mb_format selecting = {.copies = mb_check50_copies};
    struct mb_check50_problem *problem = suite->data;
    const struct mb_suite *plain;
    MB_TRY(mb_grade_suite_from_yaml(arena, config, root, &plain, err));
    *suite = *plain;
    suite->data = problem;
    suite->format = selects ? &selecting : NULL;
    MB_EACH(check, &suite->checks) {
        struct mb_check before = *check;
        check->steps = (__typeof__(check->steps)){0};
        MB_EACH(path, &problem->required)
            MB_PUSH(arena, &check->steps, (struct mb_step){MB_STEP_EXISTS, .path = *path});
        MB_EACH(step, &before.steps)
            MB_PUSH(arena, &check->steps, *step);
    }
    return 0;
}

static int find_file(struct mb_arena *arena, const char *config, const struct mb_yaml *settings,
                     struct mb_suite *suite, struct mb_err *err)
{
    struct mb_check50_problem *problem = suite->data;
    char real[PATH_MAX];
    struct stat status;
    int length = (int)(mb_path_base(config) - config);
    if (realpath(mb_arena_format(arena, "%.*s.", length, config), real) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot resolve %s", config);
    problem->directory = mb_arena_copy(arena, real);
    problem->file = mb_path_join(arena, problem->directory, mb_check50_file_of(settings));
    const char *const secrets[] = {problem->file, config};
    for (size_t i = 0; i < MB_COUNT(secrets); i++) {
        if (stat(secrets[i], &status) < 0)
            return mb_fail_errno(err, settings->key->at, errno,
                                 "these checks are written in Python, and need %s", secrets[i]);
        MB_PUSH(arena, &suite->secret_files, status);
    }
    return 0;
}

int mb_check50_read(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                    const struct mb_suite **suite, struct mb_err *err)
{
    static const struct mb_format python = {.copies = mb_check50_copies,
                                            .run_check = mb_check50_run_check};
    struct mb_check50_problem *problem = MB_NEW(arena, struct mb_check50_problem);
    struct mb_suite *made = MB_NEW(arena, struct mb_suite);
    const char *config = mb_check50_config_in(arena, path);
    const struct mb_yaml *root;
    *suite = made;
    made->data = problem;
    config = config != NULL ? config : path;
    MB_TRY(mb_yaml_read(arena, config, &root, err));
    if (config == path && (root->kind != MB_MAPPING || mb_yaml_member(root, "check50") == NULL))
        return mb_grade_suite_from_yaml(arena, path, root, suite, err);
    MB_TRY(mb_yaml_expect(root, MB_MAPPING, err));
    const struct mb_yaml *settings = mb_yaml_member(root, "check50");
    if (settings == NULL ||
        (settings->kind != MB_MAPPING &&
         (settings->kind != MB_SCALAR || strcasecmp(settings->text, "true") != 0)))
        return mb_fail(err, (settings != NULL ? settings->key : root)->at,
                       "this problem has no checks: 'check50' must be true, or a mapping");
    const struct mb_yaml *files = mb_check50_setting(settings, "files"),
                         *dependencies = mb_check50_setting(settings, "dependencies"),
                         *limits = mb_yaml_member(root, "limits");
    if (files != NULL)
        MB_TRY(mb_check50_read_files(arena, files, problem, err));
    if (mb_check50_file_of(settings) == NULL)
        return read_yaml_checks(arena, config, root, files != NULL, made, err);
    if (dependencies != NULL)
        MB_TRY(mb_yaml_texts(arena, dependencies, &problem->dependencies, err));
    if (limits != NULL)
        MB_TRY(mb_yaml_limits(limits, &made->limits, err));
    made->format = &python;
    made->required_files = problem->required;
    MB_TRY(find_file(arena, config, settings, made, err));
    return mb_check50_list(arena, grader, made, err);
}
