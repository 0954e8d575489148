#include "cli/run/links.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>

struct mb_followed_path mb_links_follow(struct mb_arena *arena, const char *path)
{
    struct mb_followed_path followed = {0};
    char done[PATH_MAX] = "/", target[PATH_MAX];
    for (struct mb_part part; mb_path_next(&path, &part);) {
        if (mb_part_is(part, ".."))
            mb_path_pop(done);
        if (mb_part_is(part, "..") || mb_part_is(part, "."))
            continue;
        if (!mb_path_push(done, part))
            return followed;
        if (mb_read_link(AT_FDCWD, done, target, sizeof target) < 0)
            continue;
        if (followed.links.count == MB_LINKS_MAX)
            return followed;
        MB_PUSH(
            arena, &followed.links,
            (struct mb_passed_link){mb_arena_copy(arena, done), path[strspn(path, "/")] == '\0'});
        path = mb_arena_format(arena, "%s%s", target, path);
        mb_path_pop(done);
        if (target[0] == '/')
            done[1] = '\0';
    }
    followed.end = mb_arena_copy(arena, done);
    return followed;
}
