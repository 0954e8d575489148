/* A program that is given as source: building it, and the command that runs it. */
#ifndef MB_SERVICE_PROGRAM_PROGRAM_H
#define MB_SERVICE_PROGRAM_PROGRAM_H

#include "service/job/job.h"
#include "service/program/language.h"

/* For a build or a validator: `seconds` of cpu time, with room for a busy machine in the wall time,
 * and a disk that holds what compilers write. The stack may take all the memory. */
struct mb_limits mb_program_limits(double seconds, uint64_t memory, uint64_t output);

/* Sees a job to its end. Fails if its box could not be made, or once `stop` can be read. */
int mb_program_await(struct mb_job *job, int stop, struct mb_err *err);

/* How a job ended, as in "ended with status 1". */
const char *mb_program_ending(struct mb_arena *arena, const struct mb_job_record *record);

struct mb_program {
    const struct mb_language *language; /* NULL for one with a `build` or `run` script */
    const char *entry;                  /* NULL to have it found */

    /* mb_program_build sets these. */
    const char *start;   /* for mb_program_command; NULL if the program is at fault */
    const char *trouble; /* what is wrong with it then */
    const char *output;  /* of its build */
};

/* Builds what lies in the home of `spec`, of which the command is not used. Fails only for what is
 * no fault of the program's, with -ENOPKG for a language that is not installed. */
int mb_program_build(struct mb_arena *arena, struct mb_job_spec spec, int stop,
                     struct mb_program *program, struct mb_err *err);

/* For a job's shell. `directory` holds what was built. */
const char *mb_program_command(struct mb_arena *arena, const char *start, const char *directory,
                               const struct mb_limits *limits, const mb_strings *arguments);

#endif
