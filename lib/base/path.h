/* Paths as text. Nothing here looks at the file system.
 * A *clean* path is absolute and has no empty, "." or ".." component and no final slash. */
#ifndef MB_BASE_PATH_H
#define MB_BASE_PATH_H

#include "base/arena.h"

#include <limits.h>
#include <stdbool.h>

/* How many symbolic links the kernel follows in one path before it gives ELOOP. */
enum { MB_LINKS_MAX = 40 };

/* One component of a path: not NUL-terminated. */
struct mb_part {
    const char *name;
    size_t length;
};

static inline bool mb_path_is_root(const char *path)
{
    return path[0] == '/' && path[1] == '\0';
}

/* Takes the next component from `*rest`, skipping slashes before it. False at the end. */
bool mb_path_next(const char **rest, struct mb_part *part);
bool mb_part_is(struct mb_part part, const char *name);

/* What follows `tree` in `path` ("" or "/..."), or NULL if `path` is not `tree` or beneath it.
 * Both are clean. */
const char *mb_path_beneath(const char *path, const char *tree);

/* What follows the last slash. */
const char *mb_path_base(const char *path);

/* Add a component to, or take one from, a clean path. Pushing fails if the result is too long. */
bool mb_path_push(char path[PATH_MAX], struct mb_part part);
void mb_path_pop(char *path);

/* `head` and then `tail`, which is "" or starts with a slash. False if that is too long. */
bool mb_path_splice(char out[PATH_MAX], const char *head, const char *tail);

/* `name` if it is absolute; otherwise `directory`, a slash and `name`. */
char *mb_path_join(struct mb_arena *arena, const char *directory, const char *name);
/* The directory that holds the clean `path`. */
char *mb_path_parent(struct mb_arena *arena, const char *path);

#endif
