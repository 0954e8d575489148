/* The three processes of a run.
 *
 * The *launcher* is the process that the caller started. It stays in the caller's job, passes
 * signals on, and ends as the program did. Its child, the *supervisor*, sets up the namespaces and
 * Landlock, confines itself, runs the monitor, and outlives a killed launcher just long enough to
 * end the tree. The supervisor's child is the *program*. */
#ifndef MB_CORE_LAUNCH_INTERNAL_H
#define MB_CORE_LAUNCH_INTERNAL_H

#include "base/text.h"
#include "core/launch/run.h"
#include "core/monitor/monitor.h"

#include <pthread.h>
#include <signal.h>

/* In memory that all three share, until the program's exec. */
struct mb_outcome {
    enum { MB_UNDECIDED, MB_ENDED, MB_NO_VIEW, MB_FAILED } kind;
    int status;        /* MB_ENDED: the program's wait status */
    struct mb_err err; /* MB_NO_VIEW, MB_FAILED */
    uint64_t stats[MB_STATS_COUNT];
    struct mb_resource_usage usage;
    struct mb_losses losses;
    bool leaks_unchecked;
};

/* Standard output, standard error, or both, on their way through the launcher. */
struct mb_stream {
    struct mb_run *run;
    int number; /* the lower of those that it stands for */
    int reading, writing, target;
    unsigned numbers; /* a bit for each */
    uint64_t bytes;
    pthread_t thread;
    bool copying;
};

struct mb_layered {
    const char *path;
    int fd; /* finds it even if it is moved; -1 beyond the first few */
};

/* The directories in which this run has private siblings. */
struct mb_pending_dirs {
    MB_LIST(struct mb_layered) directories;
    int fd;      /* lists them on disk, and is locked while the run lasts; or -1 */
    size_t kept; /* how many leading bytes of the journal's path were there before */
};

/* Where the outputs go that are rescued from the scratch space. */
struct mb_shelter {
    const char *path; /* NULL until there is one */
    size_t count;
    mb_strings lines; /* that name the first few */
};

/* How the user knows such an output: as it is, beneath ~, or in either way. */
enum mb_stray { MB_STRAY_PLAIN, MB_STRAY_IN_HOME, MB_STRAY_EITHER };

struct mb_helper {
    pid_t pid;
    const char *name;
};

struct mb_run {
    struct mb_run_spec *spec;
    struct mb_plan plan;
    struct mb_vfs vfs;
    struct mb_outcome *outcome;
    struct mb_sysv *sysv; /* NULL without `feature allow ipc` */
    struct mb_pending_dirs pending;
    struct mb_moved moved;     /* in the supervisor */
    struct mb_shelter rescued; /* in the launcher */
    struct mb_limits limits;
    struct mb_sampler *sampler; /* in the supervisor; may be NULL */
    struct mb_stream streams[2];
    size_t stream_count;
    atomic_uint_fast64_t output_bytes;
    MB_LIST(struct mb_helper) helpers; /* that the launcher has yet to wait for */
    int chooser;                       /* in the supervisor: a socket to the box chooser, or -1 */
    pid_t supervisor, group;
    pid_t display_filter;  /* 0 if there is none */
    int notices, requests; /* sockets between the launcher and the supervisor */
    int mounter; /* with a view: the ends of the socket to the mounter; -1 once that has its end */
    int view_tmpfs; /* in the launcher, which keeps it for the mounter */
    int terminal;
    sigset_t caller_mask;
    struct sigaction caller_sigchld;
};

static inline const char *mb_run_token(const struct mb_run *run)
{
    return run->vfs.storage_name + sizeof MB_STORAGE_PREFIX - 1;
}

/* Jobs, which have no MAP-type, and CGI scripts answer to strangers. Learning grants too much. */
static inline bool mb_notes_losses(const struct mb_run *run)
{
    const struct mb_request *request = run->spec->request;
    return run->spec->selected.type != NULL && !request->options.cgi && !request->audit_all;
}

static inline bool mb_runs_editor(const struct mb_run *run)
{
    const char *class_name = run->spec->selected.class_name;
    return class_name != NULL && mb_equal(class_name, "editor");
}

/* ---- launcher_requests.c: what the launcher does for the confined supervisor ---- */

/* In the supervisor, each with the run as its context; see mb_vfs and mb_monitor_settings. */
int mb_launcher_make_private_dir(void *context, const char *directory);
int mb_launcher_open_terminal(void *context, int flags);
int mb_launcher_make_mqueue(void *context, const struct mq_attr *attributes);
int mb_launcher_reopen_mqueue(void *context, int fd, int flags);
int mb_launcher_check_context(void *context);
int mb_launcher_start_context(void *context);
int mb_launcher_start_mounter(void *context);
void mb_audit_forward(void *context, const struct mb_audit_event *event);
/* See mb_rescue_take. */
int mb_ask_for_rescue(const struct mb_run *run, int directory, const char *path,
                      enum mb_stray stray);
