#include "core/monitor/losses/unhidden.h"

#include "base/text.h"

static struct mb_policy *policy;

static void make_policy(void)
{
    static const struct mb_loc nowhere;
    static struct mb_arena arena;
    policy = mb_policy_new(&arena);
    mb_policy_add(policy, policy->root,
                  (struct mb_rule){.at = &nowhere, .rights = MB_STAT, .allow = true});
    mb_policy_mark(mb_policy_node(policy, "/proc"), MB_PROCESSES);
}

int mb_unhidden_walk(const struct mb_syscall_req *req, int directory, const char *path,
                     unsigned how, struct mb_lookup *lookup)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_policy);
    return mb_path_walk_under(req, policy, directory, path, how, lookup);
}

void mb_unhidden_absolute_name(const struct mb_syscall_req *req, int directory, const char *path,
                               char name[PATH_MAX])
{
    char start[PATH_MAX] = "";
    bool deleted;
    name[0] = '\0';
    if (path[0] != '/' && mb_identify_directory(req, directory, start, &deleted) != 0)
        return;
    /* The directory's name holds no link, so leading dots can be taken as text. */
    while (mb_starts_with(path, "./") || mb_starts_with(path, "../")) {
        if (path[1] == '.')
            mb_path_pop(start);
        path += strspn(path, ".");
        path += strspn(path, "/");
    }
    if (snprintf(name, PATH_MAX, "%s%s%s", start, path[0] == '/' || mb_equal(start, "/") ? "" : "/",
                 path) >= PATH_MAX)
        name[0] = '\0';
}
