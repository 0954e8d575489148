/* The outline of a checks file, in mapbox's form or in check50's. */
#include "service/grade/grade.h"

#include "service/grade/reader.h"

typedef int step_reader(struct mb_suite_reader *, const struct mb_yaml *, struct mb_check *);

static int read_steps(struct mb_suite_reader *reader, const struct mb_yaml *node,
                      const struct mb_yaml *steps, step_reader *read_step, struct mb_check *check)
{
    if (steps != NULL) {
        MB_TRY(mb_yaml_expect(steps, MB_SEQUENCE, reader->err));
        MB_EACH(step, &steps->members)
            MB_TRY(read_step(reader, step, check));
    }
    if (check->steps.count == 0)
        return mb_fail(reader->err, node->key->at, "the check '%.80s' has no steps", check->name);
    return 0;
}

static int read_check(struct mb_suite_reader *reader, const struct mb_yaml *node,
                      struct mb_check *check)
{
    static const char *const keys[] = {"description", "needs", "steps", "points", "hidden", NULL};
    MB_TRY(mb_yaml_expect_keys(node, keys, reader->err));
    const struct mb_yaml *description = mb_yaml_member(node, "description");
    if (description != NULL)
        MB_TRY(mb_yaml_text(description, &check->description, reader->err));
    return read_steps(reader, node, mb_yaml_member(node, "steps"), mb_grade_read_step, check);
}

static int read_checks(struct mb_suite_reader *reader, const struct mb_yaml *top, bool check50)
{
    const struct mb_yaml *checks = mb_yaml_member(top, "checks");
    if (check50 && (checks == NULL || checks->kind == MB_SCALAR))
        return mb_fail(reader->err, checks != NULL ? checks->at : top->key->at,
                       "these checks are written in Python; only check50's YAML checks are read");
    if (checks != NULL)
        MB_TRY(mb_yaml_expect(checks, MB_MAPPING, reader->err));
    if (checks == NULL || checks->members.count == 0)
        return mb_fail(reader->err, top->at, "the file holds no checks");
    MB_EACH(node, &checks->members) {
        struct mb_check check = {node->key->text, node->key->text, .points = 1};
        MB_TRY(check50 ? read_steps(reader, node, node, mb_grade_read_check50_step, &check)
                       : read_check(reader, node, &check));
        MB_PUSH(reader->arena, &reader->suite->checks, check);
    }
    MB_TRY(mb_grade_read_needs(reader, checks));
    return check50 ? 0 : mb_grade_read_points(reader, checks, mb_yaml_member(top, "total"));
}

int mb_grade_suite_from_yaml(struct mb_arena *arena, const char *path, const struct mb_yaml *root,
                             const struct mb_suite **suite, struct mb_err *err)
{
    static const char *const keys[] = {"checks", "limits", "total", "check50", NULL};
    struct mb_suite_reader reader = {arena, MB_NEW(arena, struct mb_suite), path, .err = err};
    *suite = reader.suite;
    MB_TRY(mb_grade_keep_secret(&reader, path, root->at));
    if (root->is_null)
        return mb_fail(err, root->at, "the file holds no checks");
    MB_TRY(mb_yaml_expect(root, MB_MAPPING, err));
    const struct mb_yaml *check50 = mb_yaml_member(root, "check50"),
                         *limits = mb_yaml_member(root, "limits");
    /* check50 shares its file with other tools, whose keys are theirs to judge. */
    if (check50 == NULL)
        MB_TRY(mb_yaml_expect_keys(root, keys, err));
    else if (mb_yaml_member(root, "checks") != NULL)
        return mb_fail(err, check50->key->at, "a file has 'checks' or 'check50', and not both");
    if (limits != NULL)
        MB_TRY(mb_yaml_limits(limits, &reader.suite->limits, err));
    return read_checks(&reader, check50 != NULL ? check50 : root, check50 != NULL);
}

int mb_grade_suite_read(struct mb_arena *arena, const char *path, const struct mb_suite **suite,
                        struct mb_err *err)
{
    const struct mb_yaml *root;
    MB_TRY(mb_yaml_read(arena, path, &root, err));
    return mb_grade_suite_from_yaml(arena, path, root, suite, err);
}
