/* What the parts of lib/service/job share. Nothing outside it includes this. */
#ifndef MB_SERVICE_JOB_INTERNAL_H
#define MB_SERVICE_JOB_INTERNAL_H

#include "service/job/job.h"

#include <sys/stat.h>
#include <sys/types.h>

/* io.c */

struct mb_job_io {
    int child_ends[3];  /* the job's standard descriptors */
    int parent_ends[3]; /* their other ends, which never block; -1 for a stream with none */
    int terminal;       /* the job's side of its terminal, or -1 */
    struct stat input;
};
/* Returns 0 or -errno. Either way, mb_job_io_close must follow. */
int mb_job_io_open(const struct mb_job_spec *spec, struct mb_job_io *io);
void mb_job_io_close_child_ends(struct mb_job_io *io); /* of `child_ends` */
void mb_job_io_close(struct mb_job_io *io);

/* Adds to `queue` what must be written for a dialogue's program to read just these bytes. */
void mb_job_dialogue_encode(int terminal, const char *bytes, size_t size, struct mb_bytes *queue);
/* Does some input lie there that the job could read? */
bool mb_job_input_unread(const struct mb_job_io *io);

/* inherited.c */

/* Makes all that a child inherits the same whoever started mapbox, as far as the kernel permits.
 * For a child that shares its parent's memory, before it runs mapbox. */
void mb_job_reset_inherited(const struct mb_limits *limits);
/* For mb_job_doubt: a job is starting, or its time ran out while its tasks were kept waiting. */
void mb_job_note_hard_limits(const struct mb_limits *limits, const char *command);
void mb_job_note_starved(void);
/* The longest that any of the tasks has waited for a processor, in seconds; 0 unless a job's
 * priority is lower than usual. */
double mb_job_wait_for_processor(int proc, const pid_t *tasks, size_t count);

/* spawn.c */

/* Starts mapbox, which writes its report to `report`. Returns its id or -errno. `*metered` says
 * that the command is metered code, or was required to be. */
pid_t mb_job_spawn(const struct mb_job_spec *spec, const struct mb_limits *limits, int home,
                   const struct mb_job_io *io, int report, bool *metered);

/* direct.c */

struct mb_direct {
    mb_strings words;    /* none unless the command runs metered code and nothing else */
    int module;          /* a copy of the module in the home that the first names, or -1 */
    int streams[3];      /* where the command redirects each, or -1 */
    const char *mistake; /* why the home's files do not let it start, or NULL */
};
/* mb_job_direct_close must follow. */
struct mb_direct mb_job_direct_open(struct mb_arena *arena, const char *command,
                                    const struct mb_limits *limits, int home,
                                    const struct mb_job_io *io);
void mb_job_direct_close(struct mb_direct *direct);
/* Is a module in the home among the programs that a shell command names? */
bool mb_job_starts_module(const char *command, int home);

/* tasks.c */

typedef MB_LIST(pid_t) mb_tasks;
/* Every thread of `top` and of its descendants, as well as a look at a moving tree can tell. */
mb_tasks mb_job_tasks_beneath(struct mb_arena *arena, int proc, pid_t top);

/* blocked.c */

/* Is the task asleep in a call that input on this pipe or terminal would end? */
bool mb_job_task_awaits(int proc, pid_t task, const struct stat *input);

#endif
