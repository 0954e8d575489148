/* A job: one untrusted shell command, run by `mapbox run` in a box with every limit.
 *
 * The caller must ignore SIGPIPE and have one thread. A job ends when its caller does. */
#ifndef MB_SERVICE_JOB_JOB_H
#define MB_SERVICE_JOB_JOB_H

#include "base/arena.h"
#include "base/bytes.h"
#include "core/policy/limits.h"
#include "protocol/engine.h"
#include "protocol/wasm_compiler.h"
#include "service/job/activity.h"

/* The installation that runs jobs. */
struct mb_job_runner {
    const char *mapbox; /* the program */
    const char *share;  /* its data directory */
    enum mb_engine engine;
    enum mb_wasm_compiler wasm;
    const char *path;   /* the PATH that `options` set, or NULL */
    const char *venv;   /* the Python virtual environment that `options` grant unasked, or NULL */
    mb_strings options; /* more words for each job's `mapbox run`, such as "--ro=/opt" */
};
/* For a program in libexec/mapbox. Sets only `mapbox` and `share`. */
int mb_job_runner_find(struct mb_arena *arena, struct mb_job_runner *runner, struct mb_err *err);

/* Where a job finds its programs. */
#define MB_JOB_PATH "/usr/local/bin:/usr/bin:/bin"

/* What a job has unless it is given others: every kind but instructions and stack. Without
 * the last, its soft limit on the stack is 8M, which a command may raise. */
const struct mb_limits *mb_job_default_limits(void);

enum mb_job_io_mode {
    MB_PIPES,    /* three pipes */
    MB_DIALOGUE, /* input and output on a terminal that echoes and alters nothing; error apart */
    MB_TERMINAL, /* all three on an ordinary terminal, so everything counts as standard output */
    MB_SILENT_TERMINAL, /* the same, but it does not echo */
    MB_GIVEN,           /* the spec's `streams` */
};

struct mb_job_spec {
    const struct mb_job_runner *runner;
    const char *home;        /* absolute: $HOME, the current directory, and all that it may write */
    const char *command;     /* for /bin/sh, unless it is just a module or java: see direct.c */
    struct mb_limits limits; /* the defaults fill it in; `disk` binds the home as well as /tmp */
    mb_strings hidden;       /* absolute paths, not above the home, that it must not see */
    enum mb_job_io_mode io_mode;
    mb_strings rules;     /* more lines for its box; see mb_quote_for_box */
    mb_strings variables; /* NAME=VALUE, taken literally */
    /* For MB_GIVEN: the caller's descriptors, of which the job gets copies. -1 is a pipe, as in
     * MB_PIPES. What it writes to the others is not recorded, nor counted as output. */
    int streams[3];
};

struct mb_job_record {
    struct mb_bytes out, err, script; /* the last has both, in the order that they came */

    /* These hold once it has ended. */
    int code;             /* as a shell gives it: 128 more than a fatal signal; 124 at a limit */
    int signal;           /* 0 unless one killed the shell, or the program that took its place */
    const char *limit;    /* the name of the one that ended it, or NULL */
    int64_t instructions; /* -1 unless they were counted */
    double wall_seconds, cpu_seconds;
    uint64_t peak_memory_bytes;
    bool measured; /* if not, it was killed from outside, and cpu time and peak are unknown */
    bool leaks_unchecked; /* LeakSanitizer could not run in its box */
    bool cannot_meter;    /* nothing was counted, and what the command names is not to blame */
    bool refused;         /* mapbox did not start it, and said why in its place */
};

enum mb_job_event {
    MB_JOB_OUTPUT,  /* there is more in its record */
    MB_JOB_BLOCKED, /* it has read all its input and waits; once per mb_job_send_input */
    MB_JOB_WATCHED, /* the caller's descriptor can be read, or is closed */
    MB_JOB_ENDED,   /* no process of it is left, and all its output has been seen */
};

struct mb_job;

/* `spec` is borrowed for this call only. */
int mb_job_start(const struct mb_job_spec *spec, struct mb_job **job, struct mb_err *err);
/* Waits for the next event. `watched` is a descriptor, or -1. The time limit bounds the wait. */
enum mb_job_event mb_job_next(struct mb_job *job, int watched);
/* The same for jobs that run together. `*which` is the index of the one that the event is about.
 * Members may be NULL: the caller puts that in the place of each that has given MB_JOB_ENDED. */
enum { MB_JOBS_TOGETHER_MAX = 16 };
enum mb_job_event mb_job_next_among(struct mb_job *const *jobs, size_t count, int watched,
                                    size_t *which);

/* Queues input, and then its end. Neither blocks. No MB_JOB_BLOCKED follows the end of a pipe. */
void mb_job_send_input(struct mb_job *job, const void *bytes, size_t size);
void mb_job_end_input(struct mb_job *job);
/* How much is queued and not yet taken. */
size_t mb_job_backlog(const struct mb_job *job);

/* As Ctrl-C would. For a job on a terminal. */
void mb_job_interrupt(struct mb_job *job);
void mb_job_resize(struct mb_job *job, unsigned short rows, unsigned short columns);
/* MB_JOB_ENDED soon follows. */
void mb_job_kill(struct mb_job *job);

/* Nothing, once it has ended. */
struct mb_job_activity mb_job_activity(const struct mb_job *job);

const struct mb_job_record *mb_job_record(const struct mb_job *job);
/* Once it has ended: fails if its box could not be made, which is no fault of the command's. */
int mb_job_fault(const struct mb_job *job, struct mb_err *err);
/* Fails if some job of this process had less than its due, because of a hard resource limit or a
 * priority that the process inherited and cannot undo. A failure may then not be the job's own. */
int mb_job_doubt(struct mb_err *err);
/* Has a job of this process, which may share the host's TCP ports, printed that one was in use? */
bool mb_job_met_busy_port(void);
/* Raises this process's soft resource limits, and resets its umask, for work on jobs' files. */
void mb_job_prepare_caller(void);
/* Kills it first, if it is running. Accepts a pointer to NULL. */
void mb_job_free(struct mb_job **held);
#define MB_SCOPED_JOB(name) __attribute__((cleanup(mb_job_free))) struct mb_job *(name) = NULL

#endif
