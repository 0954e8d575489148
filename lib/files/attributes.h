/* The users' attributes and the access lists of pinned files. One thread at a time may call these.
 */
#ifndef MB_FILES_ATTRIBUTES_H
#define MB_FILES_ATTRIBUTES_H

#include <stdbool.h>

bool mb_same_attributes(int a, int b);
/* With `within_world`, an overlay's mark on a directory goes along. Returns 0 or -errno. */
int mb_copy_attributes(int from, int to, bool within_world);

#endif
