/* The command line of mapbox check. */
#ifndef MAPBOX_CHECK_OPTIONS_H
#define MAPBOX_CHECK_OPTIONS_H

#include "service/grade/grade.h"

struct options {
    bool help;
    enum output { FOR_PEOPLE, AS_JSON, AS_CSV, AS_JUNIT, AS_GRADESCOPE } output;
    struct mb_job_runner runner; /* all but what mb_job_runner_find sets */
    unsigned parallel;
    struct mb_limits limits;
    const char *checks;
    struct mb_submission *submissions;
    size_t count;
};

int read_options(struct mb_arena *arena, const char *const *words, struct options *options,
                 struct mb_err *err);
void print_help(void);

#endif
