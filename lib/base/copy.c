#include "base/copy.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/sendfile.h>

enum { PIECE_BYTES = 8 << 20 };

static int copy_data(int from, int to, off_t size, const struct mb_copy_options *options)
{
    for (off_t at = 0; at < size;) {
        if ((at = lseek(from, at, SEEK_DATA)) < 0 && errno == ENXIO)
            break;
        off_t hole = at < 0 ? -1 : lseek(from, at, SEEK_HOLE);
        if (hole < 0 || lseek(to, at, SEEK_SET) < 0)
            return mb_checked(-1);
        int sent = mb_checked(sendfile(to, from, &at, (size_t)MIN(hole - at, PIECE_BYTES)));
        if (sent <= 0)
            return sent < 0 ? sent : -EIO;
        if (options->progress != NULL)
            options->progress(options->context, (uint64_t)sent);
    }
    return mb_checked(ftruncate(to, size));
}

int mb_copy_file(int source, const struct stat *status, int directory, const char *name,
                 const struct mb_copy_options *options)
{
    if (S_ISLNK(status->st_mode)) {
        char target[PATH_MAX];
        MB_TRY(mb_read_link(source, "", target, sizeof target));
        return mb_checked(symlinkat(target, directory, name));
    }
    if (!S_ISREG(status->st_mode))
        return 0;
    MB_OWNED_FD from = mb_fd_reopen(source, O_RDONLY);
    MB_TRY(from);
    MB_OWNED_FD to =
        mb_checked(openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    MB_TRY(to);
    MB_TRY(copy_data(from, to, status->st_size, options));
    /* File systems such as vfat refuse these two, and the data matters more. */
    (void)fchmod(to, options->mode);
    (void)futimens(to, (struct timespec[]){status->st_atim, status->st_mtim});
    return options->sync ? mb_checked(fsync(to)) : 0;
}
