/* From an open file back to its name, and so to what the box says of it. */
#include "core/monitor/path/path_walk.h"

#include "base/text.h"

#include <fcntl.h>
#include <sys/mman.h>

static const char deleted_mark[] = " (deleted)";

static int open_text(const char *name, const char *text)
{
    MB_OWNED_FD fd = mb_checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    MB_TRY(fd);
    if (write(fd, text, strlen(text)) != (ssize_t)strlen(text) || fchmod(fd, 0644) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        return -ENOMEM;
    return mb_reopen(fd, O_PATH);
}

int mb_probe_through(const struct mb_ground *ground, struct mb_spot *spot, unsigned use)
{
    int result = mb_probe(ground, spot);
    const struct mb_stand_in *stand_in = spot->verdict.node ? spot->verdict.node->stand_in : NULL;
    if (stand_in == NULL || !(stand_in->modes & use))
        return result;
    if (stand_in->target != NULL) {
        snprintf(spot->path, sizeof spot->path, "%s", stand_in->target);
        return mb_probe(ground, spot);
    }
    spot->verdict = (struct mb_verdict){.rights = MB_READ | MB_STAT};
    mb_fd_replace(&spot->fd, open_text(mb_path_base(spot->path), stand_in->content));
    return spot->fd < 0 ? spot->fd : mb_checked(fstat(spot->fd, &spot->status));
}

pid_t mb_process_of(const char *path)
{
    const char *rest = mb_path_beneath(path, "/proc");
    struct mb_part part;
    return rest != NULL && mb_path_next(&rest, &part) ? mb_decimal(part.name, part.length) : -1;
}

bool mb_hidden_in_proc(const struct mb_stop *stop, const char *path)
{
    pid_t process = mb_process_of(path);
    if (process < 0)
        return false;
    char channel[32];
    snprintf(channel, sizeof channel, "/fd/%d", stop->task->cell->channel.number);
    const struct mb_task *owner = mb_task_find(stop->monitor, process);
    return owner == NULL || owner->cell == NULL ||
           owner->cell->serial != stop->task->cell->serial || mb_ends_with(path, channel);
}

bool mb_self_link(const struct mb_task *task, struct mb_part name, char *text, size_t size)
{
    if (mb_part_is(name, "self"))
        return snprintf(text, size, "%d", task->process) > 0;
    return mb_part_is(name, "thread-self") &&
           snprintf(text, size, "%d/task/%d", task->process, task->tid) > 0;
}

static bool is_in_view(const struct mb_view *view, const char *path, const struct stat *status)
{
    struct stat shown;
    MB_OWNED_FD fd = view != NULL ? mb_view_pin(view, path) : -1;
    return fd >= 0 && fstat(fd, &shown) == 0 && mb_same_file(&shown, status);
}

static void pass_stand_in(const struct mb_policy *policy, char path[PATH_MAX])
{
    const struct mb_node *node = policy->root;
    const char *rest = path;
    for (struct mb_part part; node != NULL && node->stand_in == NULL && mb_path_next(&rest, &part);)
        node = mb_policy_find(policy, node, part);
    if (node != NULL && node->stand_in != NULL && node->stand_in->target != NULL)
        (void)mb_path_splice(path, node->stand_in->target, rest);
}

static bool leads_to(const struct mb_stop *stop, struct mb_spot *spot, const struct stat *status)
{
    const struct mb_ground *ground = stop->task->cell->ground;
    const struct mb_view *view = mb_view_of(stop);
    if (mb_hidden_in_proc(stop, spot->path))
        return false;
    if (mb_probe(ground, spot) == 0 && mb_same_file(&spot->status, status))
        return true;
    /* The view has mirrors in place of directories, and stand-ins under the names they serve. */
    if (!is_in_view(view, spot->path, status))
        return false;
    pass_stand_in(ground->policy, spot->path);
    return mb_probe_through(ground, spot, MB_READ) == 0;
}

static bool strip_deleted_mark(char *path)
{
    bool marked = mb_ends_with(path, deleted_mark);
    if (marked)
        path[strlen(path) - strlen(deleted_mark)] = '\0';
    return marked;
}

/* A deleted file keeps the rights of its last name. Pipes, sockets and memory are the box's own. */
static void judge_nameless(const struct mb_stop *stop, struct mb_found *found,
                           const struct stat *status)
{
    struct mb_spot *spot = &found->spot;
    bool own = spot->path[0] == '/' ? status->st_nlink == 0 && mb_starts_with(spot->path, "/memfd:")
                                    : S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode);
    unsigned rights = own && found->held == 0 ? MB_READ | MB_WRITE : 0;
    spot->layer = NULL;
    if (!own && spot->path[0] == '/' && strip_deleted_mark(spot->path)) {
        (void)mb_probe(stop->task->cell->ground, spot);
        /* An inherited file was never private, whatever its name was. */
        rights = spot->layer != NULL && found->held != 0 ? 0 : spot->verdict.rights;
    }
    /* An empty directory has nothing to hide. */
    if (S_ISDIR(status->st_mode) && status->st_nlink == 0)
        rights |= MB_READ;
    spot->verdict = (struct mb_verdict){.rights = rights | MB_STAT};
}

