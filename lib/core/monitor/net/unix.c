/* Unix sockets with names. A box may bind where it may create, and may connect to what it bound
 * itself and to what its rules name. The kernel's abstract names are shared by the whole machine,
 * so the feature `ipc` stands an unlinked socket file in for each. The display's socket, by its
 * path or its abstract name, leads to the X11 filter. */
#include "core/monitor/audit.h"
#include "core/monitor/net/internal.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/un.h>

enum { NAME_AT = offsetof(struct sockaddr_un, sun_path), BOUND_MAX = 256 };

/* A socket that the box bound. The monitor bound it as /proc/self/fd/N/NAME. An untrapped accept(2)
 * reports that `alias`, so a connect(2) to the alias must reach it too. */
struct mb_bound_socket {
    struct mb_bound_socket *next;
    int fd; /* N, which stays open; for an abstract name, the unlinked file */
    struct stat status;
    struct mb_socket_address alias, given;
    char path[]; /* empty for an abstract name */
};

static const char *name_of(const struct mb_socket_address *address)
{
    return (const char *)&address->raw + NAME_AT;
}

int mb_unix_address(int path_fd, const char *name, struct mb_socket_address *address)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    int length = snprintf(local.sun_path, sizeof local.sun_path, "%s%s%s", mb_fd_name(path_fd).path,
                          name != NULL ? "/" : "", name != NULL ? name : "");
    *address = (struct mb_socket_address){.size = sizeof local};
    memcpy(&address->raw, &local, sizeof local);
    return length < (int)sizeof local.sun_path ? 0 : -ENAMETOOLONG;
}

