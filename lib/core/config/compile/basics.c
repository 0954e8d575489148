/* What every program gets, whatever its box. */
#include "core/config/compile/internal.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>

static const struct mb_loc own_processes = {"(built in: the box's own processes)"};
static const struct mb_loc own_terminal = {"(built in: the terminal)"};
static const struct mb_loc own_accounts = {"(built in: the user's account)"};
static const struct mb_loc not_private = {"(built in: a dropped output must not vanish into /tmp)"};

void mb_grant_processes(struct mb_compiler *compiler)
{
    static const struct mb_rule rules[] = {
        {NULL, "[0-9]*", &own_processes, MB_READ, true},
        {NULL, "[0-9]*/comm", &own_processes, MB_WRITE, true},
        {NULL, "[0-9]*/task/*/comm", &own_processes, MB_WRITE, true},
    };
    static const char *const links[] = {"/proc/self", "/proc/thread-self", "/proc/mounts",
                                        "/proc/net"};
    struct mb_node *proc = mb_policy_node(compiler->policy, "/proc");
    proc->kind = MB_DIRECTORY;
    mb_policy_mark(proc, MB_PROCESSES);
    for (size_t i = 0; i < MB_COUNT(rules); i++)
        mb_policy_add(compiler->policy, proc, rules[i]);
    /* gdb sets its breakpoints through /proc/PID/task/TID/mem. */
    static const struct mb_rule debugging[] = {
        {NULL, "[0-9]*/mem", &own_processes, MB_WRITE, true},
        {NULL, "[0-9]*/task/*/mem", &own_processes, MB_WRITE, true},
    };
    if (mb_features_granted(&compiler->box->features, 0) & mb_feature_bit(MB_FEATURE_DEBUG))
        for (size_t i = 0; i < MB_COUNT(debugging); i++)
            mb_policy_add(compiler->policy, proc, debugging[i]);
    for (size_t i = 0; i < MB_COUNT(links); i++)
        mb_policy_mark(mb_policy_node(compiler->policy, links[i]), MB_SHOWN_LINK);
}

void mb_grant_descriptors(struct mb_compiler *compiler)
{
    static const char *const links[] = {"/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (size_t i = 0; i < MB_COUNT(links); i++)
        (void)mb_grant_built_in(compiler, links[i], 0, &own_processes);
    (void)mb_grant_built_in(compiler, "/dev/tty", MB_READ | MB_WRITE, &own_terminal);

    MB_EACH(inherited, &compiler->grant->inherited) {
        char name[PATH_MAX];
        if (S_ISCHR(inherited->status.st_mode) &&
            ttyname_r(inherited->fd, name, sizeof name) == 0 && !mb_ends_with(name, "/ptmx"))
            (void)mb_grant_built_in(compiler, name, inherited->rights, &own_terminal);
    }
}

static void inherit_node(struct mb_compiler *compiler, const struct mb_node *node)
{
    bool terminal = node->rules != NULL && node->rules->at == &own_terminal;
    if (!(node->marks & MB_TEMPORARY) && node->redirect == NULL && !terminal)
        return;
    struct mb_node *own = mb_policy_node(compiler->policy, mb_node_name(compiler->arena, node));
    if (node->marks & MB_TEMPORARY)
        mb_policy_mark(own, node->marks & MB_PRIVATE_DIR);
    if (node->redirect != NULL)
        mb_policy_redirect(compiler->policy, own, *node->redirect);
    if (terminal)
        mb_policy_add(compiler->policy, own, *node->rules);
}

void mb_grant_inheritance(struct mb_compiler *compiler)
{
    for (const struct mb_node *node = compiler->outer->policy->root; node;
         node = mb_node_next(node))
        inherit_node(compiler, node);
}

/* Returns whether the directory is now wholly private, and is thrown away at the end. */
static bool make_temporary(struct mb_compiler *compiler, const char *path)
{
    struct mb_node *node = mb_grant_built_in(compiler, path, 0, NULL);
    if (node == NULL || node->redirect != NULL)
        return false;
    struct mb_verdict verdict = mb_decide_node(compiler->policy, node);
    if (verdict.rights & MB_WRITE || verdict.denied & (MB_WRITE | MB_READ | MB_STAT))
        return false;
    mb_policy_mark(node, MB_TEMPORARY);
    return verdict.rights == 0 && !(node->marks & MB_PRIVATE_TEMPS);
}

/* Has the box a directory, or a name for one, where it may run what it writes? */
static bool builds_in_directory(const struct mb_compiler *compiler)
{
    MB_EACH(output, &compiler->outputs)
        if ((output->node->kind == MB_DIRECTORY || output->node->kind == MB_MISSING) &&
            !(~mb_decide_node(compiler->policy, output->node).rights & (MB_WRITE | MB_EXEC)))
            return true;
    return false;
}

static bool names_any_beneath(const struct mb_node *directory)
{
    for (const struct mb_node *child = directory->first_child; child; child = child->next_sibling)
        if (child->marks != 0 || child->rules != NULL || child->redirect != NULL)
            return true;
    return false;
}

/* Build tools open each directory above their project, to look for files such as package.json. */
static void open_ancestors(struct mb_policy *policy)
{
    /* Where all names show, Landlock may judge reads alone, and it cannot filter a listing. */
    if (mb_decide(policy, "/").rights & MB_STAT)
        return;
    for (struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node))
        if (node->marks & MB_TRAVERSABLE && node->kind == MB_DIRECTORY)
            node->marks |= MB_ANCESTOR;
}

