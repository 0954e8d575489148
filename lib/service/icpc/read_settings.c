/* testdata.yaml, which later became test_group.yaml, and the YAML file of one test case. */
#include "service/icpc/reader.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/source.h"
#include "service/grade/tokens.h"

#include <math.h>

/* The first four bear on a verdict. */
#define CASE_KEYS                                                                 \
    "args", "output_validator_args", "output_validator_flags", "full_feedback",   \
        "input_validator_args", "input_validator_flags", "input_visualizer_args", \
        "output_visualizer_args", "hint", "description"
#define GRADER_KEYS "on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range"

static int read_case_keys(struct mb_package_reader *reader, const struct mb_yaml *root,
                          struct mb_test_settings *settings)
{
    const struct mb_yaml *flags = mb_icpc_member(root, "output_validator_args");
    flags = flags != NULL ? flags : mb_icpc_member(root, "output_validator_flags");
    if (flags != NULL && flags->kind == MB_MAPPING)
        return mb_icpc_refuse(flags->at, "flags for an output validator by its name", reader->err);
    MB_TRY(mb_icpc_read_words(reader, flags, &settings->validator_flags));
    if (flags != NULL && reader->package->validators.count == 0)
        MB_TRY(mb_grade_token_flags_check(&settings->validator_flags, flags->at, reader->err));
    MB_TRY(mb_icpc_read_words(reader, mb_icpc_member(root, "args"), &settings->arguments));
    return mb_icpc_read_boolean(mb_icpc_member(root, "full_feedback"), &settings->full_feedback,
                                reader->err);
}

int mb_icpc_read_case_settings(struct mb_package_reader *reader, const char *path,
                               struct mb_test *test)
{
    static const char *const keys[] = {CASE_KEYS, NULL};
    const struct mb_yaml *root;
    MB_TRY(mb_icpc_read_yaml(reader, path, keys, &root));
    return read_case_keys(reader, root, &test->settings);
}

static int read_grader_flags(struct mb_package_reader *reader, const struct mb_yaml *node,
                             struct mb_test_settings *settings)
{
    enum { SCORE_MODES = 3, IF_ANY = 7, IGNORE_SAMPLE };
    static const char *const names[] = {
        "worst_error", "first_error", "always_accept",          "sum",           "avg",
        "min",         "max",         "accept_if_any_accepted", "ignore_sample", NULL};
    mb_strings flags = {0};
    if (node == NULL)
        return 0;
    if (!node->is_null)
        MB_TRY(mb_icpc_read_words(reader, node, &flags));
    settings->verdict_mode = MB_WORST_ERROR;
    settings->score_mode = MB_SUM;
    settings->accepts_if_any = settings->ignores_sample = false;
    MB_EACH(flag, &flags) {
        int index = mb_source_keyword(*flag, names, "flag", node->at, reader->err);
        MB_TRY(index);
        if (index < SCORE_MODES)
            settings->verdict_mode = (enum mb_verdict_mode)index;
        else if (index < IF_ANY)
            settings->score_mode = (enum mb_score_mode)(index - SCORE_MODES);
        settings->accepts_if_any |= index == IF_ANY;
        settings->ignores_sample |= index == IGNORE_SAMPLE;
    }
    return 0;
}

static bool parse_bound(const char *word, double *bound)
{
    *bound = word[0] == '-' ? -INFINITY : INFINITY;
    return mb_equal(word + (word[0] == '-' || word[0] == '+'), "inf") ||
           mb_grade_parse_number((struct mb_span){word, strlen(word)}, bound);
}

static int read_grader_keys(struct mb_package_reader *reader, const struct mb_yaml *root,
                            struct mb_test_settings *settings)
{
    static const char *const keys[] = {GRADER_KEYS};
    static const char *const reactions[] = {"continue", "break", NULL};
    static const char *const graders[] = {"default", "custom", NULL};
    struct mb_err *err = reader->err;
    const struct mb_yaml *range = mb_icpc_member(root, "range");
    mb_strings bounds = {0};
    for (size_t i = 0; i < MB_COUNT(keys); i++)
        if (mb_icpc_member(root, keys[i]) != NULL)
            reader->legacy_scoring = mb_icpc_member(root, keys[i])->key->at;
    int custom = mb_icpc_read_choice(mb_icpc_member(root, "grading"), graders, 0, err);
    MB_TRY(custom);
    if (custom == 1)
        return mb_icpc_refuse(mb_icpc_member(root, "grading")->at, "a custom grader", err);
    int breaks =
        mb_icpc_read_choice(mb_icpc_member(root, "on_reject"), reactions, settings->breaks, err);
    MB_TRY(breaks);
    settings->breaks = breaks == 1;
    MB_TRY(read_grader_flags(reader, mb_yaml_member(root, "grader_flags"), settings));
    MB_TRY(mb_icpc_read_number(mb_icpc_member(root, "accept_score"), &settings->accept_score, err));
    MB_TRY(mb_icpc_read_number(mb_icpc_member(root, "reject_score"), &settings->reject_score, err));
    MB_TRY(mb_icpc_read_words(reader, range, &bounds));
    if (range != NULL && (bounds.count != 2 || !parse_bound(bounds.items[0], &settings->lowest) ||
                          !parse_bound(bounds.items[1], &settings->highest)))
        return mb_fail(err, range->at, "'range' is two numbers, such as 0 100");
    return 0;
}

