/* Where the system keeps what is installed, as against the user's own files. */
#ifndef MB_BASE_SYSTEM_DIRS_H
#define MB_BASE_SYSTEM_DIRS_H

#include <stdbool.h>

/* Does this absolute path lie in one of the system's directories? */
bool mb_system_file(const char *path);

#endif
