/* Asking a question, and trying the cure before it is offered. */
#include "inspect/explain/why.h"

#include "cli/run/features.h"
#include "output/print.h"

/* The same run with one more --rule. No file is read again, for the box may have been a pipe. */
static int amend(struct mb_run_spec *spec, const char *rule, struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    struct mb_cli_options options = spec->request->options;
    options.rules = (mb_strings){0};
    MB_EACH(given, &spec->request->options.rules)
        MB_PUSH(arena, &options.rules, *given);
    MB_PUSH(arena, &options.rules, rule);
    MB_TRY(mb_box_select(arena, spec->config, &spec->command, &options, &spec->selected, err));
    return mb_grant_make(arena, &spec->dirs, spec->config, &spec->start, &spec->selected.box,
                         &spec->grant, err);
}

int mb_why_file(const struct mb_run_spec *spec, unsigned right, const char *name,
                struct mb_answer *answer, struct mb_err *err)
{
    enum mb_feature feature = mb_feature_of_file(name);
    if (feature != MB_FEATURE_COUNT && right != MB_EXEC) {
        const struct mb_loc *at = mb_feature_line(&spec->selected.box.features, feature);
        *answer =
            (struct mb_answer){spec->grant.features & mb_feature_bit(feature), name, at,
                               .cure = at == NULL ? mb_feature_rule(spec->arena, feature) : NULL};
        return 0;
    }
    MB_TRY(mb_why_judge_file(spec, right, name, answer, err));
    if (answer->allowed || answer->cure == NULL)
        return 0;
    struct mb_run_spec amended = *spec;
    struct mb_answer then = {0};
    if (amend(&amended, answer->cure, err) == 0 &&
        mb_why_judge_file(&amended, right, name, &then, err) == 0 && then.allowed) {
        answer->closed = then.closed;
        return 0;
    }
    answer->cure = NULL;
    const char *cause = then.notes.count > 0 ? then.notes.items[then.notes.count - 1]
                        : then.at != NULL    ? mb_loc_text(spec->arena, then.at)
                                             : "it cannot be granted";
    MB_PUSH(spec->arena, &answer->notes,
            mb_arena_format(spec->arena, "a rule for it would not help: %s", cause));
    return 0;
}
