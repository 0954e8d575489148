/* The files of a program. */
#ifndef MB_SERVICE_PROGRAM_FILES_H
#define MB_SERVICE_PROGRAM_FILES_H

#include "base/arena.h"

#include <stdint.h>

/* {{name}} stands for the value. */
struct mb_constant {
    const char *name, *value;
};
typedef MB_LIST(struct mb_constant) mb_constants;

const char *mb_constants_expand(struct mb_arena *arena, const mb_constants *constants,
                                const char *text);

/* The same within a regular file, unless it is binary. Returns 0 or -errno. */
int mb_constants_expand_file(int directory, const char *name, const mb_constants *constants);

/* Copies the teacher's file, or what the teacher's directory holds, into the directory `to`, in the
 * place of whatever has the same name. Links are followed in `from`, and never in `to`.
 * `constants` may be NULL. */
int mb_program_lay_files(const char *from, int to, const mb_constants *constants,
                         struct mb_err *err);

/* Adds the relative path of each regular file beneath `directory`, in order, and its size. Leaves
 * out what is hidden by a dot. */
int mb_program_list_files(struct mb_arena *arena, int directory, mb_strings *files, uint64_t *bytes,
                          struct mb_err *err);

/* Makes a private directory. Returns a descriptor. */
int mb_program_make_directory(const char *path, struct mb_err *err);

#endif
