/* libmapbox: starting confined programs, and worlds for single threads. See libmapbox(3).
 * Each function returns -1 and sets errno if it fails. */
#ifndef MAPBOX_H
#define MAPBOX_H

#include <spawn.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts `mapbox run OPTIONS -- ARGV`, and returns its process id for waitpid. Both lists end in
 * NULL; `options` and `actions` may be NULL. */
pid_t mapbox_spawn(const char *const options[], const char *const argv[],
                   const posix_spawn_file_actions_t *actions);

/* The rest are for a program that runs under mapbox. */

enum mapbox_mode {
    MAPBOX_OFF,     /* changes go to the real files */
    MAPBOX_SIMULATE /* they stay in the context */
};

/* Returns a positive number. */
int mapbox_context_create(enum mapbox_mode mode);
/* These two act on the calling thread. A new thread or process starts in its maker's context. */
int mapbox_context_enter(int context);
int mapbox_context_leave(void);
/* The calling thread's context, or 0. */
int mapbox_context_current(void);
/* These two need a context that no thread is in. */
int mapbox_context_commit(int context);
int mapbox_context_destroy(int context);

#ifdef __cplusplus
}
#endif

#endif
