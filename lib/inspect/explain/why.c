/* Asking a question, and trying the cure before it is offered. */
#include "inspect/explain/why.h"

#include "output/print.h"

/* The same run with one more --rule. No file is read again, for the box may have been a pipe. */
static int amend(struct mb_prospect *prospect, const char *rule, struct mb_err *err)
{
    struct mb_arena *arena = prospect->arena;
    struct mb_wishes wishes = prospect->request->wishes;
    wishes.rules = (mb_strings){0};
    MB_EACH(given, &prospect->request->wishes.rules)
        MB_PUSH(arena, &wishes.rules, *given);
    MB_PUSH(arena, &wishes.rules, rule);
    MB_TRY(mb_choose(arena, prospect->config, &prospect->command, &wishes, &prospect->choice, err));
    return mb_grant_make(arena, &prospect->places, prospect->config, &prospect->start,
                         &prospect->choice.box, &prospect->grant, err);
}

int mb_why_file(const struct mb_prospect *prospect, unsigned right, const char *name,
                struct mb_answer *answer, struct mb_err *err)
{
    MB_TRY(mb_judge_file(prospect, right, name, answer, err));
    if (answer->allowed || answer->cure == NULL)
        return 0;
    struct mb_prospect amended = *prospect;
    struct mb_answer then = {0};
    if (amend(&amended, answer->cure, err) == 0 &&
        mb_judge_file(&amended, right, name, &then, err) == 0 && then.allowed) {
        answer->closed = then.closed;
        return 0;
    }
    answer->cure = NULL;
    const char *cause = then.notes.count > 0 ? then.notes.items[then.notes.count - 1]
                        : then.at != NULL    ? mb_loc_text(prospect->arena, then.at)
                                             : "it cannot be granted";
    MB_PUSH(prospect->arena, &answer->notes,
            mb_format(prospect->arena, "a rule for it would not help: %s", cause));
    return 0;
}
