/* A policy's rules about files, in plain words. */
#include "inspect/explain/clauses.h"

#include "base/text.h"
#include "core/launch/run.h"

static const struct mb_loc own_scratch = {"(built in: scratch space)"};
static const struct mb_loc inherited_rule = {"(built in: inherited descriptors)"};

static void add_rule(struct mb_arena *arena, bool is_single, const char *path,
                     const struct mb_rule *rule, mb_clauses *clauses)
{
    struct mb_clause clause = {"path", rule->allow, rule->rights, .target = path, .at = rule->at};
    clause.words = mb_rights_words(arena, rule->allow, rule->rights);
    if (rule->pattern != NULL)
        clause.target = mb_path_join(arena, path, rule->pattern);
    else if (is_single && rule->allow && rule->rights & MB_WRITE)
        clause.words = mb_arena_format(arena, "%s the single files", clause.words);
    for (const struct mb_exception *one = rule->except; one != NULL; one = one->next)
        MB_PUSH(arena, &clause.exceptions, mb_path_join(arena, path, one->pattern));
    if (rule->except != NULL && rule->allow) {
        clause.words =
            mb_arena_format(arena, "%s all but %s in", clause.words,
                            rule->rights == MB_STAT ? "the contents of the home's dot directories"
                                                    : "the home's dot files");
    }
    MB_PUSH(arena, clauses, clause);
}

static void add_companions(struct mb_arena *arena, const struct mb_policy *policy, const char *path,
                           mb_clauses *clauses)
{
    const struct mb_rule *rule = mb_deciding_rule(policy, path, MB_WRITE);
    if (rule == NULL)
        return;
    unsigned rights = MB_WRITE | (mb_decide(policy, path).rights & MB_READ);
    const char *words = mb_arena_format(arena, "%s their companions, as regular files only",
                                        mb_rights_words(arena, true, rights));
    for (const char *const *ending = mb_companions; *ending != NULL; ending++)
        MB_PUSH(arena, clauses,
                (struct mb_clause){"companion", true, rights, .words = words,
                                   .target = mb_arena_format(arena, "%s%s", path, *ending),
                                   .at = rule->at});
}

static void add_node(const struct mb_run_spec *spec, const struct mb_node *node, const char *path,
                     mb_clauses *clauses)
{
    struct mb_arena *arena = spec->arena;
    const struct mb_policy *policy = spec->grant.policy;
    /* A run would have made the state directory by now. */
    const char *state = spec->selected.own_state;
    bool is_single = node->marks & MB_SINGLE && (state == NULL || !mb_equal(state, path));
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        add_rule(arena, is_single, path, rule, clauses);
    if (is_single)
        add_companions(arena, policy, path, clauses);

    const struct mb_redirect *redirect = node->redirect;
    if (redirect != NULL) {
        bool copy = redirect->target == NULL;
        MB_PUSH(arena, clauses,
                (struct mb_clause){"rename", true, copy ? MB_READ : redirect->modes,
                                   .words = copy ? "may read a cut-down copy of"
                                                 : "finds another file in place of",
                                   .target = path, .value = redirect->target, .at = redirect->at});
    }
    if ((node->marks & MB_PRIVATE_DIR) == MB_TEMPORARY) {
        unsigned rights = MB_READ | MB_WRITE | (policy->scratch_exec ? MB_EXEC : 0);
        const char *words = mb_arena_format(arena, "%s its own temporary files in",
                                            mb_rights_words(arena, true, rights));
        MB_PUSH(arena, clauses,
                (struct mb_clause){"scratch", true, rights, .words = words, .target = path,
                                   .at = &own_scratch});
    }
}

void mb_clauses_add_files(const struct mb_run_spec *spec, mb_clauses *clauses)
{
    struct mb_arena *arena = spec->arena;
    char path[PATH_MAX];
    for (const struct mb_node *node = spec->grant.policy->root; node != NULL;
         node = mb_node_next(node))
        if ((node->rules != NULL || node->redirect != NULL || node->marks & MB_TEMPORARY) &&
            mb_node_path(node, path))
            add_node(spec, node, mb_arena_copy(arena, path), clauses);
    MB_EACH(inherited, &spec->grant.inherited)
        MB_PUSH(arena, clauses,
                (struct mb_clause){"descriptor", true, inherited->rights & MB_USE,
                                   .words = "may use, as you opened them",
                                   .target = mb_arena_format(arena, "/dev/fd/%d", inherited->fd),
                                   .at = &inherited_rule});
}
