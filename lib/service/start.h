/* The steps by which the service starts. */
#ifndef MB_SERVICE_START_H
#define MB_SERVICE_START_H

#include "service/store.h"

/* pages.c: reads all that a GET can have into the site, since the front can open no file. */
int mb_load_pages(struct mb_arena *arena, struct mb_settings *settings, struct mb_err *err);

/* listen.c: returns the socket, and its address as a URL. */
int mb_listen(struct mb_arena *arena, const struct mb_settings *settings, const char **url,
              struct mb_err *err);

/* trial.c: runs one job, to learn that a box can be made, and that it hides the data. Of the
 * secrets, it keeps those that a job could see without a rule. */
int mb_try_box(struct mb_arena *arena, const struct mb_store *store, struct mb_settings *settings,
               struct mb_err *err);

/* service.c: all of those, and then serves until a signal says to stop. */
int mb_serve(struct mb_arena *arena, struct mb_settings *settings, struct mb_err *err);

#endif
