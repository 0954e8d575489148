/* What the parts of lib/service/check50 share. Nothing outside it includes this. */
#ifndef MB_SERVICE_CHECK50_INTERNAL_H
#define MB_SERVICE_CHECK50_INTERNAL_H

#include "service/grade/format.h"
#include "service/yaml/document.h"

struct mb_check50_pattern {
    const char *glob;
    bool includes;
};

struct mb_check50_other {
    const char *directory, *file;
};

/* A suite's `data`. All but the first two are for checks in Python. */
struct mb_check50_problem {
    MB_LIST(struct mb_check50_pattern) patterns;
    mb_strings required;
    const char *directory, *file; /* resolved */
    mb_strings dependencies;
    mb_strings readable; /* by the checks' process: the directory, and what its checks draw on */
    MB_LIST(struct mb_check50_other) others; /* the other problems among those */
};

/* A Python check's `data`. */
struct mb_check50_check {
    double timeout;        /* in seconds */
    const char *rationale; /* for any failure, if it is hidden */
};

/* settings.c */

/* The .cs50.yml or .cs50.yaml in `directory`, or NULL. */
const char *mb_check50_config_in(struct mb_arena *arena, const char *directory);
/* A member of the value of `check50`; NULL if it is absent or null. */
const struct mb_yaml *mb_check50_setting(const struct mb_yaml *settings, const char *key);
/* The name of the Python file that the value of `check50` gives; NULL if the checks are YAML. */
const char *mb_check50_file_of(const struct mb_yaml *settings);

/* files.c */

int mb_check50_read_files(struct mb_arena *arena, const struct mb_yaml *files,
                          struct mb_check50_problem *problem, struct mb_err *err);
bool mb_check50_copies(const struct mb_suite *suite, const char *path, bool is_directory);

/* list.c. Has the checks' process list the checks, and adds them to the suite. */
int mb_check50_list(struct mb_arena *arena, const struct mb_grader *grader, struct mb_suite *suite,
                    struct mb_err *err);

/* run_check.c */
int mb_check50_run_check(struct mb_check_run *check_run);

#endif
