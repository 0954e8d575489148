/* Extended attributes (user.*) and POSIX access lists, of files held by O_PATH descriptors. These
 * functions share static buffers, so they are not thread-safe. */
#ifndef MB_BASE_ATTRIBUTES_H
#define MB_BASE_ATTRIBUTES_H

#include "base/arena.h"

#include <stdbool.h>

enum {
    MB_USER_ATTRIBUTES = 1,
    MB_ACCESS_LISTS = 2,
    MB_ATTRIBUTES = MB_USER_ATTRIBUTES | MB_ACCESS_LISTS,
    MB_OPAQUE_MARK = 4, /* an overlay's, on a directory */
};

mb_strings mb_attributes_names(struct mb_arena *arena, int fd, unsigned kinds);
bool mb_attributes_equal(int a, int b);
/* Makes those of the given kinds the same. Returns 0 or -errno. */
int mb_attributes_copy(int from, int to, unsigned kinds);

#endif
