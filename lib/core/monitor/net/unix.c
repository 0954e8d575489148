/* Unix sockets with names. A box may bind where it may create, and may connect to what it bound
 * itself and to what its rules name. The kernel's abstract names are shared by the whole machine,
 * so the feature `ipc` stands an unlinked socket file in for each. The display's socket, by its
 * path or its abstract name, leads to the X11 filter. */
#include "core/monitor/audit.h"
#include "core/monitor/net/bound.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"

#include <fcntl.h>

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
    const char *path = mb_unix_name(address);
    return display->name != NULL && mb_equal(path[0] == '\0' ? path + 1 : path, display->socket);
}

int mb_unix_find(const struct mb_syscall_req *req, const struct mb_socket_address *address)
{
    const char *path = mb_unix_name(address);
    if (address->size > sizeof(struct sockaddr_un))
        return -EINVAL;
    if (is_display(&req->monitor->settings->grant->display, address))
        return mb_display_listener(req);
    const struct mb_bound_socket *bound = path[0] == '\0' ? find_abstract(req->monitor, address)
                                                          : mb_bound_find(req->monitor, address);
    if (bound != NULL)
        path = bound->path;
    if (path[0] == '\0')
        return bound != NULL && bound->given.raw.ss_family == AF_UNIX && has_abstract_names(req)
                   ? mb_checked(fcntl(bound->fd, F_DUPFD_CLOEXEC, 0))
                   : -ECONNREFUSED;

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

/* A name that fills sun_path leaves no room for the directory's part of the alias. */
static int bind_in(int socket, int directory, const char *name, struct mb_socket_address *alias)
{
    if (mb_unix_address(directory, name, alias) == 0)
        return mb_checked(bind(socket, (struct sockaddr *)&alias->raw, alias->size));
    MB_TRY(mb_bound_bind_temporary(socket, directory, alias));
    const char *temporary = mb_path_base(mb_unix_name(alias));
    int result = mb_checked(linkat(directory, temporary, directory, name, 0));
    (void)unlinkat(directory, temporary, 0);
    return result == -EEXIST ? -EADDRINUSE : result;
}

static int bind_abstract(struct mb_syscall_req *req, int socket, struct mb_socket_address given)
{
    /* With no name at all, the kernel would pick five hexadecimal digits. */
    enum { DIGITS = 5 };
    static unsigned picked;
    if (given.size == MB_UNIX_NAME_AT) {
        snprintf((char *)&given.raw + MB_UNIX_NAME_AT + 1, DIGITS + 1, "%05x", ++picked & 0xfffff);
        given.size += 1 + DIGITS;
    }
    const struct mb_bound_socket *earlier = find_abstract(req->monitor, &given);
    if (earlier != NULL && mb_bound_file_is_open(earlier->fd))
        return -EADDRINUSE;
    return mb_bound_add_unlinked(req->monitor, socket, &given);
}

int mb_unix_bind(struct mb_syscall_req *req, int socket, const struct mb_socket_address *address)
{
    if (address->raw.ss_family != AF_UNIX || address->size > sizeof(struct sockaddr_un))
        return -EINVAL;
    if (mb_unix_name(address)[0] == '\0')
        return has_abstract_names(req) ? bind_abstract(req, socket, *address) : -EACCES;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_path_walk(req, AT_FDCWD, mb_unix_name(address),
                        MB_TO_WRITE | MB_MAY_MISS | MB_ENTRY_ONLY, &lookup));
    MB_OWNED_FD directory = mb_permit_prepare_entry(req, &lookup, MB_SPECIAL);
    if (directory < 0)
        return directory == -EEXIST ? -EADDRINUSE : directory;
    const char *name = mb_path_base(lookup.vnode.path);
    struct mb_socket_address alias;
    MB_TRY(bind_in(socket, directory, name, &alias));
    int file = mb_open_path(directory, name);
    if (file < 0)
        return mb_permit_note_change(req, &lookup, 0);

    struct mb_bound_socket *bound = mb_heap_alloc(1, sizeof *bound + strlen(lookup.vnode.path) + 1);
    (void)fstat(file, &bound->status);
    bound->fd = file;
    bound->directory = mb_fd_give(&directory);
    bound->given = *address;
    bound->given.size = (socklen_t)(MB_UNIX_NAME_AT + strlen(mb_unix_name(address)) + 1);
    bound->alias = alias;
    memcpy(bound->path, lookup.vnode.path, strlen(lookup.vnode.path) + 1);
    mb_bound_add(req->monitor, bound);
    return mb_permit_note_change(req, &lookup, 0);
}
