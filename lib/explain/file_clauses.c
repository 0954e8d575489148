/* A policy's rules about files, in plain words. */
#include "explain/clauses.h"

#include "policy/policy.h"

static const struct mb_loc own_scratch = {"(built in: scratch space)"};

static void add_rule(struct mb_arena *arena, const struct mb_node *node, const char *path,
                     const struct mb_rule *rule, mb_clauses *clauses)
{
    struct mb_clause clause = {"path", rule->allow, rule->rights, .target = path, .at = rule->at};
    clause.words = mb_rights_words(arena, rule->allow, rule->rights);
    if (rule->pattern != NULL)
        clause.target = mb_path_join(arena, path, rule->pattern);
    else if (node->marks & MB_SINGLE && rule->allow && rule->rights & MB_WRITE)
        clause.words =
            mb_format(arena, "%s these single files, but not their neighbours", clause.words);
    MB_PUSH(arena, clauses, clause);
}

static void add_node(struct mb_arena *arena, const struct mb_policy *policy,
                     const struct mb_node *node, const char *path, mb_clauses *clauses)
{
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        add_rule(arena, node, path, rule, clauses);

    const struct mb_stand_in *stand_in = node->stand_in;
    if (stand_in != NULL) {
        bool copy = stand_in->target == NULL;
        MB_PUSH(arena, clauses,
                (struct mb_clause){"rename", true, copy ? MB_READ : stand_in->modes,
                                   .words = copy ? "may read a cut-down copy of"
                                                 : "finds another file in place of",
                                   .target = path, .value = stand_in->target, .at = stand_in->at});
    }
    if ((node->marks & MB_LAYERED) == MB_TEMPORARY) {
        unsigned rights = MB_READ | MB_WRITE | (policy->scratch_exec ? MB_EXEC : 0);
        const char *words = mb_format(arena, "%s private files, removed at the end, in",
                                      mb_rights_words(arena, true, rights));
        MB_PUSH(arena, clauses,
                (struct mb_clause){"scratch", true, rights, .words = words, .target = path,
                                   .at = &own_scratch});
    }
}

void mb_add_file_clauses(struct mb_arena *arena, const struct mb_policy *policy,
                         mb_clauses *clauses)
{
    char path[PATH_MAX];
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node))
        if ((node->rules != NULL || node->stand_in != NULL || node->marks & MB_TEMPORARY) &&
            mb_node_path(node, path))
            add_node(arena, policy, node, mb_copy(arena, path), clauses);
}
