/* Everything that is settled before a process starts. */
#include "core/launch/run.h"

#include "base/fd.h"
#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/landlock.h"
#include "core/kernel/seccomp.h"
#include "core/monitor/monitor.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>

/* A WebAssembly module need not be executable, except under CGI, where such a file may be an
 * upload. */
static bool is_module(const struct mb_run_spec *spec, const char *path)
{
    return !spec->request->options.cgi && mb_is_module_at(AT_FDCWD, path);
}

static int find_command(struct mb_run_spec *spec, struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    struct mb_command *command = &spec->command;
    char path[PATH_MAX];
    command->argv = spec->request->argv;
    command->cwd = getcwd(path, sizeof path) != NULL ? mb_arena_copy(arena, path) : NULL;

    const char *name = command->argv[0];
    /* As for a script that is given to its interpreter, a module's bare name needs no PATH. */
    if (strchr(name, '/') == NULL && mb_ends_with(name, ".wasm") && is_module(spec, name))
        name = mb_arena_format(arena, "./%s", name);
    command->found = mb_search_path(arena, spec->dirs.search, command->cwd, name);
    /* By descriptor, since the directories above the current one may be closed to the user. */
    const char *way = strchr(name, '/') != NULL ? name : command->found;
    MB_OWNED_FD fd = way != NULL ? mb_checked(open(way, O_PATH | O_CLOEXEC)) : -ENOENT;
    int result = fd < 0 ? fd : mb_read_link(AT_FDCWD, mb_fd_name(fd).path, path, sizeof path);
    if (result == -ENOENT || result == -ENOTDIR || result == -ENAMETOOLONG) {
        (void)mb_fail(err, MB_NOWHERE, "%s: no such program%s", name, way ? "" : " on PATH");
        err->status = MB_EXIT_NOT_FOUND;
        if (way == NULL && name[0] != '\0' && access(name, X_OK) == 0)
            return mb_hint(err, "for the one in this directory, type ./%s", name);
        return -ENOENT;
    }
    struct stat status;
    if (result == 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
        result = -EISDIR;
    if (result == 0 && (result = mb_checked(access(way, X_OK))) < 0 && is_module(spec, way))
        result = 0;
    if (result < 0)
        return mb_refuse(err, MB_NOWHERE, "cannot run %s: %s", name, strerror(-result));
    command->real = mb_arena_copy(arena, path);
    if (command->found[0] != '/')
        command->found = command->real;
    return 0;
}

static struct mb_host_features find_features(const struct mb_run_spec *spec)
{
    const char *cwd = spec->command.cwd;
    enum mb_engine engine = spec->request->engine;
    struct stat here, named;
    struct mb_host_features features = {
        .landlock = mb_landlock_abi(),
        .namespaces = engine != MB_ENGINE_NOTIFY,
        .notifications = engine != MB_ENGINE_TRACE && mb_seccomp_can_notify(),
        .trace = engine == MB_ENGINE_TRACE || spec->request->on_audit_event != NULL,
        .overlaid = spec->request->overlaid,
        .cwd_lost = cwd == NULL || stat(".", &here) < 0 || stat(cwd, &named) < 0 ||
                    !mb_same_file(&here, &named),
    };
    /* With neither the socket nor notifications, an open would need two free descriptors. */
    features.needs_fd_socket = !features.notifications || !mb_monitor_takes_descriptors();
    const struct mb_box *box = &spec->selected.box;
    struct mb_net_needs needs = mb_net_needs(&box->network);
    features.datagrams = needs.datagrams;
    features.ipc = spec->grant.features & mb_feature_bit(MB_FEATURE_IPC);
    features.child_boxes = box->childbox != NULL;
    features.picks_peers = needs.picks_peers || spec->request->audit_all;
    features.loopback = spec->grant.features & mb_feature_bit(MB_FEATURE_LOOPBACK);
    features.networked = needs.any;
    features.names_sockets = box->sockets.count > 0;
    features.passes_descriptors = needs.any || box->sockets.count > 0 || box->childbox != NULL;
    MB_EACH(inherited, &spec->grant.inherited) {
        int type = SOCK_STREAM;
        socklen_t size = sizeof type;
        if (S_ISSOCK(inherited->status.st_mode))
            (void)getsockopt(inherited->fd, SOL_SOCKET, SO_TYPE, &type, &size);
        features.datagrams |= type != SOCK_STREAM && type != SOCK_SEQPACKET;
        features.inherits_read_end |=
            !(inherited->rights & MB_WRITE) &&
            (S_ISFIFO(inherited->status.st_mode) || inherited->status.st_nlink == 0);
        features.inherits_directory |= S_ISDIR(inherited->status.st_mode);
    }
    return features;
}

int mb_run_check_engine(const struct mb_run_spec *spec, const struct mb_plan *plan,
                        struct mb_err *err)
{
    enum mb_engine asked = spec->request->engine;
    if (asked == MB_ENGINE_AUTO || asked == mb_plan_engine(plan))
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "cannot use --engine %s: %s", mb_engine_name(asked),
                  asked == MB_ENGINE_NOTIFY
                      ? "it needs Linux 5.19, and no outer filter with a listener"
                  : spec->features.trace ? "--audit and learn must see every file call"
                                         : plan->why_slow);
    return mb_hint(err, "--engine auto picks an engine that can enforce the box here");
}

static int become_user(struct mb_run_spec *spec, struct mb_err *err)
{
    (void)mb_config_trusted(spec->arena, spec->config);
    spec->dirs.home = spec->user.home;
    return mb_user_become(&spec->user, err);
}

int mb_run_spec_locate(struct mb_arena *arena, const struct mb_request *request,
                       struct mb_run_spec *spec, struct mb_err *err)
{
    *spec = (struct mb_run_spec){.arena = arena, .request = request};
    MB_TRY(mb_dirs_find(arena, request->mapcap, &spec->dirs, err));
    if (request->user != NULL) {
        MB_TRY(mb_user_find(arena, request->user, &spec->user, err));
        mb_dirs_move(arena, spec->user.home, &spec->dirs);
    }
    return find_command(spec, err);
}

int mb_run_spec_select(struct mb_run_spec *spec, struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    const struct mb_request *request = spec->request;
    spec->config = mb_config_new(arena, &spec->dirs);
    MB_EACH(path, &request->outputs)
        if ((*path)[0] == '/' || spec->command.cwd != NULL)
            mb_config_trust(spec->config, (*path)[0] == '/'
                                              ? *path
                                              : mb_path_join(arena, spec->command.cwd, *path));
    MB_TRY(mb_box_select(arena, spec->config, &spec->command, &request->options, &spec->selected,
                         err));
    /* The caller's own files have chosen the box, and the other user's have no say. */
    if (request->user != NULL)
        MB_TRY(become_user(spec, err));
    /* From here on, root sees files as the program will. */
    (void)mb_caps_use(0);
    spec->start = spec->command;
    return 0;
}

int mb_run_spec_compile(struct mb_run_spec *spec, struct mb_err *err)
{
    MB_TRY(mb_grant_make(spec->arena, &spec->dirs, spec->config, &spec->start, &spec->selected.box,
                         &spec->grant, err));
    spec->features = find_features(spec);
    return 0;
}
