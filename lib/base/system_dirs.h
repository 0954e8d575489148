/* Where the system keeps what is installed, as against the user's own files. */
#ifndef MB_BASE_SYSTEM_DIRS_H
#define MB_BASE_SYSTEM_DIRS_H

#include <stdbool.h>

/* Is this clean path part of the base system: in /usr, /etc, /dev and the like, or /var or /opt
 * itself? /opt/tool is not, since it belongs to one package. */
bool mb_system_directory(const char *path);

/* Is it in the base system, or in a tree of add-on packages or services' data, such as /opt? */
bool mb_system_file(const char *path);

#endif
