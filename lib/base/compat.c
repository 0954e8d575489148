#include "base/compat.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

uint32_t mb_random_suffix(void)
{
    uint32_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        abort();
    return number;
}

int mb_close_all_on_exec(void)
{
    return mb_checked(syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_CLOEXEC));
}

void mb_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
    (void)close(first); /* makes room in a full table */
    int list = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; (size = getdents64(list, entries, sizeof entries)) != 0;) {
        if (size < 0)
            abort();
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            long fd = strtol(entry->d_name, NULL, 10);
            if (entry->d_name[0] != '.' && fd >= first && fd != list)
                (void)close((int)fd);
            at += entry->d_reclen;
        }
    }
    (void)close(list);
}
