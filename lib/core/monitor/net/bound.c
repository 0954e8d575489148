#include "core/monitor/net/bound.h"

#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>

enum { BOUND_MAX = 256 };

int mb_unix_address(int path_fd, const char *name, struct mb_socket_address *address)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    int length = snprintf(local.sun_path, sizeof local.sun_path, "%s%s%s", mb_fd_name(path_fd).path,
                          name != NULL ? "/" : "", name != NULL ? name : "");
    *address = (struct mb_socket_address){.size = sizeof local};
    memcpy(&address->raw, &local, sizeof local);
    return length < (int)sizeof local.sun_path ? 0 : -ENAMETOOLONG;
}

/* connect(2) from a datagram socket disturbs nobody, and is refused only if the file's socket has
 * been closed. */
bool mb_bound_file_is_open(int file)
{
    struct mb_socket_address address;
    MB_OWNED_FD trial = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return mb_unix_address(file, NULL, &address) < 0 ||
           connect(trial, (struct sockaddr *)&address.raw, address.size) == 0 ||
           errno != ECONNREFUSED;
}

/* The oldest closed socket goes first, or short-lived clients would push their server out. */
static void drop_one(struct mb_bound_socket **links[BOUND_MAX + 1])
{
    size_t at = BOUND_MAX;
    while (at > 0 && mb_bound_file_is_open((*links[at])->fd))
        at--;
    struct mb_bound_socket **link = links[at > 0 ? at : BOUND_MAX], *dropped = *link;
    *link = dropped->next;
    close(dropped->fd);
    mb_fd_drop(&dropped->directory);
    free(dropped);
}

void mb_bound_add(struct mb_monitor *monitor, struct mb_bound_socket *bound)
{
    bound->next = monitor->bound;
    monitor->bound = bound;
    struct mb_bound_socket **links[BOUND_MAX + 1];
    size_t count = 0;
    for (struct mb_bound_socket **link = &monitor->bound; *link != NULL && count <= BOUND_MAX;
         link = &(*link)->next)
        links[count++] = link;
    if (count > BOUND_MAX)
        drop_one(links);
}

int mb_bound_bind_temporary(int socket, int directory, struct mb_socket_address *alias)
{
    char name[32];
    uint64_t random;
    MB_TRY(mb_checked(getrandom(&random, sizeof random, 0)));
    snprintf(name, sizeof name, ".socket-%016" PRIx64, random);
    MB_TRY(mb_unix_address(directory, name, alias));
    return mb_checked(bind(socket, (struct sockaddr *)&alias->raw, alias->size));
}

int mb_bound_add_unlinked(struct mb_monitor *monitor, int socket,
                          const struct mb_socket_address *given)
{
    int scratch = monitor->settings->vfs->scratch;
    struct mb_socket_address alias;
    MB_TRY(mb_bound_bind_temporary(socket, scratch, &alias));
    int file = mb_open_path(scratch, mb_path_base(mb_unix_name(&alias)));
    (void)unlinkat(scratch, mb_path_base(mb_unix_name(&alias)), 0);
    MB_TRY(file);
    struct mb_bound_socket *bound = mb_heap_alloc(1, sizeof *bound + 1);
    bound->directory = -1;
    bound->fd = file;
    (void)fstat(file, &bound->status);
    bound->alias = alias;
    bound->given = *given;
    mb_bound_add(monitor, bound);
    return 0;
}

struct mb_bound_socket *mb_bound_find(const struct mb_monitor *monitor,
                                      const struct mb_socket_address *alias)
{
    for (struct mb_bound_socket *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (alias->raw.ss_family == AF_UNIX &&
            mb_equal(mb_unix_name(alias), mb_unix_name(&bound->alias)))
            return bound;
    return NULL;
}
