/* What the parts of lib/cgi share. Nothing outside it includes this. */
#ifndef MB_CGI_INTERNAL_H
#define MB_CGI_INTERNAL_H

#include "cgi/cgi.h"
#include "cli/run/run.h"

/* Runs `request->argv`, or, if that is empty, the script that the server's variables name. If the
 * script does not start, answers the client and fails. */
int mb_cgi_serve(struct mb_arena *arena, struct mb_request *request, struct mb_run_spec *spec,
                 struct mb_result *result, struct mb_err *err);

/* Answers the client for a start that `err` prevented: 403 if it is a refusal, and otherwise 500.
 * Returns the error's -errno. */
int mb_cgi_decline(const struct mb_err *err);

/* Could the server have made the command-line `word` from the start of the query string? */
bool mb_cgi_opens_query(struct mb_arena *arena, const char *word);

/* Finds the script, which is `named` unless that is NULL. `*script` is clean, and resolved as far
 * as links are to be trusted, so it must turn out to be the script's real path. Afterwards the
 * process's variables describe the script, as they would if the server had run it directly. */
int mb_cgi_find_script(struct mb_arena *arena, const char *named, const char **script,
                       struct mb_err *err);

/* Adds the request's variables to a NULL-terminated `environment`, but for those that it has. */
void mb_cgi_pass_variables(struct mb_arena *arena, mb_strings *environment);

#endif
