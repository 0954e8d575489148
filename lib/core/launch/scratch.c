/* Without a view, the private /tmp and /dev/shm lie in a real directory, locked while in use. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>

enum { SWEEP_ENTRIES_MAX = 5000, SWEEP_AGE_SECONDS = 60 };

static bool make_in(struct mb_run *run, const char *place, bool even_in_sight)
{
    struct mb_vfs *vfs = &run->vfs;
    struct mb_arena *arena = run->spec->arena;
    char real[PATH_MAX];
    if (place == NULL || place[0] != '/' || realpath(place, real) == NULL)
        return false;
    if (!even_in_sight && mb_decide(vfs->policy, real).rights & MB_READ)
        return false;
    const char *name = mb_arena_format(arena, "%s%s", MB_SCRATCH_PREFIX, mb_run_token(run));
    vfs->scratch_path = mb_path_join(arena, real, name);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    if (mkdir(vfs->scratch_path, S_IRWXU) == 0)
        vfs->scratch = open(vfs->scratch_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    umask(mask);
    if (vfs->scratch < 0)
        vfs->scratch_path = NULL;
    (void)flock(vfs->scratch, LOCK_EX | LOCK_NB);
    return vfs->scratch >= 0;
}

void mb_scratch_make(struct mb_run *run)
{
    const char *const dirs[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    /* In a directory that the program can list, it would show as a name that cannot be opened. */
    const size_t count = MB_COUNT(dirs);
    for (size_t i = 0; i < 2 * count && !make_in(run, dirs[i % count], i >= count); i++)
        continue;
}

void mb_scratch_remove(struct mb_run *run)
{
    if (run->vfs.scratch >= 0)
        (void)mb_tree_remove(AT_FDCWD, run->vfs.scratch_path);
    mb_fd_drop(&run->vfs.scratch);
    run->vfs.scratch_path = NULL;
}

struct sweep {
    int place, budget;
};

static int sweep_entry(void *context, const struct dirent *entry)
{
    struct sweep *sweep = context;
    const char *name = entry->d_name;
    if (mb_starts_with(name, MB_SCRATCH_PREFIX) &&
        mb_vfs_is_private_name((struct mb_part){name, strlen(name)})) {
        struct stat status;
        MB_OWNED_FD fd =
            openat(sweep->place, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        /* A new directory may belong to a run that has yet to flock(2) it. */
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
            time(NULL) - status.st_mtime > SWEEP_AGE_SECONDS && flock(fd, LOCK_EX | LOCK_NB) == 0)
            (void)mb_tree_remove(sweep->place, name);
    }
    return --sweep->budget;
}

void mb_scratch_sweep(const struct mb_run *run)
{
    MB_OWNED_FD place = openat(run->vfs.scratch, "..", O_PATH | O_CLOEXEC);
    if (place >= 0)
        (void)mb_dir_list(place, sweep_entry, &(struct sweep){place, SWEEP_ENTRIES_MAX});
}
