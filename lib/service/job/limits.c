#include "service/job/limits.h"

int mb_limit_lower(struct mb_arena *arena, const char *option, struct mb_limits *limits,
                   struct mb_err *err)
{
    struct mb_box box = {0};
    MB_TRY(mb_limit_add_option(arena, option, &box, err));
    MB_EACH(line, &box.limits)
        mb_add_limit(limits, line->kind, line->value);
    return 0;
}
