#include "output/output.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

int mb_open_output(const char *path, const char *what, FILE **file, struct mb_err *err)
{
    bool descriptor = mb_starts_with(path, "/dev/std") || mb_starts_with(path, "/dev/fd/") ||
                      mb_starts_with(path, "/proc/self/fd/");
    int how = descriptor ? O_APPEND : O_CREAT | O_TRUNC | O_NOFOLLOW;
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | how, DEFFILEMODE);
    if (fd >= 0 && (*file = fdopen(fd, "w")) != NULL)
        return 0;
    if (errno != ELOOP)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write %s to %s", what, path);
    (void)mb_fail(err, MB_NOWHERE, "cannot write %s to %s: it is a symbolic link", what, path);
    return mb_hint(err, "a confined program may have made it; remove it, or name its target");
}
