/* An output validator: the teacher's program that judges a solution's output, called as ICPC
 * packages prescribe. It runs in a box of its own. Any failure here is the judge's. */
#ifndef MB_SERVICE_PROGRAM_VALIDATOR_H
#define MB_SERVICE_PROGRAM_VALIDATOR_H

#include "service/program/files.h"
#include "service/program/program.h"

/* What builds and validators get unless a package says otherwise. */
enum { MB_TOOL_SECONDS = 60, MB_TOOL_MEMORY_MIB = 2048, MB_TOOL_OUTPUT_MIB = 8 };

struct mb_validator {
    const char *source;            /* a file or a directory */
    const char *directory, *start; /* once it is built */
};

/* Makes the home of `spec`, and builds it there. `constants` may be NULL. */
int mb_validator_build(struct mb_arena *arena, const struct mb_job_spec *spec, int stop,
                       const mb_constants *constants, struct mb_validator *validator,
                       struct mb_err *err);

/* One call of a validator. */
struct mb_validation {
    const struct mb_validator *validator;
    struct mb_job_spec job;     /* its home holds a directory MB_FEEDBACK, and these: */
    const char *input, *answer; /* the names of files */
    const char *current;        /* the directory to run in, or NULL */
    mb_strings flags;
};
#define MB_FEEDBACK "feedback"

/* Makes such a home, as yet without the files. Returns a descriptor. */
int mb_validation_make_home(const char *path, struct mb_err *err);

int mb_validation_start(const struct mb_validation *validation, struct mb_job **job,
                        struct mb_err *err);
/* Once the job has ended: 1 if it accepts, and 0 if it rejects. */
int mb_validation_judgement(const struct mb_validation *validation, const struct mb_job *job,
                            struct mb_err *err);
/* Starts it, gives it the output, and returns its judgement. */
int mb_validation_run(const struct mb_validation *validation, const char *output, size_t size,
                      int stop, struct mb_err *err);

/* The text of a file that it left as feedback, less the white space at its end; or NULL. */
const char *mb_validation_feedback(struct mb_arena *arena, int home, const char *name);

#endif
