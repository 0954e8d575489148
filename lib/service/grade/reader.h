/* What the files that read a suite share. */
#ifndef MB_SERVICE_GRADE_READER_H
#define MB_SERVICE_GRADE_READER_H

#include "service/grade/suite.h"
#include "service/yaml/document.h"

struct mb_suite_reader {
    struct mb_arena *arena;
    struct mb_suite *suite;
    const char *path;
    MB_LIST(struct mb_named_file) files;
    size_t file_bytes;
    struct mb_err *err;
};

/* named_files.c */

enum { MB_NAMED_FILES_MAX = 1000, MB_NAMED_BYTES_MAX = 64 * 1024 * 1024 };

struct mb_named_file {
    struct stat status;
    struct mb_span content;
};
/* Reads the file, relative to the suite's own, whose path is `node`, and makes it secret. */
int mb_grade_read_named_file(struct mb_suite_reader *reader, const struct mb_yaml *node,
                             struct mb_named_file *file);
/* The same for a file or a directory that is not read now. */
int mb_grade_read_secret_path(struct mb_suite_reader *reader, const struct mb_yaml *node,
                              const char **path);
int mb_grade_keep_secret(struct mb_suite_reader *reader, const char *path, struct mb_loc at);

/* read_steps.c */

int mb_grade_read_step(struct mb_suite_reader *reader, const struct mb_yaml *node,
                       struct mb_check *check);
/* The `run` of the step `node`. */
int mb_grade_read_command(const struct mb_yaml *node, const char **command, struct mb_err *err);

/* read_check50.c */

int mb_grade_read_check50_step(struct mb_suite_reader *reader, const struct mb_yaml *node,
                               struct mb_check *check);

/* read_points.c */

/* Once the needs are read. `total`, unless it is NULL, is what the points are scaled to. */
int mb_grade_read_points(struct mb_suite_reader *reader, const struct mb_yaml *checks,
                         const struct mb_yaml *total);

/* read_needs.c */

/* Fills in each check's needs, and the order. `checks` has a member for each. */
int mb_grade_read_needs(struct mb_suite_reader *reader, const struct mb_yaml *checks);

#endif
