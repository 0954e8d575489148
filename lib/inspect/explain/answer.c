/* An answer, for a person. */
#include "inspect/explain/why.h"

#include "cli/run/shorthands.h"
#include "output/print.h"

void mb_answer_print(const struct mb_answer *answer, const char *act, bool may_exec, FILE *out)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_loc *at = answer->at;
    mb_print(out, answer->allowed ? MB_GOOD : MB_BAD, answer->allowed ? "allowed" : "denied");
    mb_print(out, MB_PLAIN, ": %s %s\n", act, answer->target);
    if (at != NULL && at->text != NULL)
        mb_print(out, MB_PLAIN, "  %s: %s\n", mb_loc_text(&arena, at), mb_line_text(&arena, at));
    else if (at != NULL)
        mb_print(out, MB_PLAIN, "  %s\n", mb_loc_text(&arena, at));
    else if (!answer->allowed)
        mb_print(out, MB_PLAIN, "  no rule allows it\n");
    MB_EACH(note, &answer->notes)
        mb_print(out, MB_PLAIN, "  %s\n", *note);
    if (answer->closed)
        mb_print(out, MB_DOUBTFUL,
                 "  whatever the box says, the file's own permissions forbid it\n");
    if (!answer->allowed && answer->cure != NULL)
        mb_print(out, MB_PLAIN, "  to allow it, add: %s\n",
                 mb_shortest_option(&arena, answer->cure, may_exec));
}
