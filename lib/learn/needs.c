#include "learn/needs.h"

#include "base/text.h"
#include "files/ground.h"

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
    if (verdict.node != NULL && verdict.node->stand_in != NULL && !(need->rights & MB_WRITE))
        return true;
    if (need->rights == MB_STAT)
        return mb_visible(&verdict, need->kind);
    return (need->rights & ~verdict.rights) == 0;
}

static void survey(const struct mb_invocation *invocation, struct mb_access_log *access_log)
{
    mb_strings named = mb_learn_named_paths(invocation);
    MB_EACH(path, &named) {
        struct mb_use *use = mb_learn_log_find(access_log, *path);
        if (use != NULL)
            use->named = true;
    }
    MB_EACH(each, &access_log->uses) {
        struct mb_use *use = *each, *parent = use->parent;
        struct stat status;
        if (use->rights & MB_WRITE)
            use->left = lstat(use->path, &status) == 0 ? mb_kind_of(status.st_mode) : MB_MISSING;
        if (parent == NULL || !(use->rights & MB_USE))
            continue;
        bool passing = use->kind == MB_MISSING && use->left == MB_MISSING;
        parent->holds_named |= use->named;
        parent->holds_unnamed |= !use->named && use->kind != MB_MISSING;
        parent->holds_output |=
            use->rights & MB_WRITE && use->kind != MB_DIRECTORY && (use->named || !passing);
    }
}

void mb_learn_needs_find(const struct mb_invocation *invocation, struct mb_access_log *access_log,
                         const struct mb_policy *basics, struct mb_needs *needs)
{
    *needs = (struct mb_needs){.runs_scratch = access_log->runs_scratch};
    survey(invocation, access_log);
    mb_learn_find_contacts(invocation, access_log, needs);
    mb_learn_filter_needed(invocation, access_log, basics, needs);
    mb_learn_gather(invocation, access_log, needs);
}
