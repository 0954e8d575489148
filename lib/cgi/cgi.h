/* One request from a web server, answered by a script in its box (RFC 3875).
 * Nothing that the client sent is ever read as an option, a type or a line of a box. */
#ifndef MB_CGI_CGI_H
#define MB_CGI_CGI_H

#include "core/launch/run.h"

/* Runs `request->argv`, or, if that is empty, the script that the server's variables name. If the
 * script does not start, answers the client and fails. */
int mb_cgi_serve(struct mb_arena *arena, struct mb_request *request, struct mb_run_spec *spec,
                 struct mb_result *result, struct mb_err *err);

/* Answers the client for a start that `err` prevented: 403 if it is a refusal, and otherwise 500.
 * Returns the error's -errno. */
int mb_cgi_decline(const struct mb_err *err);

/* Could the server have made the command-line `word` from the start of the query string? */
bool mb_cgi_opens_query(struct mb_arena *arena, const char *word);

#endif
