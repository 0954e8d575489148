/* The tree of test cases and groups beneath data/, and what each is worth. */
#include "service/icpc/reader.h"

#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TESTS_MAX = 20000, DEPTH_MAX = 16, USUAL_MAX_SCORE = 100 };

static struct mb_test *add_test(struct mb_package_reader *reader, const char *name,
                                const struct mb_test_settings *inherited)
{
    struct mb_test *test = MB_NEW(reader->arena, struct mb_test);
    *test = (struct mb_test){name, reader->package->tests.count, *inherited, NAN};
    MB_PUSH(reader->arena, &reader->package->tests, test);
    return test;
}

static int expect_file(const char *path, struct mb_err *err)
{
    struct stat status;
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot read %s", path);
    return S_ISREG(status.st_mode) ? 0 : mb_fail(err, MB_NOWHERE, "%s is not a regular file", path);
}

static const char *data_path(struct mb_package_reader *reader, const char *name, const char *ending)
{
    return mb_arena_format(reader->arena, "%s/data/%s%s", reader->package->path, name, ending);
}

static int read_case(struct mb_package_reader *reader, const char *name, struct mb_test *group)
{
    struct mb_test *test = add_test(reader, name, &group->settings);
    const char *files = data_path(reader, name, ".files");
    test->input = data_path(reader, name, ".in");
    test->answer = data_path(reader, name, ".ans");
    test->files = mb_icpc_is_directory(files) ? files : NULL;
    MB_PUSH(reader->arena, &group->members, test);
    MB_TRY(expect_file(test->input, reader->err));
    MB_TRY(expect_file(test->answer, reader->err));
    if (reader->package->version == MB_LEGACY)
        return 0;
    return mb_icpc_read_case_settings(reader, data_path(reader, name, ".yaml"), test);
}

static int read_group(struct mb_package_reader *reader, const char *name, int depth,
                      struct mb_test *parent);

/* They come in the order of their names less the ending, so "1.in" is before "1-a.in". */
static int list_members(struct mb_package_reader *reader, const char *name, mb_strings *members)
{
    mb_strings entries = {0};
    MB_TRY(mb_icpc_list(reader->arena, data_path(reader, name, ""), &entries, reader->err));
    MB_EACH(entry, &entries) {
        char *member = mb_path_join(reader->arena, name, *entry);
        bool is_directory = mb_icpc_is_directory(data_path(reader, member, ""));
        if (is_directory ? mb_ends_with(member, ".files") : !mb_ends_with(member, ".in"))
            continue;
        if (!is_directory)
            *strrchr(member, '.') = '\0';
        MB_PUSH(reader->arena, members, member);
    }
    mb_text_sort(members->items, members->count);
    MB_EACH(member, members)
        if (member > members->items && mb_equal(member[0], member[-1]))
            return mb_fail(reader->err, (struct mb_loc){reader->package->path},
                           "%s names both a group and a test case", *member);
    return 0;
}

static int read_members(struct mb_package_reader *reader, const char *name, int depth,
                        struct mb_test *group)
{
    mb_strings members = {0};
    MB_TRY(list_members(reader, name, &members));
    MB_EACH(member, &members) {
        if (depth > DEPTH_MAX || reader->package->tests.count > TESTS_MAX)
            return mb_fail(reader->err, (struct mb_loc){reader->package->path},
                           "data/ has more than %d test cases and groups, or %d levels", TESTS_MAX,
                           DEPTH_MAX);
        if (!mb_icpc_is_directory(data_path(reader, *member, "")))
            MB_TRY(read_case(reader, *member, group));
        else if (reader->package->version == MB_2025_09 && depth > 1 &&
                 access(data_path(reader, *member, "/test_group.yaml"), F_OK) < 0)
            MB_TRY(read_members(reader, *member, depth + 1, group));
        else
            MB_TRY(read_group(reader, *member, depth + 1, group));
    }
    return 0;
}