/* In the launcher: runs the next request. False if there is none. */
bool mb_launcher_serve_request(struct mb_run *run);

/* ---- helpers.c: in the launcher ---- */

/* Starts mapbox-context (protocol/contexts.h). `usage` may be -1. Returns its socket or -errno. */
int mb_context_helper_start(struct mb_run *run, int usage);
/* Starts the box chooser (core/config/lookup/wire.h), if the box has a childbox line. Sets
 * `run->chooser`, and returns 0 or -errno. */
int mb_chooser_start(struct mb_run *run);
/* Starts the mounter (core/kernel/view.h), once. Returns 0 or -errno. */
int mb_mounter_start(struct mb_run *run);
/* Waits for those processes, as waitpid's `options` say, and names any that a signal killed. */
void mb_helpers_reap(struct mb_run *run, int options);

/* ---- supervisor.c ---- */

/* Starts the supervisor under `run->plan`. Returns 0 or -errno. */
int mb_supervisor_start(struct mb_run *run);
/* Lets go of the descriptors that are now the program's, so that its closing them is seen. */
void mb_release_inherited(const struct mb_run *run, bool standard_error);

/* ---- program.c ---- */

struct mb_confinement {
    struct mb_view *view; /* NULL if there is none */
    struct mb_landlock landlock;
    struct mb_fd_socket fd_socket;
    int listener_socket; /* this process's end of the one that carries the listener; or -1 */
};
/* In the supervisor's new child: steps inside the walls, waits for a byte on `gate`, and execs. */
_Noreturn void mb_program_become(const struct mb_run *run, struct mb_confinement *confinement,
                                 int gate);

/* ---- launcher.c ---- */

/* Serves the supervisor and passes signals on until it ends. Returns its wait status. */
int mb_launcher_wait(struct mb_run *run);

/* ---- limits.c ---- */

/* In the program: those that the kernel keeps. Returns 0 or -errno. */
int mb_limits_impose(const struct mb_limits *limits);

/* ---- output.c: each does nothing unless the output is limited or tapped ---- */

/* Makes the pipes. Returns 0 or -errno. */
int mb_output_prepare(struct mb_run *run);
/* In the supervisor: puts them in place. Returns 0 or -errno. */
int mb_output_adopt(struct mb_run *run);
void mb_output_start(struct mb_run *run);
/* After the supervisor's end: waits until all has been copied. */
void mb_output_end(struct mb_run *run);

/* ---- display.c ---- */

/* Starts the filter, if the program has a display. */
int mb_display_start(struct mb_run *run, struct mb_err *err);
/* After the supervisor's end: hears the filter's last denials, and waits for it. */
void mb_display_end(struct mb_run *run);

/* ---- scratch.c: the scratch space of a run that has no view ---- */

/* Makes it, if there is any place for it. */
void mb_scratch_make(struct mb_run *run);
void mb_scratch_remove(struct mb_run *run);
/* Removes the scratch spaces beside it whose runs were killed outright. */
void mb_scratch_sweep(const struct mb_run *run);

/* ---- scratch_outputs.c ---- */

/* In the supervisor, after the tree's end: has the launcher rescue the outputs in the scratch
 * space. */
void mb_scratch_hand_over(struct mb_run *run);

/* ---- rescued.c ---- */

/* In the launcher: rescues the scratch file `path`, which lies in `directory`. If that is negative,
 * the file is beyond the limits of a rescue, and is only named. */
void mb_rescue_take(struct mb_run *run, int directory, const char *path, enum mb_stray stray);
/* Names what was rescued. */
void mb_rescue_say(const struct mb_run *run, FILE *log);

/* ---- rescue.c ---- */

/* The name of a directory of rescued files: the day, the run's token and a number. */
const char *mb_rescue_name(struct mb_arena *arena, const char *token, unsigned number);
/* Adds a directory to the list in memory. Returns NULL if it was added only lately. */
struct mb_layered *mb_pending_dirs_add(struct mb_run *run, const char *directory);
/* Makes the hidden directory for siblings in `directory`. Returns 0 or -errno. */
int mb_siblings_begin(struct mb_run *run, const char *directory);
/* Rescues the siblings that still hold data. Returns whether there were any. */
bool mb_siblings_end(struct mb_run *run, FILE *log);
/* The same for runs that were killed. */
void mb_rescue_earlier(const struct mb_run *run, FILE *log);

#endif
