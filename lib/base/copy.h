/* Copying one file. */
#ifndef MB_BASE_COPY_H
#define MB_BASE_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct mb_copy_options {
    mode_t mode; /* of the new file */
    bool sync;   /* fsync(2) it */
    /* If set, is called after each piece of data. */
    void (*progress)(void *context, uint64_t bytes);
    void *context;
};

/* Creates `name` as a copy of the regular file or symbolic link that the O_PATH descriptor `source`
 * holds, and that `status` describes. A regular file keeps its times and its holes, and is cut to
 * the size in `status`. Other kinds of file are skipped. Returns 0 or -errno. */
int mb_copy_file(int source, const struct stat *status, int directory, const char *name,
                 const struct mb_copy_options *options);

#endif
