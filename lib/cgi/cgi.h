/* One request from a web server, answered by a script in its box (RFC 3875).
 * Nothing that the client sent is ever read as an option, a type or a line of a box. */
#ifndef MB_CGI_CGI_H
#define MB_CGI_CGI_H

#include "cli/args/command.h"

/* mapbox cgi */
mb_command_main mb_cgi_main;

/* mapbox-cgi: runs the script that the server's variables name, and ends this process as the script
 * ended. Returns only with an error, once the client has its answer. */
int mb_cgi_answer(struct mb_arena *arena, struct mb_err *err);

#endif
