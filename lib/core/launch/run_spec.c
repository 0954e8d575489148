/* Everything that is settled before a process starts. */
#include "core/launch/makefiles.h"
#include "core/launch/run.h"

#include "base/fd.h"
#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/landlock.h"
#include "core/launch/fidelity.h"
#include "core/launch/user.h"
#include "core/monitor/monitor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Under CGI a file that is not executable may be an upload. */
static bool is_module(const struct mb_prospect *prospect, const char *path)
{
    const struct mb_metering *metering = prospect->request->metering;
    return metering != NULL && !prospect->request->wishes.cgi && metering->is_module(path);
}

static int find_command(struct mb_prospect *prospect, struct mb_err *err)
{
    struct mb_arena *arena = prospect->arena;
    struct mb_command *command = &prospect->command;
    char path[PATH_MAX];
    command->argv = prospect->request->argv;
    command->cwd = getcwd(path, sizeof path) != NULL ? mb_copy(arena, path) : NULL;

    const char *name = command->argv[0];
    /* As for a script that is given to its interpreter, a module's bare name needs no PATH. */
    if (strchr(name, '/') == NULL && mb_ends_with(name, ".wasm") && is_module(prospect, name))
        name = mb_format(arena, "./%s", name);
    command->found = mb_search_path(arena, prospect->places.search, command->cwd, name);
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
    if (result == 0 && (result = mb_checked(access(way, X_OK))) < 0 && is_module(prospect, way))
        result = 0;
    if (result < 0)
        return mb_refuse(err, MB_NOWHERE, "cannot run %s: %s", name, strerror(-result));
    command->real = mb_copy(arena, path);
    if (command->found[0] != '/')
        command->found = command->real;
    return 0;
}

static struct mb_machine survey_machine(const struct mb_prospect *prospect)
{
    const char *cwd = prospect->command.cwd;
    struct stat here, named;
    struct mb_machine machine = {
        .landlock = mb_floor_abi(),
        .namespaces = true,
        .trace = prospect->request->trace || prospect->request->witness != NULL,
        .overlaid = prospect->request->overlaid,
        .needs_channel = !mb_monitor_takes_descriptors(),
        .cwd_lost = cwd == NULL || stat(".", &here) < 0 || stat(cwd, &named) < 0 ||
                    !mb_same_file(&here, &named),
    };
    const struct mb_box *box = &prospect->choice.box;
    struct mb_net_needs needs = mb_net_needs(&box->network);
    machine.datagrams = needs.datagrams;
    machine.picks_peers = needs.picks_peers || prospect->request->witness_all;
    machine.names_sockets = box->sockets.count > 0;
    machine.passes_descriptors = needs.any || box->sockets.count > 0 || box->childbox != NULL;
    MB_EACH(held, &prospect->grant.held) {
        int type = SOCK_STREAM;
        socklen_t size = sizeof type;
        if (S_ISSOCK(held->status.st_mode))
            (void)getsockopt(held->fd, SOL_SOCKET, SO_TYPE, &type, &size);
        machine.datagrams |= type != SOCK_STREAM && type != SOCK_SEQPACKET;
        machine.inherits_read_end |= !(held->rights & MB_WRITE) &&
                                     (S_ISFIFO(held->status.st_mode) || held->status.st_nlink == 0);
        machine.inherits_directory |= S_ISDIR(held->status.st_mode);
    }
    machine.view_shows = machine.trace ? NULL : mb_view_shows(prospect);
    return machine;
}

static int become(struct mb_prospect *prospect, const struct mb_user *user, struct mb_err *err)
{
    (void)mb_config_trusted(prospect->arena, prospect->config);
    prospect->places.home = user->home;
    return mb_user_become(user, err);
}

int mb_prospect_make(struct mb_arena *arena, const struct mb_request *request,
                     struct mb_prospect *prospect, struct mb_err *err)
{
    *prospect = (struct mb_prospect){.arena = arena, .request = request};
    MB_TRY(mb_places_find(arena, request->mapcap, &prospect->places, err));
    struct mb_user user = {0};
    if (request->user != NULL) {
        MB_TRY(mb_user_find(arena, request->user, &user, err));
        mb_places_move(arena, user.home, &prospect->places);
    }
    MB_TRY(find_command(prospect, err));
    prospect->config = mb_config_new(arena, &prospect->places);
    MB_EACH(path, &request->outputs)
        if ((*path)[0] == '/' || prospect->command.cwd != NULL)
            mb_trust(prospect->config,
                     (*path)[0] == '/' ? *path : mb_path_join(arena, prospect->command.cwd, *path));
    MB_TRY(mb_choose(arena, prospect->config, &prospect->command, &request->wishes,
                     &prospect->choice, err));
    /* The caller's own files have chosen the box, and the other user's have no say. */
    if (request->user != NULL)
        MB_TRY(become(prospect, &user, err));
    /* From here on, root sees files as the program will. */
    (void)mb_powers_use(0);
    mb_makefile_pass_home(prospect);
    prospect->start = prospect->command;
    if (request->metering != NULL)
        MB_TRY(request->metering->choose(prospect, err));
    MB_TRY(mb_grant_make(arena, &prospect->places, prospect->config, &prospect->start,
                         &prospect->choice.box, &prospect->grant, err));
    prospect->machine = survey_machine(prospect);
    return 0;
}
