/* A job's home, as seen from outside the box. Untrusted code may have planted symbolic links in it
 * that lead to the user's files, so no link is ever followed. */
#ifndef MB_SERVICE_JOB_HOME_H
#define MB_SERVICE_JOB_HOME_H

#include "base/bytes.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum { MB_HOME_DEPTH_MAX = 64, MB_HOME_NAME_BYTES = 256 };

struct mb_copy_terms {
    uint64_t most;               /* bytes, with MB_HOME_NAME_BYTES for each name */
    const struct stat *left_out; /* files and directories that are not copied */
    size_t left_out_count;
    bool keeps_read_only; /* otherwise the owner may write each file's copy */
    /* Unless it is NULL, this is asked about each entry, by its relative path. */
    bool (*copies)(const void *context, const char *path, bool is_directory);
    const void *context;
};

/* Copies what the directory `from` holds into the directory `to`: files, directories, and links as
 * links. Times and modes are kept, but that the owner may read all and change any directory. `from`
 * is only read. The error names the path within it. */
int mb_job_home_copy(int from, int to, const struct mb_copy_terms *terms, struct mb_err *err);

/* Each takes a relative path, and returns -ELOOP if a link is on it, -EXDEV if it leaves the home,
 * or another -errno. */

/* An O_PATH descriptor. */
int mb_job_home_open_path(int home, const char *path);
/* Adds a regular file's bytes to `content`. -EINVAL if it is no such thing; -EFBIG past `most`. */
int mb_job_home_read(int home, const char *path, size_t most, struct mb_bytes *content);

#endif
