/* A program can tell the view from the real files in two ways. Its user namespace maps one user and
 * one group, so every other id reads as 65534 and cannot be written back. And a directory that is
 * not bound whole is a mirror (core/kernel/view.h), which has its own device and mode, and lags
 * behind the real one. Only the top of each grant is looked at here: no tree is scanned. */
#include "cli/run/fidelity.h"

#include "base/fd.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "cli/run/makefiles.h"
#include "cli/run/outside.h"
#include "core/launch/contexts.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/xattr.h>

/* How much of a program is searched for the library's name. An ELF file names its libraries near
 * its start. */
enum { SEARCHED_BYTES = 1 << 20 };

/* All that the box's lines allow on the node itself. */
static unsigned rights_named(const struct mb_node *node)
{
    unsigned rights = 0;
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (rule->allow && rule->at != &mb_own_program)
            rights |= rule->rights;
    return rights;
}

static bool is_mirror(const struct mb_policy *policy, const char *path)
{
    struct mb_verdict verdict = mb_decide(policy, path);
    return mb_plan_mirrors(policy, &verdict);
}

static const char *mirror_shows(const struct mb_run_spec *spec, const struct mb_node *node,
                                const char *path)
{
    const struct mb_policy *policy = spec->grant.policy;
    if (node->marks & MB_MOVABLE)
        return "is a directory that may be moved or removed";
    if (node->kind == MB_DIRECTORY)
        return is_mirror(policy, path) ? "is a directory that is not granted whole" : NULL;
    if (!is_mirror(policy, mb_path_parent(spec->arena, path)))
        return NULL;
    if (node->marks & MB_SINGLE)
        return "is a single file that may be written";
    return node->kind == MB_MISSING ? "is a single name that may appear during the run"
                                    : "is a single file that may be replaced during the run";
}

static const char *ids_show(const char *path)
{
    struct stat status;
    bool maps_all = geteuid() == 0 && prctl(PR_CAPBSET_READ, (long)CAP_SETUID, 0L, 0L, 0L) == 1 &&
                    prctl(PR_CAPBSET_READ, (long)CAP_SETGID, 0L, 0L, 0L) == 1;
    if (maps_all || lstat(path, &status) < 0)
        return NULL;
    if (status.st_uid != geteuid())
        return "belongs to another user";
    if (status.st_gid != getegid())
        return "belongs to a second group";
    if (lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0 ||
        lgetxattr(path, "system.posix_acl_default", NULL, 0) > 0)
        return "has an access list";
    return NULL;
}

const struct mb_loc mb_toolchain_rule = {"(workspace: a toolchain on PATH)"};

static bool is_toolchain(const struct mb_node *node)
{
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next)
        if (rule->at == &mb_toolchain_rule)
            return true;
    return false;
}

/* Devices, and what is installed: the system's software and mapbox's own helpers. */
static bool stays_put(const struct mb_node *node, const char *path, const char *helpers)
{
    if (node->kind == MB_SPECIAL || mb_path_beneath(path, "/proc") != NULL ||
        (node->kind == MB_MISSING && mb_system_file(path) && mb_starts_with(path, "/dev/")))
        return true;
    return !(rights_named(node) & MB_WRITE) &&
           (mb_system_file(path) || mb_path_beneath(path, helpers) != NULL || is_toolchain(node));
}

static const char *grants_show(const struct mb_run_spec *spec)
{
    const struct mb_policy *policy = spec->grant.policy;
    const char *helpers = mb_helpers_directory(spec->arena, &spec->dirs);
    char path[PATH_MAX];
    if (realpath(helpers, path) != NULL)
        helpers = mb_arena_copy(spec->arena, path);
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        if (rights_named(node) == 0 || !mb_node_path(node, path) || stays_put(node, path, helpers))
            continue;
        const char *how = mirror_shows(spec, node, path);
        if (how != NULL || (how = ids_show(path)) != NULL)
            return mb_arena_format(spec->arena, "%s %s", path, how);
    }
    return NULL;
}

