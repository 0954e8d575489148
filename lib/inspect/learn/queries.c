/* Questions about paths and needs that several stages of learning ask. */
#include "inspect/learn/needs.h"

#include "base/text.h"
#include "core/vfs/vfs.h"

bool mb_learn_is_shared_place(const struct mb_invocation *invocation, const char *path)
{
    static const char *const in_home[] = {"/.cache", "/.config",      "/.local",
                                          "/.ssh",   "/.local/share", "/.local/state"};
    static const char *const elsewhere[] = {"/dev/shm", "/run/user", "/usr/local", "/var/cache",
                                            "/var/lib", "/var/log",  "/var/spool", "/var/tmp"};
    if (strchr(path + 1, '/') == NULL ||
        (invocation->home && mb_path_beneath(invocation->home, path)))
        return true;
    const char *rest = invocation->home != NULL ? mb_path_beneath(path, invocation->home) : NULL;
    for (size_t i = 0; rest != NULL && i < MB_COUNT(in_home); i++)
        if (mb_equal(rest, in_home[i]))
            return true;
    for (size_t i = 0; i < MB_COUNT(elsewhere); i++)
        if (mb_equal(path, elsewhere[i]))
            return true;
    return false;
}

struct mb_use *mb_learn_outermost_made(struct mb_use *use)
{
    struct mb_use *made = NULL;
    for (; use != NULL; use = use->parent)
        made = use->kind == MB_MISSING ? use : made;
    return made;
}

bool mb_learn_policy_meets(const struct mb_policy *policy, const struct mb_need *need)
{
    struct mb_verdict verdict = mb_decide(policy, need->path);
    if (verdict.node != NULL && verdict.node->redirect != NULL && !(need->rights & MB_WRITE))
        return true;
    if (need->rights == MB_STAT)
        return mb_verdict_is_visible(&verdict, need->kind);
    return (need->rights & ~verdict.rights) == 0;
}
