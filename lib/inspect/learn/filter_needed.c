/* Which uses a program depends on. One run cannot prove that, so this goes by where they are. */
#include "inspect/learn/needs.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum fate { DROPPED, PROBE, NEEDED };

struct filter {
    const struct mb_invocation *invocation;
    const struct mb_policy *basics;
    bool has_operands; /* it read or wrote something that an argument names */
};

static bool is_in(const char *path, const char *tree)
{
    return tree != NULL && mb_path_beneath(path, tree) != NULL;
}

static bool is_in_any(const char *path, const char *const *trees)
{
    while (*trees != NULL && !is_in(path, *trees))
        trees++;
    return *trees != NULL;
}

/* Is it in the home or the current directory, and are those more than a shared place? */
static bool is_users(const struct mb_invocation *invocation, const char *path)
{
    return (is_in(path, invocation->cwd) &&
            !mb_learn_is_shared_place(invocation, invocation->cwd)) ||
           (is_in(path, invocation->home) && !mb_equal(invocation->home, "/"));
}

static bool is_within_named(const struct mb_invocation *invocation, const struct mb_use *use)
{
    for (; use != NULL; use = use->parent)
        if (use->named &&
            (use->rights & MB_READ || !mb_learn_is_shared_place(invocation, use->path)))
            return true;
    return false;
}

static bool leaves_files(const struct mb_use *use)
{
    bool leaves = use->left != MB_MISSING && use->left != MB_UNSEEN && use->left != MB_DIRECTORY;
    for (use = use->first_child; use != NULL && !leaves; use = use->next_sibling)
        leaves = leaves_files(use);
    return leaves;
}

/* A box has a /tmp of its own, so only what comes from the real one, or stays there, counts. */
static enum fate judge_temporary(struct mb_use *use)
{
    const struct mb_use *made = mb_learn_outermost_made(use);
    if (made != NULL)
        return leaves_files(made) ? NEEDED : DROPPED;
    if (use->kind == MB_DIRECTORY || use->rights == MB_STAT)
        return DROPPED;
    /* What it found by listing a directory there is what other runs left. */
    return use->parent->rights & MB_READ && !use->parent->holds_named ? PROBE : NEEDED;
}

/* The entry of /etc or /var/lib that holds `use`, if it is named after the program; or NULL.
 * By custom, a program starts without its rc file. */
static struct mb_use *own_settings(const struct mb_invocation *invocation, struct mb_use *use)
{
    const char *name = mb_path_base(invocation->argv[0]);
    for (; use->parent != NULL; use = use->parent) {
        if (!mb_equal(use->parent->path, "/etc") && !mb_equal(use->parent->path, "/var/lib"))
            continue;
        if (!mb_starts_with(mb_path_base(use->path), name))
            return NULL;
        const char *rest = mb_path_base(use->path) + strlen(name);
        bool optional = use->kind != MB_DIRECTORY && mb_ends_with(rest, "rc");
        return !isalpha((unsigned char)*rest) && !optional ? use : NULL;
    }
    return NULL;
}

/* Programs open directories to come back to them, to sync them, and to look for modules. */
static enum fate judge_listing(const struct filter *filter, const struct mb_use *use)
{
    const struct mb_invocation *invocation = filter->invocation;
    if (invocation->cwd != NULL && mb_equal(use->path, invocation->cwd)) {
        bool by_idle_helper = use->reader != NULL && use->reader->own_needs == 0;
        return (filter->has_operands || use->holds_output) && !by_idle_helper ? PROBE : NEEDED;
    }
    if (invocation->home != NULL && mb_path_beneath(invocation->home, use->path))
        return mb_equal(use->path, invocation->home) ? PROBE : DROPPED;
    if (mb_learn_is_shared_place(invocation, use->path))
        return PROBE;
    return (use->holds_named || use->holds_output) && !use->holds_unnamed ? PROBE : NEEDED;
}

/* With the X cookie, a program could bypass the display filter. */
static bool is_display_key(const char *path)
{
    char real[PATH_MAX];
    const char *named = getenv("XAUTHORITY");
    return mb_learn_is_display(path) || mb_equal(mb_path_base(path), ".Xauthority") ||
           (named != NULL && realpath(named, real) != NULL && mb_equal(path, real));
}

