#include "world/startup.h"

#include "base/path.h"
#include "base/text.h"
#include "core/policy/glob.h"
#include "world/home.h"

#include <stdlib.h>

const char *const mb_shell_files[] = {".profile",
                                      ".bash_profile",
                                      ".bash_login",
                                      ".bash_logout",
                                      ".bashrc",
                                      ".bash_aliases",
                                      ".zshenv",
                                      ".zprofile",
                                      ".zshrc",
                                      ".zlogin",
                                      ".kshrc",
                                      ".cshrc",
                                      ".tcshrc",
                                      ".login",
                                      ".config/fish/config.fish",
                                      NULL};

/* Patterns relative to the home, each with a final NULL. A directory covers all beneath it. */
static const char *const grants_access[] = {".ssh",     ".rhosts",  ".shosts",
                                            ".k5login", ".k5users", NULL};
static const char *const runs_at_login[] = {".profile",
                                            ".bash_profile",
                                            ".bash_login",
                                            ".zprofile",
                                            ".zlogin",
                                            ".login",
                                            ".xprofile",
                                            ".xsession",
                                            ".xsessionrc",
                                            ".xinitrc",
                                            ".xserverrc",
                                            ".gnomerc",
                                            ".pam_environment",
                                            ".config/autostart*",
                                            ".config/environment.d",
                                            ".config/plasma-workspace",
                                            ".config/systemd",
                                            ".config/containers/systemd",
                                            ".local/share/systemd",
                                            ".local/share/dbus-1",
                                            NULL};
static const char *const runs_in_shells[] = {".bashrc.d", ".config/fish", NULL};
static const char *const names_commands[] = {".gitconfig",
                                             ".config/git",
                                             ".vimrc",
                                             ".vim",
                                             ".config/nvim",
                                             ".emacs",
                                             ".emacs.d",
                                             ".forward",
                                             ".local/share/applications",
                                             "**/.git/hooks",
                                             "**/.git/config",
                                             "**/.envrc",
                                             "**/.vscode/tasks.json",
                                             NULL};

static bool matches(const char *const *patterns, const char *path, unsigned wanted)
{
    for (; *patterns != NULL; patterns++)
        if (mb_glob(*patterns, path) & wanted)
            return true;
    return false;
}

/* The path relative to the home; NULL if it is not inside it. */
static const char *in_home(const struct mb_world *world, const struct mb_change *change)
{
    const char *rest = world->home != NULL ? mb_path_beneath(change->path, world->home) : NULL;
    return rest != NULL && rest[0] == '/' ? rest + 1 : NULL;
}

static mb_strings real_places(const struct mb_world *world, const char *const *patterns)
{
    struct mb_arena *arena = world->arena;
    mb_strings places = {0};
    for (; world->home != NULL && *patterns != NULL; patterns++) {
        mb_strings way = {0};
        const char *name = mb_arena_copy_bytes(arena, *patterns, strcspn(*patterns, "*"));
        mb_home_show(arena, world->home, mb_path_join(arena, world->home, name), &way);
        if (way.count > 1)
            MB_PUSH(arena, &places, way.items[way.count - 1]);
    }
    return places;
}

void mb_startup_follow_links(struct mb_world *world)
{
    world->linked_access = real_places(world, grants_access);
    world->linked_login = real_places(world, runs_at_login);
}

static bool is_in_any(const mb_strings *places, const struct mb_change *change)
{
    MB_EACH(place, places)
        if (mb_path_beneath(change->path, *place) != NULL ||
            (S_ISLNK(change->own.st_mode) && mb_path_beneath(*place, change->path) != NULL))
            return true;
    return false;
}

static const char *effect_at_login(const struct mb_world *world, const struct mb_change *change)
{
    const char *name = in_home(world, change);
    /* A link such as ~/.config would supply all the names beneath it. */
    unsigned wanted = MB_GLOB_COVERS | (S_ISLNK(change->own.st_mode) ? MB_GLOB_DEEPER : 0);
    if (name == NULL || change->own.st_mode == 0 || change->kind == MB_UNCHANGED)
        return NULL;
    if (matches(grants_access, name, wanted) || is_in_any(&world->linked_access, change))
        return "grants access";
    if (matches(runs_at_login, name, wanted) || is_in_any(&world->linked_login, change))
        return "runs at login";
    return NULL;
}

static bool is_on_path(const struct mb_world *world, const struct mb_change *change)
{
    const char *search = getenv("PATH");
    /* The usual ~/.profile adds these two once they exist. */
    return strstr(mb_arena_format(world->arena, ":%s:%s/bin:%s/.local/bin:",
                                  search != NULL ? search : "", world->home, world->home),
                  mb_arena_format(world->arena,
                                  ":%s:", mb_path_parent(world->arena, change->path))) != NULL;
}

const char *mb_change_effect(const struct mb_world *world, const struct mb_change *change)
{
    const char *name = in_home(world, change), *effect = effect_at_login(world, change);
    if (world->home == NULL || change->own.st_mode == 0 || S_ISDIR(change->own.st_mode) ||
        change->kind == MB_UNCHANGED)
        return NULL;
    if (effect != NULL)
        return effect;
    if (name != NULL && (matches(mb_shell_files, name, MB_GLOB_COVERS) ||
                         matches(runs_in_shells, name, MB_GLOB_COVERS)))
        return "runs in each new shell";
    if (matches(names_commands, name != NULL ? name : change->path + 1, MB_GLOB_COVERS))
        return "may run commands later";
    return is_on_path(world, change) ? "runs later, from PATH" : NULL;
}

bool mb_change_needs_naming(const struct mb_world *world, const struct mb_change *change)
{
    return !mb_same_type(change->own.st_mode, change->real.st_mode) &&
           effect_at_login(world, change) != NULL;
}
