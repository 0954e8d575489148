#include "core/vfs/walk.h"

#include "base/text.h"
#include "core/policy/effective.h"

#include <fcntl.h>
#include <sys/mman.h>

static int open_text(const char *name, const char *text)
{
    MB_OWNED_FD fd = mb_checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    MB_TRY(fd);
    if (write(fd, text, strlen(text)) != (ssize_t)strlen(text) || fchmod(fd, 0644) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        return -ENOMEM;
    return mb_fd_reopen(fd, O_PATH);
}

int mb_vfs_lookup_redirected(const struct mb_vfs *vfs, struct mb_vnode *vnode, unsigned use)
{
    int result = mb_vfs_lookup(vfs, vnode);
    const struct mb_redirect *redirect = vnode->verdict.node ? vnode->verdict.node->redirect : NULL;
    if (redirect == NULL || !(redirect->modes & use))
        return result;
    if (redirect->target != NULL) {
        snprintf(vnode->path, sizeof vnode->path, "%s", redirect->target);
        return mb_vfs_lookup(vfs, vnode);
    }
    vnode->verdict = mb_verdict_of_synthetic();
    mb_fd_replace(&vnode->fd, open_text(mb_path_base(vnode->path), redirect->content));
    return vnode->fd < 0 ? vnode->fd : mb_checked(fstat(vnode->fd, &vnode->status));
}

pid_t mb_proc_pid_of(const char *path)
{
    const char *rest = mb_path_beneath(path, "/proc");
    struct mb_part part;
    return rest != NULL && mb_path_next(&rest, &part) ? mb_text_decimal(part.name, part.length)
                                                      : -1;
}

bool mb_proc_self_link(pid_t process, pid_t tid, struct mb_part name, char *text, size_t size)
{
    if (mb_part_is(name, "self"))
        return snprintf(text, size, "%d", process) > 0;
    return mb_part_is(name, "thread-self") && snprintf(text, size, "%d/task/%d", process, tid) > 0;
}

bool mb_walk_at_end(const struct mb_walk *walk)
{
    return walk->rest[strspn(walk->rest, "/")] == '\0';
}

static bool is_dots(struct mb_part part)
{
    return mb_part_is(part, ".") || mb_part_is(part, "..");
}

static int put_before_rest(struct mb_walk *walk, const char *text)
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

static void leave(struct mb_walk *walk)
{
    if (walk->hooks->leave != NULL)
        walk->hooks->leave(walk);
}

int mb_walk_look_up(struct mb_walk *walk)
{
    return mb_vfs_lookup_redirected(walk->vfs, &walk->lookup->vnode,
                                    walk->how & MB_TO_WRITE ? MB_WRITE : MB_READ);
}

static bool follows_here(const struct mb_walk *walk)
{
    if (!mb_walk_at_end(walk))
        return true;
    return *walk->rest == '/' ? !(walk->how & MB_ENTRY_ONLY) : walk->how & MB_FOLLOW;
}

/* Looks up the whole rest of the path with one mb_vfs_lookup, which fails if a directory in it is a
 * link. Not tried if it holds "..". True if that settles it, with the outcome in `*result`. */
static bool fast_path(struct mb_walk *walk, int *result)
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

/* Moves to the next component and looks it up. Returns 1 if it only changed what remains. */
static int step(struct mb_walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    struct mb_part part;
    lookup->dots = !mb_path_next(&walk->rest, &part) || is_dots(part);
    if (lookup->dots) {
        lookup->climbed = mb_part_is(part, "..");
        if (lookup->climbed) {
            leave(walk);
            mb_path_pop(lookup->vnode.path);
        }
        return walk->hooks->look_up(walk);
    }
    if (part.length > NAME_MAX)
        return -ENAMETOOLONG;

    char text[64];
    if (mb_equal(lookup->vnode.path, "/proc") && follows_here(walk) &&
        mb_proc_self_link(walk->process, walk->tid, part, text, sizeof text))
        return put_before_rest(walk, text) < 0 ? -ENAMETOOLONG : 1;
    if (!mb_path_push(lookup->vnode.path, part))
        return -ENAMETOOLONG;
    return walk->hooks->look_up(walk);
}

int mb_walk_follow_text(struct mb_walk *walk, const char *text)
{
    mb_path_pop(walk->lookup->vnode.path);
    MB_TRY(put_before_rest(walk, text));
    return 1;
}

/* Returns 1 if there is more to follow, and 0 if the link led straight to an open file. */
static int follow_link(struct mb_walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    if (++walk->links > MB_LINKS_MAX)
        return -ELOOP;
    leave(walk);
    if (mb_proc_pid_of(lookup->vnode.path) >= 0)
        return walk->hooks->follow_magic_link(walk);
    if (lookup->vnode.verdict.rights & MB_WRITE)
        lookup->by_writable_link = true;
    char text[PATH_MAX];
    MB_TRY(mb_read_link(lookup->vnode.fd, "", text, sizeof text));
    return mb_walk_follow_text(walk, text);
}

int mb_walk_start(struct mb_walk *walk, const char *path)
{
    walk->links = 0;
    walk->text[sizeof walk->text - 1] = '\0';
    walk->rest = walk->text + sizeof walk->text - 1;
    return put_before_rest(walk, path);
}

int mb_walk_run(struct mb_walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    for (bool may_skip_ahead = true;;) {
        int result = 0;
        lookup->dots = false;
        if (!may_skip_ahead || walk->hooks->every_component || !fast_path(walk, &result))
            result = step(walk);
        may_skip_ahead = false;
        if (result == 0 && S_ISLNK(lookup->vnode.status.st_mode) && follows_here(walk)) {
            result = follow_link(walk);
            may_skip_ahead = true;
        }
        if (result > 0)
            continue;

        bool last = mb_walk_at_end(walk);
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
