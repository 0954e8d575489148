/* What `mapbox serve` is told, by its options and its configuration file. */
#ifndef MB_SERVICE_SERVER_SETTINGS_H
#define MB_SERVICE_SERVER_SETTINGS_H

#include "service/http/web.h"
#include "service/job/job.h"

struct mb_server_settings {
    const char *listen, *data, *engine, *wasm;
    const char *checks, *languages; /* or NULL */
    mb_strings secrets;             /* files and directories that no job may see */

    struct mb_http_site site;
    struct mb_job_runner runner;
    struct mb_limits limits;
    uint64_t interactive_time, sandbox_lifetime, upload_lifetime; /* nanoseconds */
    uint64_t free_space;                                          /* bytes */
};

/* Completes `settings`, in which what options gave is already there, from the file at `path`, which
 * may be NULL, and then with the defaults. */
int mb_server_settings_read(struct mb_arena *arena, const char *path,
                            struct mb_server_settings *settings, struct mb_err *err);

#endif
