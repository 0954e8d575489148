#include "base/attributes.h"

#include "base/fd.h"
#include "base/text.h"

#include <limits.h>
#include <sys/xattr.h>

static bool is_carried(const char *name, unsigned kinds)
{
    if (mb_starts_with(name, "user.overlay."))
        return kinds & MB_OPAQUE_MARK && mb_equal(name, "user.overlay.opaque");
    return (kinds & MB_USER_ATTRIBUTES && mb_starts_with(name, "user.")) ||
           (kinds & MB_ACCESS_LISTS && mb_starts_with(name, "system.posix_acl_"));
}

mb_strings mb_attributes_names(struct mb_arena *arena, int fd, unsigned kinds)
{
    mb_strings names = {0};
    ssize_t size = listxattr(mb_fd_name(fd).path, NULL, 0);
    char *text = mb_arena_alloc(arena, size > 0 ? (size_t)size + 1 : 1, 1);
    size = size > 0 ? listxattr(mb_fd_name(fd).path, text, (size_t)size) : 0;
    for (const char *name = text; name < text + size; name += strlen(name) + 1)
        if (is_carried(name, kinds))
            MB_PUSH(arena, &names, name);
    return names;
}

bool mb_attributes_equal(int a, int b)
{
    static char first[XATTR_SIZE_MAX], second[XATTR_SIZE_MAX];
    MB_SCOPED_ARENA(arena);
    mb_strings names = mb_attributes_names(&arena, a, MB_ATTRIBUTES);
    MB_EACH(name, &names) {
        ssize_t size = getxattr(mb_fd_name(a).path, *name, first, sizeof first);
        if (size != getxattr(mb_fd_name(b).path, *name, second, sizeof second) ||
            (size > 0 && memcmp(first, second, (size_t)size) != 0))
            return false;
    }
    return names.count == mb_attributes_names(&arena, b, MB_ATTRIBUTES).count;
}

int mb_attributes_copy(int from, int to, unsigned kinds)
{
    static char value[XATTR_SIZE_MAX];
    MB_SCOPED_ARENA(arena);
    mb_strings old = mb_attributes_names(&arena, to, kinds & MB_ATTRIBUTES);
    MB_EACH(name, &old)
        if (getxattr(mb_fd_name(from).path, *name, NULL, 0) < 0)
            (void)removexattr(mb_fd_name(to).path, *name);
    mb_strings names = mb_attributes_names(&arena, from, kinds);
    MB_EACH(name, &names) {
        ssize_t size = getxattr(mb_fd_name(from).path, *name, value, sizeof value);
        if (size >= 0 && setxattr(mb_fd_name(to).path, *name, value, (size_t)size, 0) < 0 &&
            errno != EOPNOTSUPP)
            return mb_checked(-1);
    }
    return 0;
}
