#include "core/monitor/path/path_walk.h"

#include "base/text.h"

#include <fcntl.h>

enum { LINKS_MAX = 40 };

struct walk {
    const struct mb_syscall_req *req;
    const struct mb_vfs *vfs;
    struct mb_lookup *lookup; /* its path is the directory reached so far */
    unsigned how;
    int links;
    const char *rest; /* what remains to be followed, at the end of `text` */
    char text[3 * PATH_MAX];
};

static bool at_end(const struct walk *walk)
{
    return walk->rest[strspn(walk->rest, "/")] == '\0';
}

static bool is_dots(struct mb_part part)
{
    return mb_part_is(part, ".") || mb_part_is(part, "..");
}

static int put_before_rest(struct walk *walk, const char *text)
{
    size_t length = strlen(text);
    if (length == 0)
        return -ENOENT;
    if (length > (size_t)(walk->rest - walk->text))
        return -ENAMETOOLONG;
    char *start = walk->text + (walk->rest - walk->text) - length;
    memmove(start, text, (size_t)(walk->rest - start));
    walk->rest = start;
    if (text[0] == '/')
        memcpy(walk->lookup->vnode.path, "/", sizeof "/");
    return 0;
}

static int probe(const struct walk *walk)
{
    return mb_lookup_redirected(walk->vfs, &walk->lookup->vnode,
                                walk->how & MB_TO_WRITE ? MB_WRITE : MB_READ);
}

static bool follows_here(const struct walk *walk)
{
    if (!at_end(walk))
        return true;
    return *walk->rest == '/' ? !(walk->how & MB_ENTRY_ONLY) : walk->how & MB_FOLLOW;
}

/* Tries all that remains at one stroke, which works if it holds no link and no "..". True if that
 * settles it; the last component has then been probed, with the outcome in `*result`. */
static bool fast_path(struct walk *walk, int *result)
{
    struct mb_vnode *vnode = &walk->lookup->vnode;
    size_t length = strlen(vnode->path);
    const char *rest = walk->rest, *end = rest;
    bool plain = true;
    struct mb_part last = {".", 1};
    for (struct mb_part part; plain && mb_path_next(&rest, &part); end = rest) {
        last = part;
        plain = mb_part_is(part, ".") || (!is_dots(part) && mb_path_push(vnode->path, part));
    }
    if (plain && !is_dots(last)) {
        *result = mb_vfs_lookup(walk->vfs, vnode);
        const struct mb_node *node = vnode->verdict.node;
        bool settled = *result == 0 || (*result == -ENOENT && !(walk->how & MB_MAY_MISS));
        if (settled && !vnode->verdict.redirected && (node == NULL || node->redirect == NULL)) {
            walk->rest = end;
            return true;
        }
    }
    vnode->path[length] = '\0';
    return false;
}

/* Moves to the next component and probes it. Returns 1 if it only changed what remains. */
static int step(struct walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    struct mb_part part;
    lookup->dots = !mb_path_next(&walk->rest, &part) || is_dots(part);
    if (lookup->dots) {
        lookup->climbed = mb_part_is(part, "..");
        if (lookup->climbed)
            mb_path_pop(lookup->vnode.path);
        return probe(walk);
    }
    if (part.length > NAME_MAX)
        return -ENAMETOOLONG;

    char text[64];
    if (mb_equal(lookup->vnode.path, "/proc") && follows_here(walk) &&
        mb_proc_self_link(walk->req->task, part, text, sizeof text))
        return put_before_rest(walk, text) < 0 ? -ENAMETOOLONG : 1;
    if (!mb_path_push(lookup->vnode.path, part))
        return -ENAMETOOLONG;
    if (mb_identify_hidden_in_proc(walk->req, lookup->vnode.path)) {
        mb_vnode_drop(&lookup->vnode);
        lookup->vnode.verdict = (struct mb_verdict){0};
        return -ENOENT;
    }
    return probe(walk);
}

