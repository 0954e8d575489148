/* Gathering an explanation, and putting it in the order that a reader wants. */
#include "explain/explain.h"

#include "base/text.h"

#include <stdlib.h>

static int rank(const struct mb_loc *at)
{
    if (at->line == 0)
        return 3;
    return mb_ends_with(at->file, "/common.box") ? 2 : at->file[0] == '-';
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

struct mb_explanation mb_explain(const struct mb_prospect *prospect)
{
    struct mb_explanation explanation = {prospect};
    mb_clauses *clauses = &explanation.clauses;
    mb_add_file_clauses(prospect->arena, prospect->grant.policy, clauses);
    mb_add_box_clauses(prospect->arena, &prospect->choice.box, clauses);
    qsort(clauses->items, clauses->count, sizeof *clauses->items, compare_clauses);
    mb_explain_walls(&explanation);
    return explanation;
}
