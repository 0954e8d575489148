/* Single files and directories of a world. */
#include "world/world.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>

int mb_world_replace_file(int directory, const char *name, const char *bytes, size_t size)
{
    char spare[NAME_MAX + 1];
    snprintf(spare, sizeof spare, "%s.new", name);
    MB_OWNED_FD fd =
        mb_checked(openat(directory, spare, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    MB_TRY(fd);
    MB_TRY(mb_fd_write_all(fd, bytes, size));
    return mb_checked(renameat(directory, spare, directory, name));
}

int mb_world_open_upper(const struct mb_world *world, const char *path)
{
    MB_OWNED_FD upper = mb_open_path(world->directory, "upper");
    return upper < 0 ? upper : mb_open_path_under(upper, path);
}

bool mb_world_is_root(const struct mb_world *world, const char *path)
{
    MB_EACH(root, &world->roots)
        if (mb_equal(*root, path))
            return true;
    return false;
}
