/* Following the links in a real path, outside any box. */
#ifndef MB_CLI_RUN_LINKS_H
#define MB_CLI_RUN_LINKS_H

#include "base/arena.h"

#include <stdbool.h>

struct mb_passed_link {
    const char *path; /* the link itself, with no link above it */
    bool is_last;     /* nothing followed it in the path */
};

struct mb_followed_path {
    const char *end; /* NULL for a loop, or if it is too long */
    MB_LIST(struct mb_passed_link) links;
};

/* As realpath(3) of an absolute path, but its end need not exist, and the links are listed. */
struct mb_followed_path mb_links_follow(struct mb_arena *arena, const char *path);

#endif
