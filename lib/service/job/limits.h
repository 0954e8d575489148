/* A job's limits, from the text of options. */
#ifndef MB_SERVICE_JOB_LIMITS_H
#define MB_SERVICE_JOB_LIMITS_H

#include "core/config/parse/limit.h"

/* Adds the limit that --limit NAME=VALUE gives. The lower of two holds. */
int mb_limit_lower(struct mb_arena *arena, const char *option, struct mb_limits *limits,
                   struct mb_err *err);

#endif