/* Returns 1 if there is more to follow, and 0 if the link led straight to an open file. */
static int follow_link(struct walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    if (++walk->links > LINKS_MAX)
        return -ELOOP;
    if (mb_proc_pid_of(lookup->vnode.path) >= 0) {
        int fd = mb_checked(openat(walk->vfs->root, lookup->vnode.path + 1, O_PATH | O_CLOEXEC));
        MB_TRY(mb_identify(walk->req, fd, lookup));
        lookup->by_link = true;
        return lookup->nameless && !at_end(walk) ? -ENOENT : 0;
    }
    char text[PATH_MAX];
    MB_TRY(mb_read_link(lookup->vnode.fd, "", text, sizeof text));
    mb_path_pop(lookup->vnode.path);
    MB_TRY(put_before_rest(walk, text));
    return 1;
}

static int walk_on(struct walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    for (bool may_skip_ahead = true;;) {
        int result = 0;
        lookup->dots = false;
        if (!may_skip_ahead || !fast_path(walk, &result))
            result = step(walk);
        may_skip_ahead = false;
        if (result == 0 && S_ISLNK(lookup->vnode.status.st_mode) && follows_here(walk)) {
            result = follow_link(walk);
            may_skip_ahead = true;
        }
        if (result > 0)
            continue;

        bool last = at_end(walk);
        lookup->slash = last && *walk->rest == '/';
        if (result == -ENOENT && last && walk->how & MB_MAY_MISS && !lookup->dots)
            return 0;
        MB_TRY(result);
        bool as_directory = !last || (lookup->slash && !(walk->how & MB_ENTRY_ONLY));
        if (as_directory && !S_ISDIR(lookup->vnode.status.st_mode))
            return -ENOTDIR;
        if (last)
            return 0;
        lookup->inherited = 0;
    }
}

/* Nothing lies in a deleted directory, but it still has a parent. */
static int start_in_deleted(struct walk *walk, int directory, bool *done)
{
    const char *rest = walk->rest;
    struct mb_part part;
    while (mb_path_next(&rest, &part) && mb_part_is(part, "."))
        walk->rest = rest;
    *done = !mb_part_is(part, "..");
    if (part.length > 0)
        return *done ? -ENOENT : 0;
    MB_TRY(mb_identify_number(walk->req, directory, walk->lookup));
    walk->lookup->dots = true;
    return S_ISDIR(walk->lookup->vnode.status.st_mode) ? 0 : -ENOTDIR;
}

int mb_path_walk(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                 struct mb_lookup *lookup)
{
    mb_vnode_drop(&lookup->vnode);
    lookup->vnode.verdict = (struct mb_verdict){0};
    lookup->inherited = 0;
    lookup->slash = lookup->dots = lookup->climbed = lookup->nameless = lookup->by_link = false;
    if (path[0] == '\0')
        return how & MB_EMPTY_OK ? mb_identify_number(req, directory, lookup) : -ENOENT;

    struct walk walk;
    walk.req = req;
    walk.vfs = req->task->domain->vfs;
    walk.lookup = lookup;
    walk.how = how;
    walk.links = 0;
    walk.text[sizeof walk.text - 1] = '\0';
    walk.rest = walk.text + sizeof walk.text - 1;
    if (path[0] == '/') {
        /* The kernel shows a private file's real path in /proc, and gives it to an interpreter. */
        char plain[PATH_MAX];
        snprintf(plain, sizeof plain, "%s", path);
        (void)mb_vfs_to_box_path(walk.vfs, plain);
        MB_TRY(put_before_rest(&walk, plain));
        return walk_on(&walk);
    }
    bool deleted, done = false;
    MB_TRY(mb_identify_directory(req, directory, lookup->vnode.path, &deleted));
    MB_TRY(put_before_rest(&walk, path));
    if (deleted)
        MB_TRY(start_in_deleted(&walk, directory, &done));
    return done ? 0 : walk_on(&walk);
}

int mb_path_walk_under(const struct mb_syscall_req *req, const struct mb_policy *policy,
                       int directory, const char *path, unsigned how, struct mb_lookup *lookup)
{
    struct mb_vfs vfs = *req->task->domain->vfs;
    struct mb_domain domain = *req->task->domain;
    struct mb_task task = {.tid = req->task->tid, .process = req->task->process, .domain = &domain};
    vfs.policy = policy;
    vfs.outer = NULL;
    domain.vfs = &vfs;
    return mb_path_walk(&(struct mb_syscall_req){req->monitor, &task}, directory, path, how,
                        lookup);
}
