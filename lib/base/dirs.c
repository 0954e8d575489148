#include "base/dirs.h"

#include "base/fd.h"
#include "base/path.h"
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

/* The data is in PREFIX/share/mapbox, and this program in PREFIX/bin or PREFIX/libexec/mapbox. In a
 * build tree, mapbox lies in PREFIX itself. */
int mb_dirs_find_share(struct mb_arena *arena, struct mb_dirs *dirs, struct mb_err *err)
{
    char directory[PATH_MAX];
    int result = mb_read_link(AT_FDCWD, "/proc/self/exe", directory, sizeof directory);
    if (result < 0) {
        (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot read /proc/self/exe");
        return mb_hint(err, "mapbox needs /proc to be mounted");
    }
    mb_path_pop(directory);
    dirs->share = mb_path_join(arena, directory, "share/mapbox");
    bool is_helper = mb_ends_with(directory, "/libexec/mapbox");
    if (is_helper || mb_equal(mb_path_base(directory), "bin")) {
        mb_path_pop(directory);
        if (is_helper)
            mb_path_pop(directory);
        const char *installed = mb_path_join(arena, directory, "share/mapbox");
        if (access(installed, F_OK) == 0 || access(dirs->share, F_OK) < 0)
            dirs->share = installed;
    }
    return 0;
}

int mb_dirs_find(struct mb_arena *arena, const char *mapcap, struct mb_dirs *dirs,
                 struct mb_err *err)
{
    *dirs = (struct mb_dirs){.site = "/etc/mapbox", .home = absolute_variable("HOME")};
    MB_TRY(mb_dirs_find_share(arena, dirs, err));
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

const char *mb_dirs_prefix(struct mb_arena *arena, const struct mb_dirs *dirs)
{
    return mb_path_parent(arena, mb_path_parent(arena, dirs->share));
}

const char *mb_helpers_directory(struct mb_arena *arena, const struct mb_dirs *dirs)
{
    return mb_path_join(arena, mb_dirs_prefix(arena, dirs), "libexec/mapbox");
}

const char *mb_search_path(struct mb_arena *arena, const char *search, const char *cwd,
                           const char *name)
{
    if (strchr(name, '/') != NULL)
        return name[0] == '/' || cwd == NULL ? name : mb_path_join(arena, cwd, name);
    const char *unrunnable = NULL;
    for (const char *rest = search; rest != NULL && name[0] != '\0';) {
        size_t length = strcspn(rest, ":");
        const char *path =
            mb_arena_format(arena, "%.*s%s%s", (int)length, rest, length ? "/" : "", name);
        rest = rest[length] == ':' ? rest + length + 1 : NULL;
        struct stat status;
        if ((path[0] != '/' && cwd == NULL) || stat(path, &status) < 0 || S_ISDIR(status.st_mode))
            continue;
        bool runs = access(path, X_OK) == 0;
        path = path[0] == '/' ? path : mb_path_join(arena, cwd, path);
        if (runs)
            return path;
        unrunnable = unrunnable != NULL ? unrunnable : path;
    }
    return unrunnable;
}