/* One with no test case in it is no member of its parent. */
static int read_group(struct mb_package_reader *reader, const char *name, int depth,
                      struct mb_test *parent)
{
    struct mb_test *group = add_test(reader, name, &parent->settings);
    group->settings.ignores_sample = false;
    /* The files of an interactive sample are the validator's secrets too. */
    group->settings.full_feedback |= mb_equal(name, "sample") && !reader->package->interactive;
    group->directory = data_path(reader, name, "");
    MB_TRY(mb_icpc_read_group_settings(reader, group->directory, group));
    MB_TRY(read_members(reader, name, depth, group));
    if (group->members.count > 0)
        MB_PUSH(reader->arena, &parent->members, group);
    return 0;
}

/* In the later formats, members with no maximum of their own share what the others leave. */
static int infer_scores(struct mb_package_reader *reader, struct mb_test *group,
                        enum mb_score_mode usual)
{
    struct mb_test_settings *settings = &group->settings;
    double given = 0, sharing = 0;
    settings->score_mode = group->has_aggregation ? settings->score_mode : usual;
    settings->breaks = settings->score_mode != MB_SUM;
    settings->verdict_mode = MB_FIRST_ERROR;
    settings->highest = group->max_score;
    MB_EACH(member, &group->members) {
        given += isnan((*member)->max_score) ? 0 : (*member)->max_score;
        sharing += isnan((*member)->max_score) ? 1 : 0;
    }
    if (settings->score_mode == MB_PASS_FAIL && isinf(group->max_score))
        return mb_fail(reader->err, (struct mb_loc){reader->package->path},
                       "the group %s is pass-fail, and has no maximum score", group->name);
    if (settings->score_mode == MB_SUM && given > group->max_score)
        return mb_fail(reader->err, (struct mb_loc){reader->package->path},
                       "the groups in %s are worth more than its maximum score of %g", group->name,
                       group->max_score);
    MB_EACH(each, &group->members) {
        struct mb_test *member = *each;
        if (isnan(member->max_score))
            member->max_score = settings->score_mode == MB_MIN || isinf(group->max_score)
                                    ? group->max_score
                                    : fmax(0, group->max_score - given) / sharing;
        if (member->input == NULL) {
            MB_TRY(infer_scores(reader, member, MB_PASS_FAIL));
        } else {
            member->settings.score_mode = settings->score_mode;
            member->settings.accept_score = member->max_score;
        }
    }
    return 0;
}

static int settle_scoring(struct mb_package_reader *reader, struct mb_test *root,
                          struct mb_test *secret)
{
    struct mb_package *package = reader->package;
    bool later = reader->later_scoring.file != NULL, legacy = reader->legacy_scoring.file != NULL;
    if (later && (legacy || !package->scoring))
        return mb_fail(reader->err, reader->later_scoring, "%s",
                       legacy ? "this key does not go with the legacy ones, such as grader_flags"
                              : "this key is for a problem of the type scoring");
    package->has_grader = !package->scoring || legacy || (package->version == MB_LEGACY && !later);
    if (package->has_grader)
        return 0;
    root->settings.ignores_sample = true;
    if (isnan(secret->max_score))
        secret->max_score = USUAL_MAX_SCORE;
    root->settings.highest = secret->max_score;
    return infer_scores(reader, secret, MB_SUM);
}

int mb_icpc_read_data(struct mb_package_reader *reader)
{
    static const struct mb_test_settings usual = {
        .breaks = true, .accept_score = 1, .lowest = -INFINITY, .highest = INFINITY};
    struct mb_test *root = add_test(reader, "data", &usual);
    reader->package->score_is_fraction = reader->package->version == MB_2023_07;
    MB_TRY(mb_icpc_read_group_settings(reader, data_path(reader, "", ""), root));
    if (mb_icpc_find(reader->arena, reader->package, "data/sample") != NULL)
        MB_TRY(read_group(reader, "sample", 1, root));
    size_t before = root->members.count;
    MB_TRY(read_group(reader, "secret", 1, root));
    if (root->members.count == before)
        return mb_fail(reader->err, (struct mb_loc){reader->package->path},
                       "data/secret holds no test case, which is a .in file with its .ans");
    return settle_scoring(reader, root, root->members.items[before]);
}
