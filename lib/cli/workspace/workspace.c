/* The order in which a workspace is prepared. */
#include "cli/workspace/internal.h"

#include "cli/workspace/git_config.h"
#include "core/policy/glob.h"

static struct mb_workspace current;
static mb_shorthands to_save;

void mb_workspace_save_later(mb_shorthands shorthands)
{
    to_save = shorthands;
}

static int find_homes(struct mb_workspace *workspace, struct mb_err *err)
{
    const struct mb_dirs *dirs = &workspace->spec->dirs;
    if (workspace->request.user != NULL) {
        (void)mb_fail(err, MB_NOWHERE,
                      "a workspace belongs to whoever runs mapbox, so --user cannot have one");
        return mb_hint(err, "start mapbox as that user, with runuser(1)");
    }
    if (dirs->home != NULL && dirs->data_home != NULL && dirs->state_home != NULL) {
        workspace->user_home = mb_workspace_resolve(workspace, dirs->home, NULL);
        /* Beside the data directory, since every name in that one may be some program's %h. */
        workspace->homes = mb_workspace_resolve(
            workspace, mb_arena_format(workspace->arena, "%s-workspaces", dirs->data_home), NULL);
    }
    if (workspace->user_home == NULL || workspace->homes == NULL)
        return mb_fail(err, MB_NOWHERE, "a workspace needs a home directory; set HOME");
    return 0;
}

static int find_root(void *context, const char **root, struct mb_err *err)
{
    MB_TRY(find_homes(context, err));
    return mb_workspace_find_root(context, root, err);
}

static int open_root(void *context, const mb_items *roots, struct mb_err *err)
{
    struct mb_workspace *workspace = context;
    const char *cwd = workspace->spec->command.cwd;
    struct mb_name name;
    if (roots->count == 0)
        return 0;
    MB_TRY(find_homes(workspace, err));
    MB_TRY(mb_item_name(workspace->arena, roots->items[0], &name, err));
    const char *root =
        cwd == NULL
            ? NULL
            : mb_workspace_resolve(workspace, mb_path_join(workspace->arena, cwd, name.path), NULL);
    if (roots->count > 1 || name.pattern != NULL || root == NULL)
        return mb_fail(err, *roots->items[0].at, "a workspace's root is one directory");
    MB_TRY(mb_workspace_check_root(workspace, root, err));
    workspace->root = root;
    workspace->outer_roots = mb_workspace_outer_roots(workspace);
    workspace->git_directory = mb_git_outside_directory(workspace);
    return mb_workspace_saved_load(workspace, err);
}

static int make_home(struct mb_workspace *workspace, struct mb_err *err)
{
    static const struct mb_loc why = {"(workspace: its HOME)"};
    MB_TRY(mb_workspace_reserve(workspace, workspace->homes, &workspace->home, err));
    if (mkdir(workspace->home, S_IRWXU) < 0 && errno != EEXIST)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot make %s", workspace->home);
    struct mb_name *home = MB_NEW(workspace->arena, struct mb_name);
    home->path = workspace->home;
    workspace->spec->selected.box.home = home;
    mb_workspace_add_path(workspace, true, MB_USE, workspace->home, &why);
    return 0;
}

static int extend_box(struct mb_workspace *workspace, struct mb_err *err)
{
    static const struct mb_loc git = {"(workspace: its git directory)"};
    static const struct mb_loc scratch = {"(workspace: its scratch space)"};
    MB_TRY(mb_workspace_check_shorthands(workspace, err));
    MB_TRY(mb_workspace_list_read(workspace, err));
    MB_TRY(make_home(workspace, err));
    MB_PUSH(workspace->arena, &workspace->spec->selected.box.paths,
            (struct mb_path_line){{".", .origin = MB_SCRATCH}, &scratch, MB_USE, true});
    if (workspace->git_directory != NULL)
        mb_workspace_add_path(workspace, true, MB_USE, workspace->git_directory, &git);
    MB_TRY(mb_workspace_settings_write(workspace, err));
    mb_workspace_toolchains_grant(workspace);
    MB_TRY(mb_workspace_check_program(workspace, err));
    workspace->spec->selected.box.program_may_be_planted = true;
    mb_workspace_variables_pass(workspace);
    MB_TRY(mb_workspace_git_protect(workspace, err));
    return to_save.count > 0 ? mb_workspace_saved_add(workspace, to_save, err) : 0;
}

static int select_box(struct mb_run_spec *spec, struct mb_err *err)
{
    static const struct mb_workspace_hooks hooks = {find_root, open_root, &current};
    const struct mb_request *request = spec->request;
    current = (struct mb_workspace){spec->arena, spec, *request};
    current.request.options.workspace = &hooks;
    spec->request = &current.request;
    int result = mb_run_spec_select(spec, err);
    spec->request = request;
    return result == 0 && current.root != NULL ? extend_box(&current, err) : result;
}

/* Does a deny other than the workspace's own, such as one of the user's, forbid writing it? */
static bool has_other_deny(struct mb_policy *policy, const char *path)
{
    for (const struct mb_node *node = mb_policy_node(policy, path); node; node = node->parent) {
        char above[PATH_MAX];
        const char *rest = mb_node_path(node, above) ? mb_path_beneath(path, above) : "";
        for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
            if (!rule->allow && rule->rights & (MB_WRITE | MB_STAT) &&
                rule->at != &mb_workspace_git_rule &&
                (rule->pattern == NULL || mb_glob(rule->pattern, rest) & MB_GLOB_COVERS))
                return true;
    }
    return false;
}

static void amend_grant(struct mb_run_spec *spec)
{
    spec->grant.accepts_replacement = mb_git_config_accepts;
    MB_EACH(config, &current.configs)
        if (!has_other_deny(spec->grant.policy, *config))
            MB_PUSH(spec->arena, &spec->grant.replaceable, *config);
}

static void conclude(FILE *log)
{
    if (current.root != NULL)
        mb_workspace_git_report(&current, log);
}

const struct mb_workspace_driver mb_workspace_driver = {select_box, amend_grant, conclude};
