/* Unix sockets with names. A box may bind where it may create, and may connect to what it bound
 * itself and to what its rules name. Abstract names belong to the whole machine, and are closed.
 * Both names of the box's display lead to the display filter. */
#include "core/monitor/audit.h"
#include "core/monitor/net/display.h"
#include "core/monitor/net/sockets.h"

#include "base/text.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/un.h>

enum { NAME_AT = offsetof(struct sockaddr_un, sun_path), BOUND_MAX = 256 };

/* A socket that the box bound. getsockname reports `alias`, so that must lead to it too. */
struct mb_bound {
    struct mb_bound *next;
    int directory; /* stays open, since the alias holds its number */
    struct stat status;
    struct mb_socket_address alias;
    char path[];
};

static const char *name_of(const struct mb_socket_address *address)
{
    return (const char *)&address->raw + NAME_AT;
}

int mb_unix_address(int pinned, const char *name, struct mb_socket_address *address)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    int length = snprintf(local.sun_path, sizeof local.sun_path, "%s%s%s", mb_fd_name(pinned).path,
                          name != NULL ? "/" : "", name != NULL ? name : "");
    *address = (struct mb_socket_address){.size = sizeof local};
    memcpy(&address->raw, &local, sizeof local);
    return length < (int)sizeof local.sun_path ? 0 : -ENAMETOOLONG;
}

static bool is_named_by_rules(const struct mb_cell *cell, const char *path)
{
    for (; cell != NULL; cell = cell->outer)
        if (!(mb_decide(cell->grant->sockets, path).rights & MB_READ))
            return false;
    return true;
}

static bool is_own(const struct mb_monitor *monitor, const struct mb_spot *spot)
{
    for (const struct mb_bound *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (mb_same_file(&bound->status, &spot->status) && mb_equal(bound->path, spot->path))
            return spot->verdict.rights & MB_WRITE;
    /* Another's socket can be moved among the siblings, but never into the scratch space. */
    return spot->layer != NULL && !(spot->layer->marks & MB_SIBLINGS);
}

static bool is_display(const struct mb_display *display, const struct mb_socket_address *address)
{
    const char *path = name_of(address);
    return display->name != NULL && mb_equal(path[0] == '\0' ? path + 1 : path, display->socket);
}

int mb_unix_find(const struct mb_stop *stop, const struct mb_socket_address *address)
{
    const char *path = name_of(address);
    if (address->size > sizeof(struct sockaddr_un))
        return -EINVAL;
    if (is_display(&stop->monitor->charge->grant->display, address))
        return mb_display_door(stop);
    if (path[0] == '\0')
        return -ECONNREFUSED;
    for (const struct mb_bound *bound = stop->monitor->bound; bound != NULL; bound = bound->next)
        if (mb_equal(name_of(address), name_of(&bound->alias)))
            path = bound->path;

    MB_SCOPED_FOUND(found);
    int result = mb_resolve(stop, AT_FDCWD, path, MB_FOLLOW, &found);
    /* The socket rules show what the path rules may not. */
    if (result == -ENOENT)
        result = mb_resolve_under(stop, stop->task->cell->grant->sockets, AT_FDCWD, path, MB_FOLLOW,
                                  &found);
    MB_TRY(mb_witness_search(stop, AT_FDCWD, path, MB_FOLLOW, &found, result));
    if (found.nameless || !S_ISSOCK(found.spot.status.st_mode))
        return -ECONNREFUSED;
    if (!is_own(stop->monitor, &found.spot))
        MB_TRY(mb_witness_name(stop, MB_ACT_UNIX, found.spot.path, NULL,
                               is_named_by_rules(stop->task->cell, found.spot.path) ? 0 : -EACCES));
    return mb_fd_give(&found.spot.fd);
}

static void remember(struct mb_monitor *monitor, struct mb_bound *bound)
{
    bound->next = monitor->bound;
    monitor->bound = bound;
    for (int i = 1; bound != NULL && i < BOUND_MAX; i++)
        bound = bound->next;
    if (bound != NULL && bound->next != NULL) {
        close(bound->next->directory);
        free(bound->next);
        bound->next = NULL;
    }
}

int mb_unix_bind(struct mb_stop *stop, int socket, const struct mb_socket_address *address)
{
    if (address->raw.ss_family != AF_UNIX || address->size > sizeof(struct sockaddr_un))
        return -EINVAL;
    if (name_of(address)[0] == '\0')
        return -EACCES;
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve(stop, AT_FDCWD, name_of(address), MB_TO_WRITE | MB_MAY_MISS | MB_ENTRY_ONLY,
                      &found));
    MB_OWNED_FD directory = mb_prepare_entry(stop, &found, MB_SPECIAL);
    if (directory < 0)
        return directory == -EEXIST ? -EADDRINUSE : directory;
    const char *name = mb_path_base(found.spot.path);
    struct mb_socket_address alias;
    MB_TRY(mb_unix_address(directory, name, &alias));
    MB_TRY(mb_checked(bind(socket, (struct sockaddr *)&alias.raw, alias.size)));

    struct mb_bound *bound = mb_heap(1, sizeof *bound + strlen(found.spot.path) + 1);
    (void)fstatat(directory, name, &bound->status, AT_SYMLINK_NOFOLLOW);
    bound->directory = mb_fd_give(&directory);
    bound->alias = alias;
    memcpy(bound->path, found.spot.path, strlen(found.spot.path) + 1);
    remember(stop->monitor, bound);
    return mb_changed(stop, &found, 0);
}
