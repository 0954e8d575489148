#ifndef MB_CORE_LAUNCH_USER_H
#define MB_CORE_LAUNCH_USER_H

#include "base/arena.h"

#include <sys/types.h>

struct mb_user {
    const char *name, *home; /* `home` may be NULL */
    uid_t uid;
    gid_t gid;
};

/* By name or number. Fails unless the caller is root. */
int mb_user_find(struct mb_arena *arena, const char *name, struct mb_user *user,
                 struct mb_err *err);
/* For good, with that user's groups. */
int mb_user_become(const struct mb_user *user, struct mb_err *err);

#endif
