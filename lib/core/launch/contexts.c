#include "core/launch/contexts.h"

#include <errno.h>

const char *mb_contexts_barred(const struct mb_run_spec *spec)
{
    const struct mb_loc *deny = spec->selected.box.features.deny[MB_FEATURE_CONTEXT];
    if (spec->request->options.cgi)
        return "a CGI script may not have";
    if (deny != NULL)
        return mb_arena_format(spec->arena, "%s:%d denies", deny->file, deny->line);
    if (!(spec->grant.features & mb_feature_bit(MB_FEATURE_CONTEXT)))
        return "only a box that may write a real file can have";
    return NULL;
}

int mb_check_context(const struct mb_run_spec *spec, const struct mb_plan *plan)
{
    static bool said;
    const char *program = spec->command.argv[0], *barred = mb_contexts_barred(spec);
    if (barred == NULL && plan->view)
        return 0;
    if (!said && barred != NULL)
        mb_say(stderr, "%s asked for a context, which %s", program, barred);
    else if (!said && plan->why_slow == spec->features.view_shows)
        mb_say(stderr,
               "%s asked for a context, which needs the view, and has none because %s; "
               "to get it: --rule 'feature allow context'",
               program, plan->why_slow);
    said = true;
    return barred != NULL ? -EPERM : -ENOTSUP;
}
