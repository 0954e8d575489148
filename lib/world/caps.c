/* Entering a user namespace, where an ordinary user has the capabilities to mount an overlay and to
 * override the modes of their own files. */
#include "world/world.h"

#include "core/kernel/caps.h"
#include "core/kernel/id_map.h"
#include "world/ids.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>

/* unshare(2) cannot be undone, and a process whose ids could not then be mapped cannot create
 * files. So a child tries it first. */
static bool user_namespaces_work(void)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(mb_id_map_unshare() < 0);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int mb_world_gain_caps(bool mounts, struct mb_err *err)
{
    (void)mb_caps_use(MB_CAP_ALL);
    (void)atexit(mb_ids_stop);
    if (!mounts) {
        if (geteuid() != 0 && user_namespaces_work()) {
            mb_ids_start();
            (void)mb_id_map_unshare();
        }
        return 0;
    }
    int result = mb_checked(unshare(CLONE_NEWNS));
    if (result < 0) {
        mb_ids_start();
        if ((result = mb_id_map_unshare()) == 0)
            result = mb_checked(unshare(CLONE_NEWNS));
    }
    if (result == 0)
        result = mb_checked(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL));
    if (result == 0)
        return 0;
    (void)mb_fail_errno(err, MB_NOWHERE, -result,
                        "a world needs namespaces, which cannot be used here");
    return mb_hint(err, "mapbox doctor says how to get them");
}
