/* Starting and ending the display filter, which is a child of the launcher. */
#include "core/launch/internal.h"

#include "core/monitor/display_relay.h"
#include "protocol/display.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

/* Makes a socket pair and returns our end. The filter's end is moved above the numbers that it is
 * to have, so that one dup2(2) in posix_spawn(3) cannot overwrite the other's source. */
static int open_pair(int *theirs)
{
    int ends[2];
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD ours = ends[0];
    MB_OWNED_FD low = ends[1];
    MB_TRY(*theirs = mb_checked(fcntl(low, F_DUPFD_CLOEXEC, MB_DISPLAY_DENIALS + 1)));
    return mb_fd_give(&ours);
}

static int spawn(struct mb_run *run, const char *path)
{
    struct mb_display *display = &run->spec->grant.display;
    MB_OWNED_FD control_socket = -1;
    MB_OWNED_FD denials = -1;
    MB_TRY(display->control_socket = open_pair(&control_socket));
    MB_TRY(display->denials = open_pair(&denials));
    posix_spawn_file_actions_t actions;
    MB_TRY(-posix_spawn_file_actions_init(&actions));
    int cause =
        posix_spawn_file_actions_adddup2(&actions, control_socket, MB_DISPLAY_CONTROL_SOCKET);
    if (cause == 0)
        cause = posix_spawn_file_actions_adddup2(&actions, denials, MB_DISPLAY_DENIALS);
    if (cause == 0)
        cause = posix_spawn(&run->display_filter, path, &actions, NULL,
                            (char *[]){MB_DISPLAY_FILTER, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return -cause;
}

int mb_display_start(struct mb_run *run, struct mb_err *err)
{
    struct mb_run_spec *spec = run->spec;
    if (spec->grant.display.name == NULL)
        return 0;
    const char *path = mb_path_join(spec->arena, mb_helpers_directory(spec->arena, &spec->dirs),
                                    MB_DISPLAY_FILTER);
    int result = spawn(run, path);
    if (result < 0) {
        (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot start the display filter %s", path);
        return mb_hint(err, "a text program runs if you unset DISPLAY: DISPLAY= mapbox run ...");
    }
    spec->features.passes_descriptors = true;
    return 0;
}

static void ignore(void *context, const struct mb_audit_event *event)
{
    (void)context;
    (void)event;
}

void mb_display_end(struct mb_run *run)
{
    const struct mb_request *request = run->spec->request;
    struct mb_display *display = &run->spec->grant.display;
    if (run->display_filter <= 0)
        return;
    mb_fd_drop(&display->control_socket);
    /* It closes this as it ends, unless it is waiting for a server that does not answer. */
    (void)setsockopt(display->denials, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
                     sizeof(struct timeval));
    mb_display_relay(display->denials,
                     request->on_audit_event != NULL ? request->on_audit_event : ignore,
                     request->audit_context);
    mb_fd_drop(&display->denials);
    (void)kill(run->display_filter, SIGKILL);
    (void)waitpid(run->display_filter, NULL, 0);
}
