/* A session: one run of the checks' process, a job whose box also reads the problem. It starts no
 * program itself, but asks for each over a socket that is its standard input. Its standard output
 * is a second socket, on which descriptors are handed over.
 *
 * Each message is a line of JSON. One from the grader is followed by `size` bytes. The grader sends
 * an order, and then answers each request but the last:
 *
 *   {do: "start", line, command}            {job}; `line` is for sh, and `command` for the script
 *   {do: "connect", line, command}          the same, but in place of a terminal its standard input
 *                                           is a socket, whose other end is handed over
 *   {do: "send", job, text}                 {}
 *   {do: "end", job}                        {}; ends the job's input
 *   {do: "wait", job, seconds}              {state, spent}, and the job's new output; once it has
 *   {do: "kill", job}                       ended, {code, signal, limit} too
 *   {do: "finish", ...}                     the result */
#ifndef MB_SERVICE_CHECK50_SESSION_H
#define MB_SERVICE_CHECK50_SESSION_H

#include "service/check50/internal.h"
#include "service/grade/match.h"

struct mb_check50_session {
    const struct mb_grader *grader;
    const struct mb_suite *suite;
    const char *home;
    int stop;       /* as a check run's */
    double timeout; /* in seconds, of which waiting for a processor takes none */
    const struct mb_check_run *check_run; /* NULL while the checks are listed */
    struct mb_err *err;
};

/* Takes `order`, and adds the problem's paths to it. `*result` is the last request, new; or NULL
 * if the time ran out. No job is left. */
int mb_check50_session_run(const struct mb_check50_session *session, json_t *order,
                           struct mb_span state, json_t **result);

#endif
