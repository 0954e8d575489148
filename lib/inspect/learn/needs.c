#include "inspect/learn/needs.h"

#include "base/text.h"
#include "core/vfs/vfs.h"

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
            use->left =
                lstat(use->path, &status) == 0 ? mb_vfs_kind_of(status.st_mode) : MB_MISSING;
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
