/* Gathering an explanation, and putting it in the order that a reader wants. */
#include "inspect/explain/explain.h"

#include "base/text.h"
#include "core/launch/debug.h"
#include "output/print.h"

#include <stdlib.h>

static int rank(const struct mb_loc *at)
{
    if (at->line == 0)
        return 3;
    return mb_ends_with(at->file, "/common.box") ? 2 : at->file[0] == '-';
}

bool mb_explain_is_routine(const struct mb_loc *at)
{
    return rank(at) >= 2;
}

static int compare_clauses(const void *first, const void *second)
{
    const struct mb_clause *a = first, *b = second;
    int order = rank(a->at) - rank(b->at);
    order = order != 0 ? order : strcmp(a->at->file, b->at->file);
    order = order != 0 ? order : a->at->line - b->at->line;
    order = order != 0 ? order : strcmp(a->words, b->words);
    order = order != 0 ? order : a->at->column - b->at->column;
    return order != 0 || a->target == NULL || b->target == NULL ? order
                                                                : strcmp(a->target, b->target);
}

int mb_explain_obstacle(const struct mb_run_spec *spec, struct mb_err *err)
{
    struct mb_limits limits;
    MB_TRY(mb_limits_of(spec, &limits, err));
    if (spec->request->engine == MB_ENGINE_AUTO)
        return 0;
    struct mb_explanation explanation = {spec};
    mb_explain_mechanisms(&explanation);
    return mb_run_check_engine(spec, &explanation.plan, err);
}

struct mb_explanation mb_explain(const struct mb_run_spec *spec)
{
    struct mb_explanation explanation = {spec};
    mb_clauses *clauses = &explanation.clauses;
    mb_clauses_add_files(spec, clauses);
    mb_clauses_add_box(spec->arena, &spec->selected.box, clauses);
    qsort(clauses->items, clauses->count, sizeof *clauses->items, compare_clauses);
    mb_explain_mechanisms(&explanation);
    struct mb_err err;
    struct mb_limits limits;
    if (mb_debug_is_granted(spec) && mb_limits_of(spec, &limits, &err) >= 0)
        explanation.debug_obstacle = mb_debug_obstacle(spec, &explanation.plan, &limits);
    if (mb_explain_obstacle(spec, &err) < 0)
        explanation.obstacle = err.at.file == NULL
                                   ? mb_arena_copy(spec->arena, err.what)
                                   : mb_arena_format(spec->arena, "%s (%s)", err.what,
                                                     mb_loc_text(spec->arena, &err.at));
    return explanation;
}
