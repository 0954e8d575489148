#include "core/kernel/id_map.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

enum { MAP_BYTES = 4096 };

static int write_setting(const char *process, const char *name, const char *text)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/%s", process, name);
    MB_OWNED_FD fd = mb_checked(open(path, O_WRONLY | O_CLOEXEC));
    return fd < 0 ? fd : mb_fd_write_all(fd, text, strlen(text));
}

/* Root can map every id that it has itself, so that files keep their owners. */
static int map_all(const char *process, const char *name)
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
    return write_setting(process, name, map);
}

static int map_one(const char *process, const char *name, unsigned id)
{
    /* The kernel takes a gid_map from an unprivileged writer only once setgroups(2) is off. */
    if (mb_equal(name, "gid_map"))
        MB_TRY(write_setting(process, "setgroups", "deny"));
    char map[32];
    snprintf(map, sizeof map, "%u %u 1\n", id, id);
    return write_setting(process, name, map);
}

int mb_id_map_write(pid_t child)
{
    char process[16];
    snprintf(process, sizeof process, "%d", child);
    bool root = geteuid() == 0;
    if (!root || map_all(process, "uid_map") < 0)
        MB_TRY(map_one(process, "uid_map", geteuid()));
    return root && map_all(process, "gid_map") == 0 ? 0 : map_one(process, "gid_map", getegid());
}

int mb_id_map_unshare(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    MB_TRY(mb_checked(unshare(CLONE_NEWUSER)));
    MB_TRY(map_one("self", "uid_map", user));
    return map_one("self", "gid_map", group);
}
