/* A package, once it is read. Everything in it lives in the reader's arena. */
#ifndef MB_SERVICE_ICPC_PACKAGE_H
#define MB_SERVICE_ICPC_PACKAGE_H

#include "service/program/validator.h"

/* From the best to the worst. */
enum mb_verdict_code { MB_AC, MB_WA, MB_TLE, MB_RTE, MB_CE, MB_JE };

static inline const char *mb_icpc_verdict_name(enum mb_verdict_code verdict)
{
    static const char *const names[] = {"AC", "WA", "TLE", "RTE", "CE", "JE"};
    return names[verdict];
}

/* What a group passes on to its members, unless they say otherwise. */
struct mb_test_settings {
    mb_strings validator_flags, arguments;
    bool full_feedback;

    /* The legacy format's default grader. */
    bool breaks, accepts_if_any, ignores_sample;
    enum mb_verdict_mode { MB_WORST_ERROR, MB_FIRST_ERROR, MB_ALWAYS_ACCEPT } verdict_mode;
    enum mb_score_mode { MB_SUM, MB_AVG, MB_MIN, MB_MAX, MB_PASS_FAIL } score_mode;
    double accept_score, reject_score, lowest, highest;
};

/* A test case, or a group of them and of other groups. */
struct mb_test {
    const char *name; /* its path from data/, less any ending */
    size_t index;     /* among the package's tests */
    struct mb_test_settings settings;
    double max_score; /* in the later formats; may be infinite, and is NaN until it is inferred */
    bool has_aggregation; /* it names its own */
    bool counts;          /* it is no sample that the score ignores */

    /* Absolute. A group has only the last, and a test case only the others. */
    const char *input, *answer, *files, *directory;
    MB_LIST(struct mb_test *) members;
    MB_LIST(struct mb_test *) required; /* it is judged only if these earlier ones are accepted */
};

/* What submissions.yaml says of the example submissions that a pattern matches. */
struct mb_example_rule {
    const char *pattern, *entry;
    const struct mb_language *language;
    bool untimed;
};

struct mb_package {
    const char *path; /* resolved */
    enum mb_package_version { MB_LEGACY, MB_2023_07, MB_2025_09 } version;
    bool scoring, interactive, multi_pass, custom_validation, allows_writing, minimizes;
    bool validator_scores;  /* as the legacy `validation` says */
    bool has_grader;        /* its scores come from the legacy keys, whatever its version */
    bool score_is_fraction; /* score.txt holds a part of the test case's maximum */

    /* Seconds and bytes. Those of a submission are 0 unless the package gives them. */
    double time_limit, memory, output, code;
    double time_multiplier, time_resolution, passes;
    double build_time, build_memory, validation_time, validation_memory, validation_output;

    mb_languages languages;
    mb_strings allowed_languages; /* empty for all */
    mb_constants constants;
    MB_LIST(struct mb_example_rule) example_rules;
    mb_strings validator_flags;
    MB_LIST(struct mb_validator) validators; /* empty for the default validator */
    MB_LIST(struct mb_test *) tests;         /* the first is the group data/ */

    /* Set when grading is prepared. */
    const char *fault;     /* why it could not be, or NULL */
    double seconds;        /* the time limit in force */
    uint64_t output_bytes; /* and that on standard output */
    struct mb_limits run_limits, build_limits, validation_limits;
};

#endif
