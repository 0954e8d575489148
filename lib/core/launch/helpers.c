/* The launcher's children beside the supervisor: the helpers of contexts, the box chooser and the
 * mounter. Each holds nothing of the run's but a socket to the monitor, and ends when that closes.
 */
#include "core/launch/internal.h"

#include "base/compat.h"
#include "core/config/lookup/wire.h"
#include "core/kernel/allow_list.h"
#include "core/kernel/caps.h"
#include "core/launch/contexts.h"
#include "core/launch/ptys.h"
#include "protocol/contexts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

void mb_helpers_reap(struct mb_run *run, int options)
{
    size_t kept = 0;
    MB_EACH(helper, &run->helpers) {
        int status = 0;
        if (waitpid(helper->pid, &status, options) == 0)
            run->helpers.items[kept++] = *helper;
        else if (WIFSIGNALED(status))
            mb_say(stderr, "%s was killed (%s)", helper->name, strsignal(WTERMSIG(status)));
    }
    run->helpers.count = kept;
}

/* Forks. In the child, returns 0 with the socket as standard input. In the parent, returns the
 * child's id with the other end in `*socket`, or -errno. */
static pid_t fork_helper(struct mb_run *run, const char *name, int type, int *socket)
{
    int ends[2];
    MB_TRY(mb_checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD ours = ends[0];
    MB_OWNED_FD theirs = ends[1];
    pid_t child = mb_checked(fork());
    if (child == 0 && dup2(theirs, STDIN_FILENO) < 0)
        _exit(MB_EXIT_ERROR);
    if (child > 0) {
        MB_PUSH(run->spec->arena, &run->helpers, (struct mb_helper){child, name});
        *socket = mb_fd_give(&ours);
    }
    return child;
}

static _Noreturn void become_context_helper(const struct mb_run *run, const char *const *argv,
                                            int usage)
{
    /* The program can ask again and again, and the helper's messages would not be counted. */
    if (mb_has_limit(&run->limits, MB_LIMIT_OUTPUT))
        (void)dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    int result = 0;
    if (usage >= 0 && (result = mb_checked(dup2(usage, MB_CONTEXT_USAGE_FD))) >= 0)
        result = mb_checked(fcntl(MB_CONTEXT_USAGE_FD, F_SETFD, 0));
    close(STDOUT_FILENO);
    mb_close_from(MB_CONTEXT_USAGE_FD + (usage >= 0));
    /* A further user namespace would lock the world's mounts, which an overlay must pass over. */
    if (run->spec->request->overlaid)
        (void)mb_caps_keep_across_exec();
    /* The program has been running, and may have written where LD_LIBRARY_PATH or LD_PRELOAD
     * points. The loader would run that code outside the box, so the helper gets no variables. */
    if (result >= 0)
        result = mb_checked(execve(argv[0], (char *const *)argv, (char *[]){NULL}));
    mb_say(stderr, "cannot run %s: %s", argv[0], strerror(-result));
    (void)send(MB_CONTEXT_SOCKET_FD, &result, sizeof result, MSG_NOSIGNAL);
    _exit(MB_EXIT_ERROR);
}

int mb_context_helper_start(struct mb_run *run, int usage)
{
    const struct mb_run_spec *spec = run->spec;
    MB_TRY(mb_check_context(spec, &run->plan));
    mb_helpers_reap(run, WNOHANG);
    MB_SCOPED_ARENA(arena);
    mb_strings argv = {0}, writable = mb_written_directories(&arena, spec->grant.policy);
    MB_PUSH(&arena, &argv,
            mb_path_join(&arena, mb_helpers_directory(&arena, &spec->dirs), "mapbox-context"));
    MB_PUSH(&arena, &argv, spec->dirs.state_home != NULL ? spec->dirs.state_home : "");
    MB_EACH(directory, &writable)
        MB_PUSH(&arena, &argv, *directory);
    MB_PUSH(&arena, &argv, NULL);
    int socket = -1;
    pid_t child = fork_helper(run, "a context's helper", SOCK_SEQPACKET, &socket);
    if (child == 0)
        become_context_helper(run, argv.items, usage);
    return child < 0 ? child : socket;
}

/* It must read labels and claims wherever they lie, and can change nothing. The seccomp filter
 * sees to that, and Landlock is a second guard where the kernel has it. */
static int confine_chooser(int abi)
{
    struct mb_landlock landlock;
    const unsigned changes = MB_LANDLOCK_WRITE | MB_LANDLOCK_CHANGE | MB_LANDLOCK_RMDIR;
    mb_close_from(STDIN_FILENO + 1);
    /* Out of the caller's job, it is not stopped with it, and cannot open the terminal. */
    MB_TRY(mb_checked(setsid()));
    MB_TRY(mb_caps_drop());
    MB_TRY(mb_landlock_new(&landlock, abi, changes, true));
    MB_TRY(mb_landlock_restrict(&landlock));
    return mb_allow_list_install(0);
}

int mb_chooser_start(struct mb_run *run)
{
    const struct mb_run_spec *spec = run->spec;
    run->chooser = -1;
    if (spec->selected.box.childbox == NULL)
        return 0;
    /* After a failed attempt at the view, that attempt's chooser is on its way out. */
    mb_helpers_reap(run, 0);
    pid_t child =
        fork_helper(run, "the process that chooses children's boxes", SOCK_STREAM, &run->chooser);
    if (child != 0)
        return child < 0 ? child : 0;
    if (munmap(run->outcome, sizeof *run->outcome) < 0 ||
        confine_chooser(spec->features.landlock) < 0)
        abort();
    mb_wire_serve_boxes(STDIN_FILENO, spec->config);
    _exit(0);
}

int mb_mounter_start(struct mb_run *run)
{
    MB_OWNED_FD socket = mb_fd_give(&run->mounter);
    MB_OWNED_FD tmpfs = mb_fd_give(&run->view_tmpfs);
    pid_t child = tmpfs < 0 ? -EBADF : mb_checked(fork());
    MB_TRY(child);
    if (child > 0) {
        MB_PUSH(run->spec->arena, &run->helpers, (struct mb_helper){child, "mapbox-mounter"});
        return 0;
    }
    if (dup2(socket, STDIN_FILENO) < 0 || dup2(tmpfs, STDOUT_FILENO) < 0 || setsid() < 0 ||
        munmap(run->outcome, sizeof *run->outcome) < 0)
        abort();
    mb_close_from(STDOUT_FILENO + 1);
    (void)prctl(PR_SET_NAME, "mapbox-mounter", 0L, 0L, 0L);
    mb_ptys_begin(run);
    mb_mounter_serve(run->spec->arena, &run->vfs, run->supervisor, STDOUT_FILENO, STDIN_FILENO);
    _exit(0);
}
