#include "work_dir.h"

#include "base/fd.h"
#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>

#define PREFIX "mapbox-check."
/* Made only once the lock is held, so that neither a new directory nor one of the user's own, such
 * as mapbox-check.backup, is taken for abandoned. */
#define MARK "removed-when-unlocked"

static int remove_if_abandoned(void *context, const struct dirent *entry)
{
    int parent = *(const int *)context;
    struct stat status;
    if (!mb_starts_with(entry->d_name, PREFIX))
        return 0;
    MB_OWNED_FD found =
        openat(parent, entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (found >= 0 && fstat(found, &status) == 0 && status.st_uid == geteuid() &&
        faccessat(found, MARK, F_OK, 0) == 0 && flock(found, LOCK_EX | LOCK_NB) == 0)
        (void)mb_tree_remove(parent, entry->d_name);
    return 0;
}

int make_work_dir(struct mb_arena *arena, const char **path, struct mb_err *err)
{
    char real[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    if (temporary == NULL || temporary[0] == '\0')
        temporary = "/tmp";
    MB_OWNED_FD parent = open(temporary, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0)
        (void)mb_dir_list(parent, remove_if_abandoned, &parent);
    if (realpath(temporary, real) == NULL ||
        (*path = mkdtemp(mb_arena_format(arena, "%s/" PREFIX "XXXXXX", real))) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot make a directory in %s", temporary);
    int made = open(*path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (made < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot open %s", *path);
    if (flock(made, LOCK_EX) == 0)
        (void)mknodat(made, MARK, S_IFREG | S_IRUSR, 0);
    return made;
}
