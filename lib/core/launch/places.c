/* Where mapbox's own files are, and the user's. */
#include "core/launch/run.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] == '/' ? value : NULL;
}

static const char *user_directory(struct mb_arena *arena, const char *variable, const char *home,
                                  const char *usual)
{
    const char *base = absolute_variable(variable);
    if (base == NULL && home != NULL)
        base = mb_path_join(arena, home, usual);
    return base != NULL ? mb_path_join(arena, base, "mapbox") : NULL;
}

/* PREFIX/bin/mapbox when installed; in a build tree, the data lies beside the program. */
static int find_share(struct mb_arena *arena, struct mb_dirs *dirs, struct mb_err *err)
{
    char directory[PATH_MAX];
    int result = mb_read_link(AT_FDCWD, "/proc/self/exe", directory, sizeof directory);
    if (result < 0) {
        (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot read /proc/self/exe");
        return mb_hint(err, "mapbox needs /proc to be mounted");
    }
    mb_path_pop(directory);
    dirs->share = mb_path_join(arena, directory, "share/mapbox");
    if (mb_equal(mb_path_base(directory), "bin")) {
        const char *installed =
            mb_path_join(arena, mb_path_parent(arena, directory), "share/mapbox");
        if (access(installed, F_OK) == 0 || access(dirs->share, F_OK) < 0)
            dirs->share = installed;
    }
    return 0;
}

int mb_dirs_find(struct mb_arena *arena, const char *mapcap, struct mb_dirs *dirs,
                 struct mb_err *err)
{
    *dirs = (struct mb_dirs){.site = "/etc/mapbox", .home = absolute_variable("HOME")};
    MB_TRY(find_share(arena, dirs, err));
    const struct passwd *user = dirs->home == NULL ? getpwuid(getuid()) : NULL;
    if (user != NULL && user->pw_dir[0] == '/')
        dirs->home = mb_arena_copy(arena, user->pw_dir);
    dirs->data_home = user_directory(arena, "XDG_DATA_HOME", dirs->home, ".local/share");
    dirs->state_home = user_directory(arena, "XDG_STATE_HOME", dirs->home, ".local/state");
    dirs->search = getenv("PATH") != NULL ? getenv("PATH") : "/usr/local/bin:/usr/bin:/bin";

    const char *variable = getenv("MAPBOX_MAPCAP");
    if (mapcap == NULL && variable != NULL && variable[0] != '\0')
        mapcap = variable;
    char cwd[PATH_MAX];
    if (mapcap != NULL && mapcap[0] != '/' && getcwd(cwd, sizeof cwd) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot find %s", mapcap);
    if (mapcap != NULL)
        dirs->mapcap = mapcap[0] == '/' ? mapcap : mb_path_join(arena, cwd, mapcap);
    return 0;
}

void mb_dirs_move(struct mb_arena *arena, const char *home, struct mb_dirs *dirs)
{
    dirs->data_home = home != NULL ? mb_path_join(arena, home, ".local/share/mapbox") : NULL;
    dirs->state_home = home != NULL ? mb_path_join(arena, home, ".local/state/mapbox") : NULL;
}