void mb_unix_restore_name(const struct mb_monitor *monitor, struct mb_socket_address *address)
{
    for (const struct mb_bound_socket *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (address->raw.ss_family == AF_UNIX &&
            mb_equal(name_of(address), name_of(&bound->alias))) {
            *address = bound->given;
            return;
        }
}

static bool has_abstract_names(const struct mb_syscall_req *req)
{
    return req->task->domain->grant->features & mb_feature_bit(MB_FEATURE_IPC);
}

/* The socket that last had this abstract name, or NULL. */
static const struct mb_bound_socket *find_abstract(const struct mb_monitor *monitor,
                                                   const struct mb_socket_address *address)
{
    for (const struct mb_bound_socket *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (bound->given.size == address->size &&
            memcmp(&bound->given.raw, &address->raw, address->size) == 0)
            return bound;
    return NULL;
}

static bool is_named_by_rules(const struct mb_domain *domain, const char *path)
{
    for (; domain != NULL; domain = domain->outer)
        if (!(mb_decide(domain->grant->sockets, path).rights & MB_READ))
            return false;
    return true;
}

static bool is_own(const struct mb_monitor *monitor, const struct mb_vnode *vnode)
{
    for (const struct mb_bound_socket *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (mb_same_file(&bound->status, &vnode->status) && mb_equal(bound->path, vnode->path))
            return vnode->verdict.rights & MB_WRITE;
    /* A socket in the scratch space is the box's own. Not so a private temporary file: rename(2)
     * can move an outsider's socket among those. */
    return vnode->private_dir != NULL && !(vnode->private_dir->marks & MB_PRIVATE_TEMPS);
}

static bool is_display(const struct mb_display *display, const struct mb_socket_address *address)
{
    const char *path = name_of(address);
    return display->name != NULL && mb_equal(path[0] == '\0' ? path + 1 : path, display->socket);
}

int mb_unix_find(const struct mb_syscall_req *req, const struct mb_socket_address *address)
{
    const char *path = name_of(address);
    if (address->size > sizeof(struct sockaddr_un))
        return -EINVAL;
    if (is_display(&req->monitor->settings->grant->display, address))
        return mb_display_listener(req);
    if (path[0] == '\0') {
        const struct mb_bound_socket *bound = find_abstract(req->monitor, address);
        return bound != NULL && has_abstract_names(req)
                   ? mb_checked(fcntl(bound->fd, F_DUPFD_CLOEXEC, 0))
                   : -ECONNREFUSED;
    }
    for (const struct mb_bound_socket *bound = req->monitor->bound; bound != NULL;
         bound = bound->next)
        if (mb_equal(name_of(address), name_of(&bound->alias)))
            path = bound->path;

    MB_SCOPED_LOOKUP(lookup);
    int result = mb_path_walk(req, AT_FDCWD, path, MB_FOLLOW, &lookup);
    /* The socket rules show what the path rules may not. */
    if (result == -ENOENT)
        result = mb_path_walk_under(req, req->task->domain->grant->sockets, AT_FDCWD, path,
                                    MB_FOLLOW, &lookup);
    MB_TRY(mb_audit_walk(req, AT_FDCWD, path, MB_FOLLOW, &lookup, result));
    if (lookup.nameless || !S_ISSOCK(lookup.vnode.status.st_mode))
        return -ECONNREFUSED;
    if (!is_own(req->monitor, &lookup.vnode))
        MB_TRY(
            mb_audit_name(req, MB_ACT_UNIX, lookup.vnode.path, NULL,
                          is_named_by_rules(req->task->domain, lookup.vnode.path) ? 0 : -EACCES));
    return mb_fd_give(&lookup.vnode.fd);
}

static void remember(struct mb_monitor *monitor, struct mb_bound_socket *bound)
{
    bound->next = monitor->bound;
    monitor->bound = bound;
    for (int i = 1; bound != NULL && i < BOUND_MAX; i++)
        bound = bound->next;
    if (bound != NULL && bound->next != NULL) {
        close(bound->next->fd);
        free(bound->next);
        bound->next = NULL;
    }
}

/* Binds to a new short name in `directory`, which is the last part of `alias`. */
static int bind_temporary(int socket, int directory, struct mb_socket_address *alias)
{
    char name[32];
    uint64_t random;
    MB_TRY(mb_checked(getrandom(&random, sizeof random, 0)));
    snprintf(name, sizeof name, ".socket-%016" PRIx64, random);
    MB_TRY(mb_unix_address(directory, name, alias));
    return mb_checked(bind(socket, (struct sockaddr *)&alias->raw, alias->size));
}

/* A name that fills sun_path leaves no room for the directory's part of the alias. */
static int bind_in(int socket, int directory, const char *name, struct mb_socket_address *alias)
{
    if (mb_unix_address(directory, name, alias) == 0)
        return mb_checked(bind(socket, (struct sockaddr *)&alias->raw, alias->size));
    MB_TRY(bind_temporary(socket, directory, alias));
    const char *temporary = mb_path_base(name_of(alias));
    int result = mb_checked(linkat(directory, temporary, directory, name, 0));
    (void)unlinkat(directory, temporary, 0);
    return result == -EEXIST ? -EADDRINUSE : result;
}

/* connect(2) from a socket of another type disturbs no listener, and is refused only if the file's
 * socket has been closed. */
static bool is_open(const struct mb_bound_socket *bound)
{
    struct mb_socket_address file;
    MB_OWNED_FD trial = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return mb_unix_address(bound->fd, NULL, &file) < 0 ||
           connect(trial, (struct sockaddr *)&file.raw, file.size) == 0 || errno != ECONNREFUSED;
}

static int bind_abstract(struct mb_syscall_req *req, int socket, struct mb_socket_address given)
{
    /* With no name at all, the kernel would pick five hexadecimal digits. */
    enum { DIGITS = 5 };
    static unsigned picked;
    if (given.size == NAME_AT) {
        snprintf((char *)&given.raw + NAME_AT + 1, DIGITS + 1, "%05x", ++picked & 0xfffff);
        given.size += 1 + DIGITS;
    }
    const struct mb_bound_socket *earlier = find_abstract(req->monitor, &given);
    if (earlier != NULL && is_open(earlier))
        return -EADDRINUSE;
    int scratch = req->monitor->settings->vfs->scratch;
    struct mb_socket_address alias;
    MB_TRY(bind_temporary(socket, scratch, &alias));
    int file = mb_open_path(scratch, mb_path_base(name_of(&alias)));
    (void)unlinkat(scratch, mb_path_base(name_of(&alias)), 0);
    MB_TRY(file);
    struct mb_bound_socket *bound = mb_heap_alloc(1, sizeof *bound + 1);
    bound->fd = file;
    bound->alias = alias;
    bound->given = given;
    remember(req->monitor, bound);
    return 0;
}

int mb_unix_bind(struct mb_syscall_req *req, int socket, const struct mb_socket_address *address)
{
    if (address->raw.ss_family != AF_UNIX || address->size > sizeof(struct sockaddr_un))
        return -EINVAL;
    if (name_of(address)[0] == '\0')
        return has_abstract_names(req) ? bind_abstract(req, socket, *address) : -EACCES;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_path_walk(req, AT_FDCWD, name_of(address), MB_TO_WRITE | MB_MAY_MISS | MB_ENTRY_ONLY,
                        &lookup));
    MB_OWNED_FD directory = mb_permit_prepare_entry(req, &lookup, MB_SPECIAL);
    if (directory < 0)
        return directory == -EEXIST ? -EADDRINUSE : directory;
    const char *name = mb_path_base(lookup.vnode.path);
    struct mb_socket_address alias;
    MB_TRY(bind_in(socket, directory, name, &alias));

    struct mb_bound_socket *bound = mb_heap_alloc(1, sizeof *bound + strlen(lookup.vnode.path) + 1);
    (void)fstatat(directory, name, &bound->status, AT_SYMLINK_NOFOLLOW);
    bound->fd = mb_fd_give(&directory);
    bound->given = *address;
    bound->given.size = (socklen_t)(NAME_AT + strlen(name_of(address)) + 1);
    bound->alias = alias;
    memcpy(bound->path, lookup.vnode.path, strlen(lookup.vnode.path) + 1);
    remember(req->monitor, bound);
    return mb_permit_note_change(req, &lookup, 0);
}