/* A system file that the user names is data like any other, and may be replaced. */
static const char *arguments_show(const struct mb_run_spec *spec)
{
    MB_EACH(line, &spec->selected.box.paths) {
        char path[PATH_MAX];
        struct stat status;
        if (line->allow && line->name.origin == MB_ARGUMENT &&
            stat(line->name.path, &status) == 0 && S_ISREG(status.st_mode) &&
            realpath(line->name.path, path) != NULL &&
            is_mirror(spec->grant.policy, mb_path_parent(spec->arena, path)))
            return mb_arena_format(spec->arena,
                                   "%s is a single file that may be replaced during the run", path);
    }
    return NULL;
}

bool mb_names_hidden_file(const struct mb_run_spec *spec)
{
    if (!spec->selected.box.traits.declared)
        return false;
    for (const char *const *word = spec->command.argv + 1; *word != NULL; word++) {
        const char *equals = **word == '-' ? strchr(*word, '=') : NULL;
        char path[PATH_MAX];
        if (realpath(equals != NULL ? equals + 1 : *word, path) != NULL && !mb_system_file(path) &&
            !(mb_decide(spec->grant.policy, path).rights & MB_READ))
            return true;
    }
    return false;
}

static const char *box_shows(const struct mb_run_spec *spec)
{
    const struct mb_traits *traits = &spec->selected.box.traits;
    if (traits->owners)
        return "the program uses owners, groups or access lists, which a view would change";
    const char *how = grants_show(spec);
    if (how != NULL || (how = arguments_show(spec)) != NULL)
        return how;
    if (traits->declared && !traits->view)
        return "the monitor must see which hidden files the program asks for";
    how = mb_makefile_needs_monitor(spec);
    return how != NULL ? how : mb_outside_find_sign(spec);
}

static bool names_library(const char *text, size_t size)
{
    return memmem(text, size, "libmapbox", strlen("libmapbox")) != NULL ||
           memmem(text, size, "mapbox.jar", strlen("mapbox.jar")) != NULL;
}

static bool any_names_library(const char *const *texts)
{
    for (; *texts != NULL; texts++)
        if (names_library(*texts, strlen(*texts)))
            return true;
    return false;
}

static bool file_names_library(const char *path)
{
    MB_OWNED_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char *start = mb_heap_alloc(SEARCHED_BYTES, 1);
    ssize_t size = fd < 0 ? -1 : read(fd, start, SEARCHED_BYTES);
    bool named = size > 0 && names_library(start, (size_t)size);
    free(start);
    return named;
}

static bool holds_library(struct mb_arena *arena, const char *directory)
{
    return access(mb_path_join(arena, directory, "libmapbox.so.1"), F_OK) == 0 ||
           access(mb_path_join(arena, directory, "lib/libmapbox.so.1"), F_OK) == 0;
}

/* Does the box ask for contexts, or is there a sign that the program uses libmapbox's contexts? A
 * tool with a usage is known not to, and the library is at most its input. Every box can read the
 * system's directories, so a library there is a sign only if a rule spells out its name. */
static bool wants_contexts(const struct mb_run_spec *spec)
{
    const struct mb_box *box = &spec->selected.box;
    if (mb_contexts_barred(spec) != NULL)
        return false;
    if (box->features.allow[MB_FEATURE_CONTEXT] != NULL)
        return true;
    MB_EACH(line, &box->paths) {
        const char *path = line->name.path, *name = mb_path_base(path);
        if (!line->allow || (box->traits.declared && line->name.origin != MB_WRITTEN))
            continue;
        if (names_library(name, strlen(name)) ||
            (!box->traits.declared && !mb_system_file(path) && holds_library(spec->arena, path)))
            return true;
    }
    return !box->traits.declared && (any_names_library(spec->command.argv) ||
                                     any_names_library(spec->grant.environment.items) ||
                                     file_names_library(spec->command.real));
}

const char *mb_view_shows(const struct mb_run_spec *spec)
{
    /* A world hides ids under any plan, and the monitor must see each stat to say so. */
    if (spec->request->overlaid && !spec->selected.box.traits.owners)
        return NULL;
    const char *how = box_shows(spec);
    return how != NULL && !wants_contexts(spec) ? how : NULL;
}
