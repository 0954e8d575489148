/* The ids of a new user namespace. */
#include "core/launch/internal.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

enum { MAP_BYTES = 4096 };

static int write_setting(pid_t supervisor, const char *name, const char *text)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", supervisor, name);
    MB_OWNED_FD fd = mb_checked(open(path, O_WRONLY | O_CLOEXEC));
    return fd < 0 ? fd : mb_checked(write(fd, text, strlen(text)));
}

/* Root can map every id that it has itself, so that files keep their owners. */
static int map_all(pid_t supervisor, const char *name)
{
    char path[64], own[MAP_BYTES], map[MAP_BYTES];
    snprintf(path, sizeof path, "/proc/self/%s", name);
    MB_TRY(mb_read_start(AT_FDCWD, path, own, sizeof own));
    size_t used = 0;
    map[0] = '\0';
    for (char *rest = own; used < sizeof map;) {
        unsigned long first = strtoul(rest, &rest, 10);
        (void)strtoul(rest, &rest, 10);
        unsigned long count = strtoul(rest, &rest, 10);
        if (count == 0)
            break;
        used +=
            (size_t)snprintf(map + used, sizeof map - used, "%lu %lu %lu\n", first, first, count);
    }
    return write_setting(supervisor, name, map);
}

static int map_one(pid_t supervisor, const char *name, unsigned id)
{
    char map[32];
    snprintf(map, sizeof map, "%u %u 1\n", id, id);
    return write_setting(supervisor, name, map);
}

int mb_id_map_write(pid_t supervisor)
{
    bool root = geteuid() == 0;
    if (!root || map_all(supervisor, "uid_map") < 0)
        MB_TRY(map_one(supervisor, "uid_map", geteuid()));
    if (root && map_all(supervisor, "gid_map") >= 0)
        return 0;
    MB_TRY(write_setting(supervisor, "setgroups", "deny"));
    MB_TRY(map_one(supervisor, "gid_map", getegid()));
    return 0;
}
