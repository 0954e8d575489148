#include "inspect/explain/route.h"

#include "base/text.h"
#include "core/monitor/path/path_walk.h"

#include <fcntl.h>

enum { LINKS_MAX = 40 };

/* This process plays the program's part in /proc. */
struct walk {
    const struct mb_run_spec *spec;
    struct mb_vfs vfs;
    struct mb_passage *route;
    unsigned use;
    int links;
    const char *rest;
    char path[PATH_MAX];
};

static void judge(struct walk *walk)
{
    struct mb_passage *route = walk->route;
    const struct mb_node *node = mb_decide(walk->vfs.policy, walk->path).node;
    if (node != NULL && node->redirect != NULL && node->redirect->modes & walk->use)
        route->redirect = node->redirect;

    MB_SCOPED_VNODE(vnode);
    memcpy(vnode.path, walk->path, sizeof vnode.path);
    (void)mb_lookup_redirected(&walk->vfs, &vnode, walk->use);
    memcpy(walk->path, vnode.path, sizeof vnode.path);
    route->verdict = vnode.verdict;
    route->layer = vnode.private_dir;

    MB_OWNED_FD real = mb_vfs_open_real(&walk->vfs, walk->path);
    bool exists = fstat(vnode.fd >= 0 ? vnode.fd : real, &route->status) == 0;
    route->kind = exists ? mb_vfs_kind_of(route->status.st_mode) : MB_MISSING;
    pid_t process = mb_proc_pid_of(walk->path);
    route->foreign = process >= 0 && process != getpid();
}

/* Notes that the program cannot go on from the name that has been reached, if that is so. */
static void pass_through(struct walk *walk)
{
    struct mb_passage *route = walk->route;
    bool private_file = route->layer != NULL && route->kind != MB_MISSING;
    if (route->barrier == NULL &&
        (private_file || !mb_verdict_is_visible(&route->verdict, route->kind)))
        route->barrier = mb_arena_copy(walk->spec->arena, walk->path);
}

static int follow_link(struct walk *walk)
{
    char text[PATH_MAX];
    if (++walk->links > LINKS_MAX)
        return -ELOOP;
    pass_through(walk);
    MB_OWNED_FD link = mb_vfs_open_real(&walk->vfs, walk->path);
    MB_TRY(mb_read_link(link, "", text, sizeof text));
    bool own_file = mb_proc_pid_of(walk->path) >= 0 && mb_ends_with(walk->path, "/exe");
    const char *target = own_file ? walk->spec->command.real : text;
    walk->rest = mb_arena_format(walk->spec->arena, "%s/%s", target, walk->rest);
    mb_path_pop(walk->path);
    if (target[0] == '/')
        memcpy(walk->path, "/", sizeof "/");
    judge(walk);
    return 0;
}

static bool reaches_descriptor(const struct walk *walk, struct mb_part part)
{
    return mb_proc_pid_of(walk->path) == getpid() && mb_ends_with(walk->path, "/fd") &&
           mb_text_decimal(part.name, part.length) >= 0 &&
           walk->rest[strspn(walk->rest, "/")] == '\0';
}

static int step(struct walk *walk, struct mb_part part)
{
    struct mb_passage *route = walk->route;
    if (route->kind == MB_REGULAR || route->kind == MB_SPECIAL)
        return -ENOTDIR;
    if (reaches_descriptor(walk, part)) {
        route->descriptor = mb_text_decimal(part.name, part.length);
        return 0;
    }
    if (mb_part_is(part, "..")) {
        pass_through(walk);
        mb_path_pop(walk->path);
    } else if (!mb_part_is(part, ".") && !mb_path_push(walk->path, part)) {
        return -ENAMETOOLONG;
    }
    judge(walk);
    return route->kind == MB_SYMLINK && !route->foreign ? follow_link(walk) : 0;
}

int mb_route_find(const struct mb_run_spec *spec, const struct mb_policy *policy, const char *name,
                  unsigned use, struct mb_passage *route, struct mb_err *err)
{
    const char *cwd = spec->command.cwd;
    if (name[0] == '\0')
        return mb_fail(err, MB_NOWHERE, "the path is empty");
    if (name[0] != '/' && cwd == NULL)
        return mb_fail(err, MB_NOWHERE, "cannot find %s: the current directory was deleted", name);
    *route = (struct mb_passage){mb_path_join(spec->arena, cwd, name), .descriptor = -1};

    MB_OWNED_FD root = open("/", O_PATH | O_CLOEXEC);
    MB_OWNED_FD anchor = spec->features.cwd_lost && cwd ? open(".", O_PATH | O_CLOEXEC) : -1;
    struct walk walk = {spec, .route = route, .use = use, .rest = route->asked, .path = "/"};
    walk.vfs =
        (struct mb_vfs){policy,           .root = root,
                        .anchor = anchor, .anchor_path = cwd,
                        .scratch = -1,    .storage_name = MB_STORAGE_PREFIX "0000000000000000"};
    judge(&walk);
    for (struct mb_part part; mb_path_next(&walk.rest, &part);) {
        int result = step(&walk, part);
        if (result < 0)
            return mb_fail_errno(err, MB_NOWHERE, -result, "cannot follow %s", name);
    }
    route->path = mb_arena_copy(spec->arena, walk.path);
    return 0;
}