void mb_grant_build_needs(struct mb_compiler *compiler)
{
    if (builds_in_directory(compiler)) {
        compiler->policy->scratch_exec = true;
        open_ancestors(compiler->policy);
    }
    if (!compiler->policy->scratch_exec)
        return;
    /* A box that works beneath the real /var/tmp keeps it. There, a write beside its grants should
     * fail, and not go to a private file. */
    const struct mb_node *real = mb_link_chain_follow_path(compiler, "/var/tmp");
    if (real != NULL && real->kind == MB_DIRECTORY && real->marks == 0 && real->rules == NULL &&
        real->denied_below == 0 && mb_decide_node(compiler->policy, real).rights == 0)
        (void)make_temporary(compiler, "/var/tmp");
}

void mb_grant_scratch(struct mb_compiler *compiler)
{
    (void)make_temporary(compiler, "/dev/shm");
    compiler->scratch = "/tmp";
    /* If /tmp is not wholly private, TMPDIR is a directory of its own in /. A box that may write
     * all of / cannot have that, and uses the real /tmp. */
    if (!make_temporary(compiler, compiler->scratch) &&
        !(mb_decide(compiler->policy, "/").rights & MB_WRITE)) {
        compiler->scratch = MB_OWN_SCRATCH;
        mb_policy_mark(mb_policy_node(compiler->policy, compiler->scratch), MB_TEMPORARY);
    }
    MB_EACH(node, &compiler->unwritten) {
        struct mb_verdict verdict = mb_decide_node(compiler->policy, *node);
        if (verdict.in_private_dir && !(verdict.rights & MB_WRITE))
            mb_policy_add(compiler->policy, *node,
                          (struct mb_rule){.at = &not_private, .rights = MB_WRITE});
    }
}

const char *mb_grant_scratch_home(struct mb_compiler *compiler)
{
    /* With a real file beneath HOME, programs would call /tmp/x/f by the name ~/x/f. */
    const struct mb_node *scratch = mb_policy_node(compiler->policy, compiler->scratch);
    /* A usage's `settings` are renames from names in MB_OWN_SCRATCH. */
    bool shared = names_any_beneath(scratch) ||
                  names_any_beneath(mb_policy_node(compiler->policy, MB_OWN_SCRATCH));
    if (!shared || !(scratch->marks & MB_TEMPORARY) ||
        mb_decide(compiler->policy, "/").rights & MB_WRITE)
        return compiler->scratch;
    mb_policy_mark(mb_policy_node(compiler->policy, MB_OWN_SCRATCH), MB_TEMPORARY);
    return MB_OWN_SCRATCH;
}

static void substitute(struct mb_compiler *compiler, const char *path, const char *content)
{
    struct mb_node *node = mb_grant_built_in(compiler, path, 0, NULL);
    if (node == NULL || node->redirect != NULL)
        return;
    /* A rule about the real file means the real file. */
    struct mb_verdict verdict = mb_decide_node(compiler->policy, node);
    if ((verdict.rights | verdict.denied) & MB_READ)
        return;
    /* tar, chown and the like need every account's name, so they get the real file. So does a box
     * that may stat everything: its open(2) calls may be left to Landlock, which cannot redirect
     * them. */
    if (compiler->box->traits.owners || mb_decide(compiler->policy, "/").rights & MB_STAT)
        (void)mb_grant_built_in(compiler, path, MB_READ, &own_accounts);
    else
        mb_policy_redirect(compiler->policy, node,
                           (struct mb_redirect){NULL, content, &own_accounts, MB_READ | MB_WRITE});
}

static const char *as_field(const char *text, const char *otherwise)
{
    return text != NULL && strpbrk(text, ":\n") == NULL ? text : otherwise;
}

static const char *own_groups(struct mb_arena *arena)
{
    enum { GROUPS_MAX = 64 };
    gid_t ids[1 + GROUPS_MAX] = {getgid()};
    int more = getgroups(GROUPS_MAX, ids + 1);
    const char *groups = "root:x:0:\n";
    for (int i = 0; i == 0 || i <= more; i++) {
        bool listed = ids[i] == 0 || (i > 0 && ids[i] == ids[0]);
        const struct group *group = listed ? NULL : getgrgid(ids[i]);
        if (group != NULL)
            groups = mb_arena_format(arena, "%s%s:x:%u:\n", groups, group->gr_name, group->gr_gid);
    }
    return groups;
}

void mb_grant_accounts(struct mb_compiler *compiler)
{
    const char *users = getuid() == 0 ? "" : "root:x:0:0:root:/root:/bin/sh\n";
    const struct passwd *user = getpwuid(getuid());
    if (user != NULL)
        users = mb_arena_format(compiler->arena, "%s%s:x:%u:%u:%s:%s:%s\n", users, user->pw_name,
                                user->pw_uid, user->pw_gid, as_field(user->pw_gecos, ""),
                                as_field(compiler->home, compiler->scratch),
                                as_field(user->pw_shell, ""));
    substitute(compiler, "/etc/passwd", users);

    substitute(compiler, "/etc/group", own_groups(compiler->arena));
}
