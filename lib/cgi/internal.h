/* What the parts of lib/cgi share. Nothing outside it includes this. */
#ifndef MB_CGI_INTERNAL_H
#define MB_CGI_INTERNAL_H

#include "cgi/cgi.h"

/* Finds the script, which is `named` unless that is NULL. `*script` is clean, and resolved as far
 * as links are to be trusted, so it must turn out to be the script's real path. Afterwards the
 * process's variables describe the script, as they would if the server had run it directly. */
int mb_cgi_find_script(struct mb_arena *arena, const char *named, const char **script,
                       struct mb_err *err);

/* Adds the request's variables to a NULL-terminated `environment`, but for those that it has. */
void mb_cgi_pass_variables(struct mb_arena *arena, mb_strings *environment);

#endif
