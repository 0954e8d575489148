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

/* spawn.c */

/* Starts mapbox, which writes its report to `report`. Returns its id or -errno. `*metered` says
 * that the command is metered code, or was required to be. */
pid_t mb_job_spawn(const struct mb_job_spec *spec, const struct mb_limits *limits, int home,
                   const struct mb_job_io *io, int report, bool *metered);

/* direct.c */

/* The words of a command that runs metered code and nothing else; otherwise none. If the first is a
 * module in the home, `*module`, which was -1, becomes a descriptor of a copy. */
mb_strings mb_job_direct_words(struct mb_arena *arena, const char *command,
                               const struct mb_limits *limits, int home, int *module);

/* tasks.c */

typedef MB_LIST(pid_t) mb_tasks;
/* Every thread of `top` and of its descendants, as well as a look at a moving tree can tell. */
mb_tasks mb_job_tasks_beneath(struct mb_arena *arena, int proc, pid_t top);

/* blocked.c */

/* Is the task asleep in a call that input on this pipe or terminal would end? */
bool mb_job_task_awaits(int proc, pid_t task, const struct stat *input);

#endif