int mb_identify(const struct mb_stop *stop, int fd, struct mb_found *found)
{
    MB_OWNED_FD file = fd;
    struct mb_spot *spot = &found->spot;
    struct stat status;
    MB_TRY(file);
    MB_TRY(mb_checked(fstat(file, &status)));
    if (mb_read_link(AT_FDCWD, mb_fd_name(file).path, spot->path, sizeof spot->path) < 0)
        spot->path[0] = '\0';
    (void)mb_unalias(stop->task->cell->ground, spot->path);

    found->held = mb_held_rights(&stop->task->cell->grant->held, &status);
    found->slash = found->dots = found->by_link = false;
    found->nameless = spot->path[0] != '/' || !leads_to(stop, spot, &status);
    if (found->nameless) {
        judge_nameless(stop, found, &status);
        mb_fd_replace(&spot->fd, mb_fd_give(&file));
        spot->status = status;
    }
    return 0;
}

int mb_identify_number(const struct mb_stop *stop, int number, struct mb_found *found)
{
    if (number == stop->task->cell->channel.number)
        return -EBADF;
    int fd = mb_checked(
        openat(stop->monitor->proc, mb_task_link(stop->task, number).path, O_PATH | O_CLOEXEC));
    return mb_identify(stop, fd == -ENOENT ? -EBADF : fd, found);
}

static bool has_parent_in_view(const struct mb_stop *stop, struct mb_task_link link,
                               const char *path)
{
    char parent[PATH_MAX];
    struct stat status;
    snprintf(parent, sizeof parent, "%s/..", link.path);
    if (fstatat(stop->monitor->proc, parent, &status, 0) < 0)
        return false;
    snprintf(parent, sizeof parent, "%s", path);
    mb_path_pop(parent);
    return is_in_view(mb_view_of(stop), parent, &status);
}

int mb_directory_name(const struct mb_stop *stop, int number, char path[PATH_MAX], bool *deleted)
{
    /* Threads share their directories, and one in a context may have opened this. */
    const struct mb_view *view = stop->monitor->contexts == NULL ? mb_view_of(stop) : NULL;
    struct mb_task_link link = mb_task_link(stop->task, number);
    int result = mb_read_link(stop->monitor->proc, link.path, path, PATH_MAX);
    if (result < 0)
        return result == -ENOENT ? -EBADF : result;
    if (path[0] != '/')
        return -ENOTDIR;
    (void)mb_unalias(stop->task->cell->ground, path);
    *deleted = false;
    if (view == NULL && !mb_ends_with(path, deleted_mark))
        return 0;

    struct stat status;
    MB_TRY(mb_checked(fstatat(stop->monitor->proc, link.path, &status, 0)));
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;
    *deleted = status.st_nlink == 0 && strip_deleted_mark(path);
    if (view == NULL)
        return 0;
    if (*deleted)
        return has_parent_in_view(stop, link, path) ? 0 : -ENOENT;
    /* A directory that was taken out of the view has a name that means nothing. */
    if (!is_in_view(view, path, &status))
        return -ENOENT;
    pass_stand_in(stop->task->cell->ground->policy, path);
    return 0;
}

int mb_found_as_shown(const struct mb_stop *stop, struct mb_found *found)
{
    const struct mb_view *view = mb_view_of(stop);
    if (view == NULL || found->nameless || !S_ISDIR(found->spot.status.st_mode))
        return mb_fd_give(&found->spot.fd);
    return mb_view_pin(view, found->spot.path);
}
