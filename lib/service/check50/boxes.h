/* The two kinds of job in a session. */
#ifndef MB_SERVICE_CHECK50_BOXES_H
#define MB_SERVICE_CHECK50_BOXES_H

#include "service/check50/session.h"

/* The checks' process, with these sockets as its standard input and output. */
int mb_check50_start_checks(const struct mb_check50_session *session, int socket, int handover,
                            struct mb_job **job);
/* A student's command, from which the problem is hidden. `input` is -1 for a terminal. */
int mb_check50_start_command(const struct mb_check50_session *session, const char *line, int input,
                             struct mb_job **job);

#endif
