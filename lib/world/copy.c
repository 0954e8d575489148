#include "world/copy.h"

#include "base/attributes.h"
#include "base/fd.h"
#include "base/text.h"
#include "world/ids.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/xattr.h>

enum { COMPARED_BYTES = 64 << 10 };

int mb_world_copy_metadata(int from, int to, bool within_world)
{
    struct stat status;
    MB_TRY(mb_checked(fstat(from, &status)));
    /* Only root's worlds hold other users' files. */
    if (geteuid() == 0 && fchownat(to, "", status.st_uid, status.st_gid, AT_EMPTY_PATH) < 0 &&
        errno != EPERM)
        return mb_checked(-1);
    if (!S_ISLNK(status.st_mode)) {
        mode_t set_id = S_ISDIR(status.st_mode) || within_world ? 0 : S_ISUID | S_ISGID;
        MB_TRY(
            mb_attributes_copy(from, to, MB_USER_ATTRIBUTES | (within_world ? MB_OPAQUE_MARK : 0)));
        /* A copy of a world is only compared, and that leaves access lists out. */
        int result = mb_ids_copy_access_lists(from, to);
        MB_TRY(within_world && result == -EINVAL ? 0 : result);
        MB_TRY(mb_checked(chmod(mb_fd_name(to).path, status.st_mode & ALLPERMS & ~set_id)));
    }
    const struct timespec times[] = {status.st_atim, status.st_mtim};
    return mb_checked(utimensat(AT_FDCWD, mb_fd_name(to).path, times, 0));
}

int mb_world_copy_file(int source, int directory, const char *name, bool within_world,
                       struct mb_copy_options options)
{
    struct stat status;
    MB_TRY(mb_checked(fstat(source, &status)));
    options.mode = 0600; /* until it has its owner and access lists */
    if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
        MB_TRY(mb_copy_file(source, &status, directory, name, &options));
    else
        MB_TRY(mb_checked(mknodat(directory, name, (status.st_mode & S_IFMT) | options.mode, 0)));
    MB_OWNED_FD made = mb_open_path(directory, name);
    return made < 0 ? made : mb_world_copy_metadata(source, made, within_world);
}

int mb_world_copy_tree(int from, const char *name, int to)
{
    struct stat status;
    MB_OWNED_FD source = mb_open_path(from, name);
    MB_TRY(source);
    MB_TRY(mb_checked(fstat(source, &status)));
    if (!S_ISDIR(status.st_mode))
        return mb_world_copy_file(source, to, name, true, (struct mb_copy_options){0});
    MB_TRY(mb_checked(mkdirat(to, name, S_IRWXU)));
    MB_OWNED_FD sink = mb_open_path(to, name);
    MB_SCOPED_ARENA(arena);
    mb_strings names = {0};
    MB_TRY(sink);
    MB_TRY(mb_dir_names(&arena, source, &names));
    MB_EACH(inner, &names)
        MB_TRY(mb_world_copy_tree(source, *inner, sink));
    return mb_world_copy_metadata(source, sink, true);
}

int mb_world_copy_attributes(int from, int to)
{
    MB_TRY(mb_attributes_copy(from, to, MB_USER_ATTRIBUTES));
    return mb_ids_copy_access_lists(from, to);
}

uint64_t mb_world_hash_attributes(int fd)
{
    static char value[XATTR_SIZE_MAX];
    MB_SCOPED_ARENA(arena);
    mb_strings names = mb_attributes_names(&arena, fd, MB_ATTRIBUTES);
    uint64_t sum = 1; /* a sum, since file systems list the names in different orders */
    MB_EACH(name, &names) {
        ssize_t size = getxattr(mb_fd_name(fd).path, *name, value, sizeof value);
        sum += mb_text_hash(mb_text_hash(1, *name, strlen(*name) + 1), value,
                            size > 0 ? (size_t)size : 0);
    }
    return sum;
}

int64_t mb_world_first_difference(int a, int b)
{
    static char first[COMPARED_BYTES], second[COMPARED_BYTES];
    struct stat status;
    if (fstat(a, &status) < 0)
        return 0;
    if (S_ISLNK(status.st_mode))
        return mb_read_link(a, "", first, sizeof first) == 0 &&
                       mb_read_link(b, "", second, sizeof second) == 0 && mb_equal(first, second)
                   ? -1
                   : 0;
    if (!S_ISREG(status.st_mode))
        return -1;
    MB_OWNED_FD one = mb_fd_reopen(a, O_RDONLY | O_NONBLOCK);
    MB_OWNED_FD other = mb_fd_reopen(b, O_RDONLY | O_NONBLOCK);
    for (int64_t at = 0;; at += COMPARED_BYTES) {
        ssize_t sizes[] = {read(one, first, sizeof first), read(other, second, sizeof second)};
        ssize_t both = sizes[0] < sizes[1] ? sizes[0] : sizes[1], same = 0;
        if (both > 0 && memcmp(first, second, (size_t)both) == 0)
            same = both;
        while (same < both && first[same] == second[same])
            same++;
        if (same != sizes[0] || same != sizes[1])
            return at + same;
        if (same == 0)
            return -1;
    }
}
