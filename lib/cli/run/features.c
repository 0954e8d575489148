#include "cli/run/features.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

enum mb_feature mb_feature_of_file(const char *path)
{
    return mb_equal(path, "/dev/ptmx") || mb_equal(path, "/dev/pts/ptmx") ? MB_FEATURE_PTY
                                                                          : MB_FEATURE_COUNT;
}

static bool is_ipc_call(const char *name)
{
    static const char *const families[] = {"shm", "sem", "msg", "mq_"};
    for (size_t i = 0; i < MB_COUNT(families); i++)
        if (mb_starts_with(name, families[i]))
            return true;
    return false;
}

bool mb_port_is_ephemeral(unsigned port, const char *const *argv)
{
    char range[32] = "", digits[8], *rest;
    (void)mb_read_start(AT_FDCWD, "/proc/sys/net/ipv4/ip_local_port_range", range, sizeof range);
    unsigned long low = strtoul(range, &rest, 10), high = strtoul(rest, NULL, 10);
    snprintf(digits, sizeof digits, "%u", port);
    for (; *argv != NULL; argv++)
        if (strstr(*argv, digits) != NULL)
            return false;
    return port >= low && port <= high;
}

enum mb_feature mb_feature_of_event(const struct mb_audit_event *event, const char *const *argv)
{
    if (event->act == MB_ACT_FILE)
        return mb_feature_of_file(event->target);
    if (event->act == MB_ACT_CALL && is_ipc_call(event->target))
        return MB_FEATURE_IPC;
    if (event->act == MB_ACT_LISTEN && argv != NULL && mb_port_is_ephemeral(event->peer.port, argv))
        return MB_FEATURE_LOOPBACK;
    return MB_FEATURE_COUNT;
}

const char *mb_feature_rule(struct mb_arena *arena, enum mb_feature feature)
{
    return mb_arena_format(arena, "feature allow %s", mb_feature_names[feature]);
}

bool mb_is_memory_file(const char *path)
{
    return mb_starts_with(path, "/memfd:");
}
