/* Telling a file that a program needs from one that it only probes for, such as an optional
 * configuration file. These are guesses: they decide what is reported, never what is allowed. */
#ifndef MB_CORE_MONITOR_LOSSES_PROBES_H
#define MB_CORE_MONITOR_LOSSES_PROBES_H

#include "core/monitor/syscall_req.h"

/* Is it under a system directory or /run, as opposed to a file of the user's? */
bool mb_probe_is_system_path(const char *path);
/* Does the run's command line name it, absolutely or from the current directory? */
bool mb_probe_is_on_command_line(const struct mb_monitor_settings *settings, const char *path);
/* Is the task the program that the label describes? Then every user file that it asks for counts.
 * The recipes of a build run other programs, and no label knows what those probe for. */
bool mb_probe_is_labelled_tool(const struct mb_syscall_req *req);
/* Is it a name that programs try routinely: a system file, a dot file, a backup, a PATH entry? */
bool mb_probe_is_routine(const struct mb_syscall_req *req, const char *path);
/* Is this a write by a build's recipe? If the build then fails, its refusal is the likely cause. */
bool mb_probe_is_recipe_write(const struct mb_syscall_req *req, const char *path);
/* Is a build's command, such as `which cc`, looking for a program in a directory of PATH? */
bool mb_probe_is_recipe_search(const struct mb_syscall_req *req, const char *path);
/* Was a build's command told to use this file, as in `rm -f ~/old` or `[ -f ../config ]`? */
bool mb_probe_is_recipe_file(const struct mb_syscall_req *req, const char *path);

#endif
