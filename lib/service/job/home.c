#include "service/job/home.h"

#include "base/copy.h"
#include "base/fd.h"
#include "base/path.h"

#include <fcntl.h>
#include <string.h>

struct copying {
    const struct mb_copy_terms *terms;
    uint64_t room;
    char path[PATH_MAX]; /* of what is being copied; after a failure, of its cause */
};

struct level {
    struct copying *copying;
    int from, to, depth;
};

static int take_room(struct copying *copying, uint64_t bytes)
{
    if (bytes > copying->room)
        return -EDQUOT;
    copying->room -= bytes;
    return 0;
}

static int copy_entry(void *context, const struct dirent *entry);

static int copy_directory(const struct level *level, int pinned, const struct stat *status,
                          const char *name)
{
    if (level->depth == MB_HOME_DEPTH_MAX)
        return -ELOOP;
    MB_TRY(mb_checked(mkdirat(level->to, name, S_IRWXU)));
    MB_TRY(mb_checked(fchmodat(level->to, name, (status->st_mode & ACCESSPERMS) | S_IRWXU, 0)));
    MB_OWNED_FD sink = mb_open_path(level->to, name);
    MB_TRY(sink);
    MB_TRY(mb_dir_list(pinned, copy_entry,
                       &(struct level){level->copying, pinned, sink, level->depth + 1}));
    return mb_checked(utimensat(level->to, name,
                                (struct timespec[]){status->st_atim, status->st_mtim},
                                AT_SYMLINK_NOFOLLOW));
}

static int copy_one(const struct level *level, const char *name)
{
    const struct mb_copy_terms *terms = level->copying->terms;
    struct stat status;
    MB_OWNED_FD pinned = mb_open_path(level->from, name);
    MB_TRY(pinned);
    MB_TRY(mb_checked(fstat(pinned, &status)));
    for (size_t i = 0; i < terms->left_out_count; i++)
        if (mb_same_file(&status, &terms->left_out[i]))
            return 0;
    if (terms->copies != NULL &&
        !terms->copies(terms->context, level->copying->path + 1, S_ISDIR(status.st_mode)))
        return 0;
    MB_TRY(take_room(level->copying, MB_HOME_NAME_BYTES));
    if (S_ISDIR(status.st_mode))
        return copy_directory(level, pinned, &status, name);
    if (S_ISREG(status.st_mode))
        MB_TRY(take_room(level->copying, (uint64_t)status.st_size));
    mode_t mode = (status.st_mode & ACCESSPERMS) | S_IRUSR | (terms->keeps_read_only ? 0 : S_IWUSR);
    return mb_copy_file(pinned, &status, level->to, name, &(struct mb_copy_options){.mode = mode});
}

static int copy_entry(void *context, const struct dirent *entry)
{
    const struct level *level = context;
    if (!mb_path_push(level->copying->path, (struct mb_part){entry->d_name, strlen(entry->d_name)}))
        return -ENAMETOOLONG;
    MB_TRY(copy_one(level, entry->d_name));
    mb_path_pop(level->copying->path);
    return 0;
}

int mb_job_home_copy(int from, int to, const struct mb_copy_terms *terms, struct mb_err *err)
{
    struct copying copying = {terms, terms->most, "/"};
    int result = mb_dir_list(from, copy_entry, &(struct level){&copying, from, to});
    const char *name = copying.path[1] != '\0' ? copying.path + 1 : "the directory";
    if (result == -EDQUOT)
        return mb_fail(err, MB_NOWHERE,
                       "with %.200s, the files exceed the disk limit of %llu bytes", name,
                       (unsigned long long)terms->most);
    if (result == -ELOOP)
        return mb_fail(err, MB_NOWHERE, "%.200s lies more than %d directories deep", name,
                       MB_HOME_DEPTH_MAX);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot copy %.200s", name) : 0;
}

int mb_job_home_open_path(int home, const char *path)
{
    const char *rest = path;
    struct stat status;
    if (path[0] == '/')
        return -EXDEV;
    for (struct mb_part part; mb_path_next(&rest, &part);)
        if (mb_part_is(part, ".."))
            return -EXDEV;
    MB_OWNED_FD pinned = mb_open_path(home, path);
    MB_TRY(pinned);
    MB_TRY(mb_checked(fstat(pinned, &status)));
    return S_ISLNK(status.st_mode) ? -ELOOP : mb_fd_give(&pinned);
}

int mb_job_home_read(int home, const char *path, size_t most, struct mb_bytes *content)
{
    struct stat status;
    MB_OWNED_FD pinned = mb_job_home_open_path(home, path);
    MB_TRY(pinned);
    MB_TRY(mb_checked(fstat(pinned, &status)));
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    MB_OWNED_FD file = mb_fd_reopen(pinned, O_RDONLY);
    MB_TRY(file);
    return mb_bytes_read(content, file, most);
}