static int read_required(struct mb_package_reader *reader, const struct mb_yaml *node,
                         struct mb_test *group)
{
    mb_strings names = {0};
    if (node == NULL)
        return 0;
    MB_TRY(mb_icpc_read_words(reader, node, &names));
    MB_EACH(name, &names) {
        struct mb_test *found = NULL;
        MB_EACH(test, &reader->package->tests)
            found = mb_equal((*test)->name, *name) ? *test : found;
        if (found == NULL && mb_equal(*name, "sample"))
            continue;
        if (found == NULL || mb_path_beneath(group->name, found->name) != NULL)
            return mb_fail(reader->err, node->at, "no earlier group is named '%.80s'", *name);
        MB_PUSH(reader->arena, &group->required, found);
    }
    return 0;
}

/* `keys` are what this revision of the format calls the maximum, the aggregation and the needs. */
static int read_scoring(struct mb_package_reader *reader, const struct mb_yaml *mapping,
                        const char *const *keys, struct mb_test *group)
{
    static const char *const names[] = {"sum", "min", "pass-fail", NULL};
    static const enum mb_score_mode modes[] = {MB_SUM, MB_MIN, MB_PASS_FAIL};
    const struct mb_yaml *most = mb_icpc_member(mapping, keys[0]);
    const struct mb_yaml *mode = mb_icpc_member(mapping, keys[1]);
    for (size_t i = 0; keys[i] != NULL; i++) {
        const struct mb_yaml *node = mb_icpc_member(mapping, keys[i]);
        if (node != NULL)
            reader->later_scoring = node->key->at;
        if (i >= 2)
            MB_TRY(read_required(reader, node, group));
    }
    if (most != NULL && mb_equal(most->text, "unbounded"))
        group->max_score = INFINITY;
    else
        MB_TRY(mb_icpc_read_number(most, &group->max_score, reader->err));
    int index = mb_icpc_read_choice(mode, names, 0, reader->err);
    MB_TRY(index);
    group->has_aggregation |= mode != NULL;
    group->settings.score_mode = mode != NULL ? modes[index] : group->settings.score_mode;
    return 0;
}

int mb_icpc_read_group_settings(struct mb_package_reader *reader, const char *directory,
                                struct mb_test *group)
{
    static const char *const keys[] = {CASE_KEYS,
                                       GRADER_KEYS,
                                       "scoring",
                                       "max_score",
                                       "score_aggregation",
                                       "require_pass",
                                       "static_validation",
                                       "static_validation_score",
                                       "static_validator_args",
                                       NULL};
    static const char *const draft_keys[] = {"score", "aggregation", "require_pass", "require-pass",
                                             NULL};
    static const char *const final_keys[] = {"max_score", "score_aggregation", "require_pass",
                                             NULL};
    const struct mb_yaml *root;
    MB_TRY(mb_icpc_read_yaml(reader, mb_path_join(reader->arena, directory, "test_group.yaml"),
                             keys, &root));
    /* score.txt changed its meaning at about the time that the file changed its name. */
    reader->package->score_is_fraction &= root == NULL;
    if (root == NULL)
        MB_TRY(mb_icpc_read_yaml(reader, mb_path_join(reader->arena, directory, "testdata.yaml"),
                                 keys, &root));
    if (root == NULL)
        return 0;
    MB_EACH(member, &root->members)
        if (mb_starts_with(member->key->text, "static_validation") &&
            !mb_equal(member->text, "false"))
            return mb_icpc_refuse(member->key->at, "static validation", reader->err);
    const struct mb_yaml *scoring = mb_icpc_member(root, "scoring");
    if (scoring != NULL)
        MB_TRY(mb_yaml_expect_keys(scoring, draft_keys, reader->err));
    MB_TRY(read_case_keys(reader, root, &group->settings));
    MB_TRY(read_grader_keys(reader, root, &group->settings));
    MB_TRY(read_scoring(reader, scoring, draft_keys, group));
    return read_scoring(reader, root, final_keys, group);
}
