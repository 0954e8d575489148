/* The calls that take a path. Its text must stay in its directory; the kernel then follows it,
 * links and all, and the box judges where it leads. */
#include "bytecode/wasm/host/host.h"

#include "bytecode/wasm/host/contain.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

struct place {
    int directory;
    char path[PATH_MAX];
};

/* The arguments at `position` and after it are an address and a length. Returns the length. */
static int get_text(const struct mb_wasi_call *call, int position, char text[PATH_MAX])
{
    uint64_t length = call->arg[position + 1];
    MB_TRY(mb_wasi_room(call, position, length));
    if (length >= PATH_MAX)
        return -ENAMETOOLONG;
    MB_TRY(mb_wasi_memory_get(call->memory, call->arg[position], text, length));
    text[length] = '\0';
    return strlen(text) == length ? (int)length : -EINVAL;
}

/* `directory` and `path` are positions of arguments. */
static int locate(const struct mb_wasi_call *call, int directory, int path, uint64_t rights,
                  struct place *place)
{
    MB_TRY(place->directory = mb_wasi_fd(call, directory, rights));
    int length = get_text(call, path, place->path);
    MB_TRY(length);
    return mb_wasi_path_is_contained(place->path, length) ? 0 : -MB_ENOTCAPABLE;
}

/* For the calls that begin with a directory, look-up flags and a path. Returns AT_ flags. */
static int look_up(const struct mb_wasi_call *call, uint64_t rights, struct place *place)
{
    MB_TRY(locate(call, 0, 2, rights, place));
    return call->arg[1] == WASI_FOLLOW ? 0 : call->arg[1] == 0 ? AT_SYMLINK_NOFOLLOW : -EINVAL;
}

/* The rights that are asked for choose the access mode, and nothing else. */
static int open_flags(uint64_t oflags, uint64_t rights, uint64_t fdflags)
{
    int flags = mb_wasi_status_flags(fdflags);
    if (flags < 0 || oflags >= 2 * WASI_O_TRUNC)
        return -EINVAL;
    flags |= (oflags & WASI_O_CREAT ? O_CREAT : 0) | (oflags & WASI_O_DIRECTORY ? O_DIRECTORY : 0) |
             (oflags & WASI_O_EXCL ? O_EXCL : 0) | (oflags & WASI_O_TRUNC ? O_TRUNC : 0);
    bool reads = rights & WASI_READING_RIGHTS;
    if (rights & (flags & O_DIRECTORY ? WASI_MAY_WRITE : WASI_WRITING_RIGHTS))
        return flags | (reads ? O_RDWR : O_WRONLY);
    return flags | (!reads && flags == O_DIRECTORY ? O_PATH : O_RDONLY);
}

int mb_wasi_path_open(const struct mb_wasi_call *call)
{
    uint64_t oflags = call->arg[4];
    uint64_t needed = WASI_MAY_OPEN | (oflags & WASI_O_CREAT ? WASI_MAY_MAKE_FILE : 0) |
                      (oflags & WASI_O_TRUNC ? WASI_MAY_RESIZE_PATH : 0);
    struct place place;
    int no_follow = look_up(call, needed, &place);
    int flags = open_flags(oflags, call->arg[5], call->arg[7]);
    int32_t number = mb_wasi_free_number(call->wasi);
    MB_TRY(no_follow);
    MB_TRY(flags);
    MB_TRY(number);
    MB_TRY(mb_wasi_room(call, 8, sizeof number));
    if ((call->arg[5] | call->arg[6]) & mb_wasi_descriptor(call->wasi, call->arg[0])->not_inherited)
        return -MB_ENOTCAPABLE;
    int fd = mb_wasi_open(place.directory, place.path, flags | (no_follow ? O_NOFOLLOW : 0));
    MB_TRY(fd);
    mb_wasi_adopt(call, number, fd);
    return MB_ANSWER(call, 8, number);
}

int mb_wasi_path_filestat_get(const struct mb_wasi_call *call)
{
    struct place place;
    struct stat status;
    int flags = look_up(call, WASI_MAY_STAT_PATH, &place);
    MB_TRY(flags);
    MB_TRY(mb_checked(fstatat(place.directory, place.path, &status, flags)));
    struct wasi_filestat filestat = mb_wasi_filestat(&status);
    return MB_ANSWER(call, 4, filestat);
}

int mb_wasi_path_filestat_set_times(const struct mb_wasi_call *call)
{
    struct place place;
    struct timespec times[2];
    int flags = look_up(call, WASI_MAY_DATE_PATH, &place);
    MB_TRY(flags);
    MB_TRY(mb_wasi_times(call->arg + 4, times));
    return mb_checked(utimensat(place.directory, place.path, times, flags));
}

int mb_wasi_path_create_directory(const struct mb_wasi_call *call)
{
    struct place place;
    MB_TRY(locate(call, 0, 1, WASI_MAY_MAKE_DIRECTORY, &place));
    return mb_checked(mkdirat(place.directory, place.path, 0777));
}

int mb_wasi_path_remove_directory(const struct mb_wasi_call *call)
{
    struct place place;
    MB_TRY(locate(call, 0, 1, WASI_MAY_REMOVE_DIRECTORY, &place));
    return mb_checked(unlinkat(place.directory, place.path, AT_REMOVEDIR));
}

int mb_wasi_path_unlink_file(const struct mb_wasi_call *call)
{
    struct place place;
    MB_TRY(locate(call, 0, 1, WASI_MAY_UNLINK, &place));
    return mb_checked(unlinkat(place.directory, place.path, 0));
}

int mb_wasi_path_rename(const struct mb_wasi_call *call)
{
    struct place from, to;
    MB_TRY(locate(call, 0, 1, WASI_MAY_RENAME_FROM, &from));
    MB_TRY(locate(call, 3, 4, WASI_MAY_RENAME_TO, &to));
    return mb_checked(renameat(from.directory, from.path, to.directory, to.path));
}

int mb_wasi_path_link(const struct mb_wasi_call *call)
{
    struct place from, to;
    int no_follow = look_up(call, WASI_MAY_LINK_FROM, &from);
    MB_TRY(no_follow);
    MB_TRY(locate(call, 4, 5, WASI_MAY_LINK_TO, &to));
    return mb_checked(linkat(from.directory, from.path, to.directory, to.path,
                             no_follow ? 0 : AT_SYMLINK_FOLLOW));
}

int mb_wasi_path_symlink(const struct mb_wasi_call *call)
{
    struct place place;
    char target[PATH_MAX];
    MB_TRY(get_text(call, 0, target));
    MB_TRY(locate(call, 2, 3, WASI_MAY_SYMLINK, &place));
    if (target[0] == '/')
        return -MB_ENOTCAPABLE;
    return mb_checked(symlinkat(target, place.directory, place.path));
}

int mb_wasi_path_readlink(const struct mb_wasi_call *call)
{
    struct place place;
    char target[PATH_MAX];
    MB_TRY(locate(call, 0, 1, WASI_MAY_READ_LINK, &place));
    MB_TRY(mb_wasi_room(call, 3, call->arg[4]));
    MB_TRY(mb_read_link(place.directory, place.path, target, sizeof target));
    uint32_t length = (uint32_t)strnlen(target, call->arg[4] < PATH_MAX ? call->arg[4] : PATH_MAX);
    MB_TRY(mb_wasi_memory_put(call->memory, call->arg[3], target, length));
    return MB_ANSWER(call, 5, length);
}
