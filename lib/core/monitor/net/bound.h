/* The unix sockets that the monitor has bound for the box. It binds each as /proc/self/fd/N/NAME,
 * its alias, so that the kernel does not look the program's path up again. The program is shown
 * the name that it gave. An untrapped call reports the alias, so that must reach the socket too.
 * The list is the main thread's, and starts with the newest. */
#ifndef MB_CORE_MONITOR_NET_BOUND_H
#define MB_CORE_MONITOR_NET_BOUND_H

#include "core/monitor/net/internal.h"

#include <stddef.h>
#include <sys/un.h>

enum { MB_UNIX_NAME_AT = offsetof(struct sockaddr_un, sun_path) };

static inline const char *mb_unix_name(const struct mb_socket_address *address)
{
    return (const char *)&address->raw + MB_UNIX_NAME_AT;
}

struct mb_bound_socket {
    struct mb_bound_socket *next;
    int directory; /* N, which stays open; -1 if the file is unlinked */
    int fd;        /* the socket file, held so that no later socket gets its inode number */
    struct stat status;
    struct mb_socket_address alias, given;
    pid_t process;                /* that last called listen(2) or connect(2) on it; or 0 */
    bool only_six;                /* IPV6_V6ONLY, of a private UDP socket */
    struct mb_endpoint last_peer; /* that such a socket connected or sent to */
    char path[];                  /* empty if it is unlinked */
};

/* The /proc/self/fd address of the socket file `path_fd`, or of `name` in that directory. It lets
 * connect(2) and bind(2) act on the judged file. Returns 0 or -errno. */
int mb_unix_address(int path_fd, const char *name, struct mb_socket_address *address);

/* Takes ownership of `bound`, which is from mb_heap_alloc. May drop an old entry. */
void mb_bound_add(struct mb_monitor *monitor, struct mb_bound_socket *bound);
/* Binds to a new short name in `directory`, the last part of `alias`. Returns 0 or -errno. */
int mb_bound_bind_temporary(int socket, int directory, struct mb_socket_address *alias);
/* Binds to a file that only the monitor can reach, and adds that. Returns 0 or -errno. */
int mb_bound_add_unlinked(struct mb_monitor *monitor, int socket,
                          const struct mb_socket_address *given);
/* The entry with this alias, or NULL. */
struct mb_bound_socket *mb_bound_find(const struct mb_monitor *monitor,
                                      const struct mb_socket_address *alias);
/* False if the socket that was bound to this file has been closed. */
bool mb_bound_file_is_open(int file);

#endif
