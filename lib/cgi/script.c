/* Which script the server means. A client can set only the variables that start with HTTP_. */
#include "cgi/internal.h"

#include "base/fd.h"
#include "base/prefix.h"
#include "base/text.h"
#include "core/config/parse/item.h"

#include <stdlib.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static int set_variable(const char *name, const char *value, struct mb_err *err)
{
    if ((value[0] != '\0' ? setenv(name, value, 1) : unsetenv(name)) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot set %s", name);
    return 0;
}

/* The length of the leading part of `path` that ends at its first non-directory. */
static size_t file_prefix(struct mb_arena *arena, const char *path)
{
    const char *rest = path;
    struct stat status = {.st_mode = S_IFDIR};
    for (struct mb_part part; S_ISDIR(status.st_mode) && mb_path_next(&rest, &part);)
        if (stat(mb_arena_copy_bytes(arena, path, (size_t)(rest - path)), &status) < 0)
            break;
    return (size_t)(rest - path);
}

/* Apache's Action runs its handler with the script's whole URL as the extra path. */
static int unwrap_action(struct mb_arena *arena, const char **script, struct mb_err *err)
{
    const char *url = variable("PATH_INFO"), *path = variable("PATH_TRANSLATED");
    if (url == NULL || path == NULL || strlen(path) >= PATH_MAX)
        return mb_refuse(err, MB_NOWHERE, "the Action gave no usable PATH_TRANSLATED");
    size_t length = file_prefix(arena, path);
    const char *extra = mb_arena_copy(arena, path + length), *root = variable("DOCUMENT_ROOT");
    *script = mb_arena_copy_bytes(arena, path, length);
    if (!mb_ends_with(url, extra))
        return mb_refuse(err, MB_NOWHERE, "cannot tell which part of %s names the script", url);
    MB_TRY(set_variable("SCRIPT_NAME", mb_arena_copy_bytes(arena, url, strlen(url) - strlen(extra)),
                        err));
    MB_TRY(set_variable("PATH_INFO", extra, err));
    bool translates = root != NULL && extra[0] != '\0';
    return set_variable("PATH_TRANSLATED",
                        translates ? mb_arena_format(arena, "%s%s", root, extra) : "", err);
}

/* Is `path` this program, or the mapbox that has replaced itself with it? */
static bool is_mapbox(struct mb_arena *arena, const char *path, struct mb_err *err)
{
    struct stat own, named;
    struct mb_dirs dirs;
    if (stat(path, &named) < 0 || mb_dirs_find_share(arena, &dirs, err) < 0)
        return false;
    const char *mapbox = mb_mapbox_under(arena, mb_dirs_prefix(arena, &dirs));
    return (stat("/proc/self/exe", &own) == 0 && mb_same_file(&own, &named)) ||
           (stat(mapbox, &own) == 0 && mb_same_file(&own, &named));
}

static int from_server(struct mb_arena *arena, const char **script, struct mb_err *err)
{
    *script = variable("MAPBOX_SCRIPT");
    if (*script != NULL)
        return 0;
    if (variable("REDIRECT_HANDLER") != NULL)
        return unwrap_action(arena, script, err);
    *script = variable("SCRIPT_FILENAME");
    if (*script == NULL) {
        mb_fail(err, MB_NOWHERE, "no script to run: SCRIPT_FILENAME is not set");
        return mb_hint(err, "mapbox-cgi(1) shows how a web server names the script");
    }
    /* Going by the extra path here would skip the server's checks on the script's own URL. */
    if (!is_mapbox(arena, *script, err))
        return 0;
    mb_refuse(err, MB_NOWHERE, "the request is for %s itself, and not for a script", *script);
    return mb_hint(err, "under fcgiwrap, name the script in MAPBOX_SCRIPT; see mapbox-cgi(1)");
}

/* Links are the administrator's down to the document root or, outside it, to the script's
 * directory. Any further down could have been made by a script. */
static int resolve_top(struct mb_arena *arena, const char *path, const char **script,
                       struct mb_err *err)
{
    const char *root = variable("DOCUMENT_ROOT");
    const char *top = root != NULL && root[0] == '/' ? mb_path_normalise(arena, root) : NULL;
    if (top == NULL || mb_equal(top, "/") || mb_path_beneath(path, top) == NULL)
        top = mb_path_parent(arena, path);
    char real[PATH_MAX];
    if (realpath(top, real) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot find %s", path);
    *script = mb_path_normalise(arena, mb_arena_format(arena, "%s/%s", real, path + strlen(top)));
    return 0;
}

int mb_cgi_find_script(struct mb_arena *arena, const char *named, const char **script,
                       struct mb_err *err)
{
    const char *path = named;
    char directory[PATH_MAX];
    if (named == NULL) {
        MB_TRY(from_server(arena, &path, err));
        if (path[0] != '/' || mb_path_has_dot_dot(path))
            return mb_refuse(err, MB_NOWHERE,
                             "the script's path must be absolute, with no '..': %s", path);
    } else if (named[0] != '/' || mb_path_has_dot_dot(named)) {
        const char *base = mb_path_base(named);
        if (realpath(mb_arena_format(arena, "%.*s.", (int)(base - named), named), directory) ==
            NULL)
            return mb_fail_errno(err, MB_NOWHERE, errno, "cannot find %s", named);
        path = mb_path_join(arena, directory, base);
    }
    MB_TRY(resolve_top(arena, mb_path_normalise(arena, path), script, err));
    return set_variable("SCRIPT_FILENAME", *script, err);
}
