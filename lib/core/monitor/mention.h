/* Whether a command line names a file. Text only, and a guess: it decides what is reported and
 * rescued, and never what is allowed. Each `argv` starts with the program and ends with NULL. */
#ifndef MB_CORE_MONITOR_MENTION_H
#define MB_CORE_MONITOR_MENTION_H

#include <stdbool.h>

/* Is `name` a whole argument, or what follows '=' or '@' in one? */
bool mb_mentions_as_argument(const char *const *argv, const char *name);

/* Does it stand anywhere in an argument, as in "-o/tmp/x", "png:/tmp/x" or "r part"? */
bool mb_mentions(const char *const *argv, const char *name);

/* Does an argument name `directory`, its entry `name`, or the start of that name, as the prefix of
 * split(1) does? */
bool mb_mentions_entry(const char *const *argv, const char *directory, const char *name);

/* Does a script in an argument read `path` with the shell's '<'? */
bool mb_mentions_as_input(const char *const *argv, const char *path);

#endif
