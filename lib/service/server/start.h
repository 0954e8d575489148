/* The steps by which the service starts. */
#ifndef MB_SERVICE_SERVER_START_H
#define MB_SERVICE_SERVER_START_H

#include "service/server/store.h"

/* pages.c: reads all that a GET can have into the site, since the frontend can open no file. */
int mb_server_load_pages(struct mb_arena *arena, struct mb_server_settings *settings,
                         struct mb_err *err);

/* listen.c: returns the socket, and its address as a URL. */
int mb_server_listen(struct mb_arena *arena, const struct mb_server_settings *settings,
                     const char **url, struct mb_err *err);

/* check_run.c: runs one job, to learn that a box can be made, and that it hides the data. Of the
 * secrets, it keeps those that a job could see without a rule. */
int mb_server_selftest(struct mb_arena *arena, const struct mb_server_store *store,
                       struct mb_server_settings *settings, struct mb_err *err);

/* service.c: all of those, and then serves until a signal says to stop. */
int mb_server_main(struct mb_arena *arena, struct mb_server_settings *settings, struct mb_err *err);

#endif
