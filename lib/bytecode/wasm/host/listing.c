/* Directories are read whole, into the very bytes that the module is to get, and a cookie is an
 * offset in those. So removing entries skips no other, and a cookie fits the 32 bits of telldir,
 * which the kernel's does not. */
#include "bytecode/wasm/host/host.h"

#include <fcntl.h>
#include <string.h>

enum { LISTED_MAX = 256 << 20 };

struct lister {
    struct mb_wasi *wasi;
    struct mb_bytes *listing;
};

static int add(const struct lister *lister, const char *name, ino_t inode, mode_t mode)
{
    size_t length = strlen(name), size = sizeof(struct wasi_dirent) + length;
    struct wasi_dirent entry = {.next = lister->listing->size + size,
                                .inode = inode,
                                .name_length = (uint32_t)length,
                                .filetype = mb_wasi_filetype(mode)};
    if (lister->wasi->listed + size > LISTED_MAX)
        return -ENOMEM;
    lister->wasi->listed += size;
    mb_bytes_add(lister->listing, &entry, sizeof entry);
    mb_bytes_add(lister->listing, name, length);
    return 0;
}

static int add_entry(void *lister, const struct dirent *entry)
{
    return add(lister, entry->d_name, entry->d_ino, DTTOIF(entry->d_type));
}

static int add_dots(const struct lister *lister, int fd, const char *name)
{
    struct stat status;
    return add(lister, name, fstatat(fd, name, &status, 0) == 0 ? status.st_ino : 0, S_IFDIR);
}

static int list(struct lister *lister, int fd)
{
    MB_TRY(add_dots(lister, fd, "."));
    MB_TRY(add_dots(lister, fd, ".."));
    return mb_dir_list(fd, add_entry, lister);
}

int mb_wasi_fd_readdir(const struct mb_wasi_call *call)
{
    int fd = mb_wasi_fd(call, 0, WASI_MAY_LIST);
    MB_TRY(fd);
    MB_TRY(mb_wasi_room(call, 1, call->arg[2]));
    struct mb_descriptor *descriptor = mb_wasi_descriptor(call->wasi, call->arg[0]);
    struct mb_bytes *listing = &descriptor->listing;
    uint64_t cookie = call->arg[3];
    if (cookie == 0 || listing->size == 0) {
        mb_wasi_forget_listing(call->wasi, descriptor);
        int listed = list(&(struct lister){call->wasi, listing}, fd);
        if (listed < 0) {
            mb_wasi_forget_listing(call->wasi, descriptor);
            return listed;
        }
    }
    size_t start = cookie < listing->size ? cookie : listing->size, left = listing->size - start;
    uint32_t length = (uint32_t)(left < call->arg[2] ? left : call->arg[2]);
    MB_TRY(mb_wasi_memory_put(call->memory, call->arg[1], listing->data + start, length));
    return MB_ANSWER(call, 4, length);
}
