/* The module's table of descriptors. Its numbers say nothing about the process's. */
#include "bytecode/wasm/host/host.h"

#include "base/arena.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

enum { STANDARD = 3, OPENED_MAX = 4096 };

void mb_wasi_forget_listing(struct mb_wasi *wasi, struct mb_descriptor *descriptor)
{
    wasi->listed -= descriptor->listing.size;
    mb_bytes_free(&descriptor->listing);
}

static struct mb_descriptor descriptor_of(int fd, uint64_t dropped)
{
    struct stat status;
    return (struct mb_descriptor){.used = true,
                                  .is_directory =
                                      fstat(fd, &status) == 0 && S_ISDIR(status.st_mode),
                                  .fd = fd,
                                  .dropped = dropped,
                                  .not_inherited = dropped};
}

struct mb_wasi *mb_wasi_new(const struct mb_wasi_setup *setup)
{
    size_t offered = 0;
    while (setup->directories[offered] != NULL)
        offered++;
    size_t count = STANDARD + offered + OPENED_MAX;
    struct mb_wasi *wasi = mb_heap_alloc(1, sizeof *wasi + count * sizeof *wasi->descriptors);
    wasi->setup = *setup;
    wasi->count = count;
    for (int fd = 0; fd < STANDARD; fd++)
        wasi->descriptors[fd] = descriptor_of(fd, 0);
    for (size_t i = 0; i < offered; i++)
        wasi->descriptors[STANDARD + i] = (struct mb_descriptor){
            .used = true, .is_directory = true, .fd = -1, .offered = setup->directories[i]};
    return wasi;
}

/* It is known by its seals: a file in memory that can be written, but cannot shrink. */
static bool is_counter_page(int fd)
{
    int seals = fcntl(fd, F_GET_SEALS);
    return seals >= 0 && (seals & (F_SEAL_SHRINK | F_SEAL_WRITE)) == F_SEAL_SHRINK;
}

/* A box lets a process at its own /proc/self/mem, and so would let the module out of its memory.
 * It also lets it at the descriptors of a host that is starting, and so at the count. Links give
 * those files any number of names, so it is the open file that is judged. */
int mb_wasi_open(int directory, const char *path, int flags)
{
    MB_OWNED_FD fd = mb_checked(openat(directory, path, flags | O_CLOEXEC | O_NOCTTY, 0666));
    struct statfs system;
    MB_TRY(fd);
    MB_TRY(mb_checked(fstatfs(fd, &system)));
    if (system.f_type == PROC_SUPER_MAGIC || (system.f_type == TMPFS_MAGIC && is_counter_page(fd)))
        return -EACCES;
    return mb_fd_give(&fd);
}

struct mb_descriptor *mb_wasi_descriptor(struct mb_wasi *wasi, uint64_t number)
{
    return number < wasi->count && wasi->descriptors[number].used ? &wasi->descriptors[number]
                                                                  : NULL;
}

int mb_wasi_use(struct mb_wasi *wasi, uint64_t number, uint64_t rights)
{
    struct mb_descriptor *descriptor = mb_wasi_descriptor(wasi, number);
    if (descriptor == NULL)
        return -EBADF;
    if (descriptor->is_directory && rights & WASI_CONTENT_RIGHTS)
        return -EISDIR;
    if (descriptor->dropped & rights)
        return -MB_ENOTCAPABLE;
    if (descriptor->fd < 0) {
        int fd = mb_wasi_open(AT_FDCWD, descriptor->offered, O_PATH | O_DIRECTORY);
        MB_TRY(fd);
        descriptor->fd = fd;
    }
    return descriptor->fd;
}

int mb_wasi_fd(const struct mb_wasi_call *call, int position, uint64_t rights)
{
    return mb_wasi_use(call->wasi, call->arg[position], rights);
}

int mb_wasi_free_number(const struct mb_wasi *wasi)
{
    for (size_t number = 0; number < wasi->count; number++)
        if (!wasi->descriptors[number].used)
            return (int)number;
    return -EMFILE;
}

void mb_wasi_adopt(const struct mb_wasi_call *call, int number, int fd)
{
    struct mb_descriptor *all = call->wasi->descriptors;
    all[number] = descriptor_of(fd, all[call->arg[0]].not_inherited);
}

/* The process keeps its stderr, on which it reports a trap. */
static int release(struct mb_wasi *wasi, struct mb_descriptor *descriptor)
{
    int fd = descriptor->fd;
    mb_wasi_forget_listing(wasi, descriptor);
    *descriptor = (struct mb_descriptor){0};
    return fd < 0 || fd == STDERR_FILENO ? 0 : mb_checked(close(fd));
}

int mb_wasi_fd_close(const struct mb_wasi_call *call)
{
    struct mb_descriptor *descriptor = mb_wasi_descriptor(call->wasi, call->arg[0]);
    return descriptor != NULL ? release(call->wasi, descriptor) : -EBADF;
}

int mb_wasi_fd_renumber(const struct mb_wasi_call *call)
{
    struct mb_descriptor *from = mb_wasi_descriptor(call->wasi, call->arg[0]);
    struct mb_descriptor *to = mb_wasi_descriptor(call->wasi, call->arg[1]);
    if (from == NULL || to == NULL)
        return -EBADF;
    if (from != to) {
        (void)release(call->wasi, to);
        *to = *from;
        *from = (struct mb_descriptor){0};
    }
    return 0;
}

static const char *offered_name(const struct mb_wasi_call *call)
{
    const struct mb_descriptor *descriptor = mb_wasi_descriptor(call->wasi, call->arg[0]);
    return descriptor != NULL ? descriptor->offered : NULL;
}

int mb_wasi_fd_prestat_get(const struct mb_wasi_call *call)
{
    const char *name = offered_name(call);
    if (name == NULL)
        return -EBADF;
    struct wasi_prestat prestat = {.name_length = (uint32_t)strlen(name)};
    return MB_ANSWER(call, 1, prestat);
}

int mb_wasi_fd_prestat_dir_name(const struct mb_wasi_call *call)
{
    const char *name = offered_name(call);
    if (name == NULL)
        return -EBADF;
    MB_TRY(mb_wasi_room(call, 1, call->arg[2]));
    if (strlen(name) > call->arg[2])
        return -ENAMETOOLONG;
    return mb_wasi_memory_put(call->memory, call->arg[1], name, strlen(name));
}