static enum fate judge(const struct filter *filter, struct mb_use *use, unsigned rights)
{
    static const char *const temporary[] = {"/tmp", "/dev/shm", NULL};
    static const char *const kept_up[] = {"/proc", "/usr", "/var/cache", NULL};
    static const char *const settings[] = {"/etc", "/sys", "/run", "/var/lib", NULL};
    const struct mb_invocation *invocation = filter->invocation;
    const char *path = use->path;
    bool given = mb_learn_policy_meets(filter->basics, &(struct mb_need){path, rights, use->kind});

    /* The next argument may lie outside what every program can read. */
    if (use->named && use->kind != MB_SPECIAL && rights != MB_STAT && !is_in(path, "/proc"))
        return NEEDED;
    if (given || is_display_key(path))
        return DROPPED;
    if (is_within_named(invocation, use))
        return NEEDED;
    if (!is_users(invocation, path) && is_in_any(path, temporary))
        return judge_temporary(use);
    if (rights == MB_STAT)
        return is_users(invocation, path) && !mb_learn_is_personal(invocation, path) ? NEEDED
                                                                                     : DROPPED;
    if (!is_users(invocation, path) &&
        (is_in_any(path, kept_up) || (!(rights & MB_WRITE) && is_in_any(path, settings))))
        return PROBE;
    return use->kind == MB_DIRECTORY && !(rights & MB_WRITE) ? judge_listing(filter, use) : NEEDED;
}

static void filter_use(const struct filter *filter, struct mb_use *use, struct mb_needs *needs)
{
    struct mb_arena *arena = filter->invocation->arena;
    unsigned rights = use->rights & MB_USE ? use->rights & MB_USE : use->rights;
    if (rights & MB_EXEC && mb_learn_outermost_made(use) == NULL) {
        MB_PUSH(arena, &needs->helpers,
                (struct mb_need){use->path, MB_READ | MB_EXEC, use->kind, .helper = use});
        rights &= ~MB_EXEC;
    }
    enum fate fate = rights != 0 ? judge(filter, use, rights) : DROPPED;
    if (fate == NEEDED && use->reader != NULL)
        use->reader->own_needs |= MB_READ;
    if (fate == NEEDED && use->writer != NULL)
        use->writer->own_needs |= MB_WRITE;
    struct mb_use *own = fate == PROBE ? own_settings(filter->invocation, use) : NULL;
    if (own != NULL || fate == NEEDED)
        (own != NULL ? own : use)->need |= rights;
    else if (fate == PROBE)
        MB_PUSH(arena, &needs->probes, (struct mb_need){use->path, rights, use->kind});
    else if (rights & MB_EXEC)
        needs->runs_scratch = true;
}

/* A program that used nothing else is about the system itself. Any runtime may read these, though,
 * to tune itself or its ciphers. */
static void promote_probes(struct mb_access_log *access_log, struct mb_needs *needs)
{
    static const char *const tuning[] = {"/proc/cgroups",  "/proc/sys/vm",   "/proc/sys/crypto",
                                         "/sys/fs/cgroup", "/sys/kernel/mm", "/etc/ssl",
                                         "/etc/gnutls",    "/etc/gcrypt",    NULL};
    static const char *const system[] = {"/etc", "/proc", "/run", "/sys", "/var", NULL};
    size_t kept = 0;
    MB_EACH(probe, &needs->probes) {
        if (probe->rights == MB_READ && is_in_any(probe->path, system) &&
            !is_in_any(probe->path, tuning))
            mb_learn_log_find(access_log, probe->path)->need |= MB_READ;
        else
            needs->probes.items[kept++] = *probe;
    }
    needs->probes.count = kept;
}

void mb_learn_filter_needed(const struct mb_invocation *invocation,
                            struct mb_access_log *access_log, const struct mb_policy *basics,
                            struct mb_needs *needs)
{
    struct filter filter = {invocation, basics};
    MB_EACH(use, &access_log->uses)
        filter.has_operands = filter.has_operands || ((*use)->named && (*use)->rights != 0);
    /* It comes last, since what its reader needed besides says why it was opened. */
    struct mb_use *cwd =
        invocation->cwd != NULL ? mb_learn_log_find(access_log, invocation->cwd) : NULL;
    MB_EACH(use, &access_log->uses)
        if (*use != cwd)
            filter_use(&filter, *use, needs);
    if (cwd != NULL)
        filter_use(&filter, cwd, needs);

    bool busy = needs->contacts.count > 0 || needs->display;
    MB_EACH(use, &access_log->uses)
        busy = busy || (*use)->need & MB_USE;
    if (!busy)
        promote_probes(access_log, needs);
}
