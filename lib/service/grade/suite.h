/* A series of checks, once it is read. Everything in it lives in the reader's arena. */
#ifndef MB_SERVICE_GRADE_SUITE_H
#define MB_SERVICE_GRADE_SUITE_H

#include "core/policy/limits.h"
#include "service/grade/match.h"

#include <sys/stat.h>

/* Beside a status of 0 to 255, what a run may be asked to end with. A crash is neither. */
enum { MB_ANY_STATUS = -1, MB_NONZERO_STATUS = -2 };

struct mb_run_step {
    const char *command;
    bool in_bash;
    MB_LIST(struct mb_span) lines; /* each must be waited for */
    struct mb_span bulk;           /* there from the start, to read or not */
    struct mb_wanted out, err;
    bool err_is_out; /* `out` is wanted of both streams together */
    int status;
    struct mb_limits limits; /* its own, over the suite's */
};

struct mb_step {
    enum mb_step_kind { MB_STEP_RUN, MB_STEP_EXISTS, MB_STEP_DIFF, MB_STEP_COPY } kind;
    struct mb_run_step run;
    const char *path;         /* within the home, for the other kinds; one name for a copy */
    struct mb_wanted content; /* what a diff wants, or a copy writes */
    bool executable;          /* is the copy? */
};

struct mb_check {
    const char *name, *description;
    MB_LIST(size_t) needs; /* indexes into the suite's checks */
    bool is_needed;
    MB_LIST(struct mb_step) steps;
    double points; /* what passing it earns */
    bool hidden;   /* a student learns its result, and nothing of how that came about */
    void *data;    /* its format's */
};

struct mb_format;

struct mb_suite {
    MB_LIST(struct mb_check) checks;
    MB_LIST(size_t) order; /* each check comes after those that it needs */
    struct mb_limits limits;
    mb_strings required_files; /* paths in a submission that a format needs, and no step names */
    /* The suite's own file and each that it names, which no job may see. */
    mb_strings secret_paths;
    MB_LIST(struct stat) secret_files;
    const struct mb_format *format; /* NULL for mapbox's own */
    void *data;                     /* its format's */
};

#endif
