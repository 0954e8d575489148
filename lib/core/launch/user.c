/* --user: root hands the run to another account. */
#include "core/launch/user.h"

#include "base/text.h"

#include <cap-ng.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

int mb_user_find(struct mb_arena *arena, const char *name, struct mb_user *user, struct mb_err *err)
{
    if (geteuid() != 0)
        return mb_fail(err, MB_NOWHERE, "only root can use --user");
    const struct passwd *found = getpwnam(name);
    int number = mb_text_decimal(name, strlen(name));
    if (found == NULL && number >= 0)
        found = getpwuid((uid_t)number);
    if (found == NULL)
        return mb_fail(err, MB_NOWHERE, "--user: there is no user \"%s\"", name);
    *user = (struct mb_user){mb_arena_copy(arena, found->pw_name),
                             found->pw_dir[0] == '/' ? mb_arena_copy(arena, found->pw_dir) : NULL,
                             found->pw_uid, found->pw_gid};
    return 0;
}

int mb_user_become(const struct mb_user *user, struct mb_err *err)
{
    capng_clear(CAPNG_SELECT_BOTH);
    if (initgroups(user->name, user->gid) < 0 ||
        (user->uid != 0 && capng_change_id((int)user->uid, (int)user->gid, CAPNG_NO_FLAG) != 0))
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot become the user %s", user->name);
    /* Changing user takes this away, and the monitor could then trace nothing. */
    (void)prctl(PR_SET_DUMPABLE, 1L, 0L, 0L, 0L);
    return 0;
}
