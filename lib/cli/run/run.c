#include "cli/run/run.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/run/audit.h"
#include "cli/run/copies.h"
#include "cli/run/fidelity.h"
#include "cli/run/losses.h"
#include "cli/run/makefiles.h"
#include "cli/run/modules.h"
#include "cli/run/peers.h"
#include "cli/run/tools.h"
#include "core/config/parse/limit.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DROPPED_GRANTS_SHOWN = 3 };

static const struct mb_driver *driver;
static const struct mb_workspace_driver *workspaces;

void mb_run_use_driver(const struct mb_driver *linked)
{
    driver = linked;
}

void mb_run_use_workspaces(const struct mb_workspace_driver *linked)
{
    workspaces = linked;
}

const char *mb_module_path(const struct mb_command *command)
{
    bool here =
        strchr(command->argv[0], '/') != NULL ||
        (mb_ends_with(command->argv[0], ".wasm") && mb_is_module_at(AT_FDCWD, command->argv[0]));
    return here ? command->argv[0] : command->found;
}

bool mb_run_lacks_driver(const struct mb_command *command)
{
    return driver == NULL && (mb_equal(mb_path_base(command->real), "java") ||
                              mb_is_module_at(AT_FDCWD, mb_module_path(command)));
}

/* An editor would fail only at the save, after the user's work is done. */
static int check_editor_can_save(const struct mb_run_spec *spec, struct mb_err *err)
{
    const char *class_name = spec->selected.class_name;
    if (!spec->selected.box.traits.declared || !mb_equal(class_name, "editor"))
        return 0;
    const struct mb_policy *policy = spec->grant.policy;
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (node->marks & MB_UNWRITTEN && mb_node_path(node, path) &&
            (access(path, W_OK) == 0 || errno == ENOENT) &&
            !(mb_decide(policy, path).rights & MB_WRITE))
            return mb_refuse(err, MB_NOWHERE,
                             "%s could not save through a symbolic link to %s; if you mean that, "
                             "type that name",
                             spec->command.argv[0], path);
    }
    return 0;
}

int mb_run_spec_complete(struct mb_run_spec *spec, struct mb_err *err)
{
    MB_TRY((workspaces != NULL ? workspaces->select : mb_run_spec_select)(spec, err));
    mb_makefile_pass_home(spec);
    mb_copies_watch(spec);
    mb_tools_amend(spec);
    if (driver != NULL)
        MB_TRY(driver->choose(spec, err));
    MB_TRY(mb_run_spec_compile(spec, err));
    MB_TRY(check_editor_can_save(spec, err));
    if (workspaces != NULL)
        workspaces->amend_grant(spec);
    /* Landlock would refuse that file unseen. */
    if (spec->grant.policy->tolerates_metadata && mb_names_hidden_file(spec))
        spec->grant.policy->tolerates_metadata = false;
    if (spec->features.namespaces && !spec->features.trace)
        spec->features.view_shows = mb_view_shows(spec);
    return 0;
}

int mb_run_spec_make(struct mb_arena *arena, const struct mb_request *request,
                     struct mb_run_spec *spec, struct mb_err *err)
{
    MB_TRY(mb_run_spec_locate(arena, request, spec, err));
    return mb_run_spec_complete(spec, err);
}

static void say_dropped_grants(const struct mb_run_spec *spec, FILE *log)
{
    const mb_strings *dropped = &spec->grant.dropped;
    for (size_t i = 0; i < dropped->count && i < DROPPED_GRANTS_SHOWN; i++)
        mb_say(log, "%s", dropped->items[i]);
    if (dropped->count > DROPPED_GRANTS_SHOWN)
        mb_say(log, "%zu more grants were dropped", dropped->count - DROPPED_GRANTS_SHOWN);
}

static int launch_counted(struct mb_run_spec *spec, FILE *log, struct mb_result *result,
                          struct mb_err *err)
{
    struct mb_limits limits;
    MB_TRY(mb_limits_of(spec, &limits, err));
    /* This may make the policy again, which would forget the descriptors that `begin` adds. */
    MB_TRY(mb_run_make_own_state(spec, err));
    MB_TRY(driver->begin(spec, &limits, err));
    MB_TRY(mb_launch(spec, log, result, err));
    driver->conclude(spec, result);
    if (result->limited) {
        result->limit_value = limits.most[result->limit];
        result->status = W_EXITCODE(MB_EXIT_LIMIT, 0);
    }
    return 0;
}

static int launch_native(struct mb_run_spec *spec, FILE *log, struct mb_result *result,
                         struct mb_err *err)
{
    struct mb_limits limits;
    MB_TRY(mb_limits_of(spec, &limits, err));
    MB_TRY(mb_modules_offer(spec, &limits, err));
    MB_TRY(mb_launch(spec, log, result, err));
    mb_modules_conclude(spec, &limits, log, result);
    return 0;
}

int mb_run(struct mb_run_spec *spec, FILE *log, struct mb_result *result, struct mb_err *err)
{
    mb_audit_set_run(spec);
    int failure = (spec->counted ? launch_counted : launch_native)(spec, log, result, err);
    if (workspaces != NULL)
        workspaces->conclude(log);
    MB_TRY(failure);
    mb_modules_blame_compiler(spec, result);
    mb_losses_say(spec, result, log);
    const char *class_name = spec->selected.class_name;
    if (spec->request->overlaid || (class_name != NULL && mb_equal(class_name, "workspace")))
        mb_peers_say_refused(spec, result, log);
    if (result->program_status != 0 && !result->limited)
        say_dropped_grants(spec, log);
    return 0;
}

void mb_limit_say(FILE *log, const struct mb_run_spec *spec, const struct mb_result *result)
{
    enum mb_limit_kind kind = result->limit;
    const char *amount = mb_limit_text(spec->arena, kind, result->limit_value);
    if (result->compiler_out_of_memory)
        mb_say(log, "compiling a module took too much memory for %s; raise its limit of %s",
               spec->command.argv[0], amount);
    else
        mb_say(log, "%s was ended by its %s limit of %s", spec->command.argv[0],
               mb_limit_name(kind), amount);
}
