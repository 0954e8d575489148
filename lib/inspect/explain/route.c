#include "inspect/explain/route.h"

#include "base/text.h"
#include "core/vfs/walk.h"

#include <fcntl.h>

/* This process plays the program's part in /proc. */
struct question {
    const struct mb_run_spec *spec;
    struct mb_passage *route;
};

static void judge(struct mb_walk *walk)
{
    struct mb_passage *route = ((const struct question *)walk->context)->route;
    struct mb_vnode *vnode = &walk->lookup->vnode;
    unsigned use = walk->how & MB_TO_WRITE ? MB_WRITE : MB_READ;
    const struct mb_node *node = mb_decide(walk->vfs->policy, vnode->path).node;
    if (node != NULL && node->redirect != NULL && node->redirect->modes & use)
        route->redirect = node->redirect;

    if (mb_walk_look_up(walk) < 0)
        mb_fd_replace(&vnode->fd, mb_vfs_open_real(walk->vfs, vnode->path));
    route->verdict = vnode->verdict;
    route->layer = vnode->private_dir;
    bool exists = fstat(vnode->fd, &route->status) == 0;
    route->kind = exists ? mb_vfs_kind_of(route->status.st_mode) : MB_MISSING;
    pid_t process = mb_proc_pid_of(vnode->path);
    route->foreign = process >= 0 && process != getpid();
    /* A name that the program cannot get past is walked as a directory, so as to name the target.
     */
    vnode->status.st_mode = exists && !route->foreign ? route->status.st_mode : S_IFDIR;
}

/* The N of a walk that ends at /proc/self/fd/N; else -1. */
static int descriptor_at(const struct mb_walk *walk)
{
    char directory[32];
    const char *path = walk->lookup->vnode.path;
    int length = snprintf(directory, sizeof directory, "/proc/%d/fd/", getpid());
    return mb_walk_at_end(walk) && mb_starts_with(path, directory)
               ? mb_text_decimal(path + length, strlen(path + length))
               : -1;
}

/* The program's descriptors are not this process's, so the walk stops short of one. */
static int look_up(struct mb_walk *walk)
{
    struct mb_passage *route = ((const struct question *)walk->context)->route;
    if ((route->descriptor = descriptor_at(walk)) >= 0)
        mb_path_pop(walk->lookup->vnode.path);
    judge(walk);
    return 0;
}

/* Notes the first name that the program could not go on from. */
static void note_barrier(struct mb_walk *walk)
{
    const struct question *question = walk->context;
    struct mb_passage *route = question->route;
    judge(walk);
    bool private_file = route->layer != NULL && route->kind != MB_MISSING;
    if (route->barrier == NULL &&
        (private_file || !mb_verdict_is_visible(&route->verdict, route->kind)))
        route->barrier = mb_arena_copy(question->spec->arena, walk->lookup->vnode.path);
}

static int follow_magic_link(struct mb_walk *walk)
{
    const struct question *question = walk->context;
    const struct mb_vnode *link = &walk->lookup->vnode;
    if (mb_ends_with(link->path, "/exe"))
        return mb_walk_follow_text(walk, question->spec->command.real);
    char text[PATH_MAX];
    MB_TRY(mb_read_link(link->fd, "", text, sizeof text));
    return mb_walk_follow_text(walk, text);
}

static const struct mb_walk_hooks hooks = {look_up, follow_magic_link, note_barrier,
                                           .every_component = true};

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
    const struct mb_vfs vfs = {
        policy,           .root = root,
        .anchor = anchor, .anchor_path = cwd,
        .scratch = -1,    .storage_name = MB_STORAGE_PREFIX "0000000000000000"};
    MB_SCOPED_LOOKUP(lookup);
    struct question question = {spec, route};
    unsigned how = MB_FOLLOW | (use & MB_WRITE ? MB_TO_WRITE : 0);
    struct mb_walk walk = {&hooks, &question, &vfs, &lookup, how, getpid(), getpid()};
    int result = mb_walk_start(&walk, route->asked);
    if (result == 0)
        result = mb_walk_run(&walk);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot follow %s", name);
    route->path = mb_arena_copy(spec->arena, lookup.vnode.path);
    return 0;
}
