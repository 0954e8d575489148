/* Adding lines to a box that has been read. */
#include "cli/workspace/internal.h"

#include "base/quote.h"
#include "core/config/parse/item.h"

const struct mb_loc mb_workspace_git_rule = {"(workspace: git runs this later)"};

void mb_workspace_add_path(const struct mb_workspace *workspace, bool allow, unsigned rights,
                           const char *path, const struct mb_loc *why)
{
    MB_PUSH(workspace->arena, &workspace->spec->selected.box.paths,
            (struct mb_path_line){{path}, why, rights, allow});
}

/* The absolute name that an option's allow line grants; NULL for any other line. */
static const char *granted_by_option(const struct mb_workspace *workspace,
                                     const struct mb_path_line *line)
{
    const char *cwd = workspace->spec->command.cwd;
    if (!line->allow || !mb_loc_is_option(*line->at) || line->name.pattern != NULL ||
        (cwd == NULL && line->name.path[0] != '/'))
        return NULL;
    return mb_path_join(workspace->arena, cwd, line->name.path);
}

/* A deny goes by resolved names, so pointing a link on the way elsewhere would evade it. Each such
 * link is denied too, but not what lies beneath it. */
static void fix_links_above(const struct mb_workspace *workspace, const char *path)
{
    mb_strings links = mb_workspace_links_above(workspace, path);
    MB_EACH(link, &links) {
        struct mb_path_line *beneath = MB_NEW(workspace->arena, struct mb_path_line);
        *beneath = (struct mb_path_line){{*link, .pattern = "*"}, &mb_workspace_git_rule};
        MB_PUSH(
            workspace->arena, &workspace->spec->selected.box.paths,
            (struct mb_path_line){
                {*link}, &mb_workspace_git_rule, MB_WRITE, .except = beneath, .except_count = 1});
    }
}

bool mb_workspace_deny_write(const struct mb_workspace *workspace, const char *path)
{
    struct mb_arena *arena = workspace->arena;
    struct mb_box *box = &workspace->spec->selected.box;
    const char *real = mb_workspace_resolve(workspace, path, NULL);
    const char *clean = mb_path_normalise(arena, path);
    bool writable =
        mb_workspace_holds(workspace, clean) || (real && mb_workspace_holds(workspace, real));
    MB_LIST(struct mb_path_line) exceptions = {0};
    MB_EACH(line, &box->paths) {
        const char *given = line->rights & MB_WRITE ? granted_by_option(workspace, line) : NULL;
        if (given == NULL || (given = mb_workspace_trusted_path(workspace, given)) == NULL)
            continue;
        if (mb_equal(given, clean))
            return false;
        if (mb_path_beneath(given, clean) != NULL)
            MB_PUSH(arena, &exceptions, (struct mb_path_line){{given}, line->at});
        writable = writable || (real != NULL && mb_path_beneath(real, given) != NULL);
    }
    fix_links_above(workspace, path);
    /* A deny of what cannot be written anyway would only take /dev/null, a common hooksPath. */
    if (writable)
        MB_PUSH(arena, &box->paths,
                (struct mb_path_line){{path},
                                      &mb_workspace_git_rule,
                                      MB_WRITE,
                                      .except = exceptions.items,
                                      .except_count = exceptions.count});
    return writable;
}

void mb_workspace_add_variable(const struct mb_workspace *workspace, const char *name,
                               const char *value)
{
    static const struct mb_loc why = {"(workspace: workspace.list)"};
    struct mb_box *box = &workspace->spec->selected.box;
    struct mb_env_line line = {name, value, &why};
    MB_PUSH(workspace->arena, &box->environment, line);
    memmove(box->environment.items + 1, box->environment.items,
            (box->environment.count - 1) * sizeof line);
    box->environment.items[0] = line;
}

static int refuse_link(const struct mb_workspace *workspace, const char *name, const char *real,
                       struct mb_err *err)
{
    (void)mb_refuse(err, MB_NOWHERE,
                    "%s leads out of the workspace through a link that a program in it could "
                    "have made",
                    name);
    return mb_hint(err, "if you mean %s, type that name",
                   mb_quote_for_shell(workspace->arena, real));
}

int mb_workspace_check_shorthands(const struct mb_workspace *workspace, struct mb_err *err)
{
    MB_EACH(line, &workspace->spec->selected.box.paths) {
        const char *given = granted_by_option(workspace, line);
        bool planted = false;
        const char *real = given ? mb_workspace_resolve(workspace, given, &planted) : NULL;
        if (real != NULL && planted && mb_path_beneath(real, workspace->root) == NULL)
            return refuse_link(workspace, line->name.path, real, err);
    }
    return 0;
}

/* Every box may read its own program, so a planted link could pick a script that the box may
 * not read: one of the user's, or one in /etc or /opt that holds a password. */
int mb_workspace_check_program(const struct mb_workspace *workspace, struct mb_err *err)
{
    const struct mb_run_spec *spec = workspace->spec;
    const char *program = spec->command.found;
    bool planted = false;
    const char *real = program != NULL ? mb_workspace_resolve(workspace, program, &planted) : NULL;
    if (real == NULL || !planted)
        return 0;
    MB_EACH(line, &spec->selected.box.paths) {
        if (!line->allow || !(line->rights & MB_READ) || line->name.pattern != NULL ||
            line->name.origin == MB_SCRATCH)
            continue;
        const char *granted = mb_workspace_trusted_path(
            workspace, mb_path_join(workspace->arena, spec->command.cwd, line->name.path));
        if (granted != NULL && mb_path_beneath(real, granted) != NULL)
            return 0;
    }
    return refuse_link(workspace, program, real, err);
}
