/* A class that may use the display is drafted only for a program that did. */
#include "learn/drafts.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

struct drafter {
    const struct mb_scene *scene;
    const struct mb_needs *needs;
    mb_drafts drafts;
    mb_strings inputs, outputs;
    const char *reads, *writes; /* those two, as arguments */
};

const char *mb_type_text(struct mb_arena *arena, const char *name, const mb_strings *arguments)
{
    const char *text = "";
    MB_EACH(argument, arguments)
        text = mb_format(arena, "%s%s%s", text, argument > arguments->items ? "," : "", *argument);
    return mb_format(arena, "%s(%s)", name, text);
}

/* The arguments end with NULL. */
static void draft(struct drafter *drafter, const char *class_name, const char *const *arguments)
{
    struct mb_draft made = {class_name};
    for (; *arguments != NULL; arguments++)
        MB_PUSH(drafter->scene->arena, &made.arguments, *arguments);
    MB_PUSH(drafter->scene->arena, &drafter->drafts, made);
}
#define DRAFT(drafter, class_name, ...) \
    draft(drafter, class_name, (const char *[]){__VA_ARGS__, NULL})

static void add_once(struct mb_arena *arena, mb_strings *list, const char *text)
{
    MB_EACH(known, list)
        if (mb_equal(*known, text))
            return;
    MB_PUSH(arena, list, text);
}

static const char *spell_directory(const struct drafter *drafter, const char *path)
{
    return mb_spell_paths(drafter->scene, &(mb_strings){&path, 1}, NULL);
}

/* A type pairs each of its hosts with each of its ports, so it takes the peers of only one port. */
static bool spell_peers(const struct drafter *drafter, enum mb_direction direction,
                        const char **hosts, const char **port)
{
    const struct mb_scene *scene = drafter->scene;
    mb_strings names = {0}, ports = {0};
    MB_EACH(contact, &drafter->needs->contacts) {
        if (contact->direction != direction || contact->protocol != MB_TCP ||
            (ports.count > 0 && !mb_equal(ports.items[0], contact->port)))
            continue;
        add_once(scene->arena, &names, contact->host);
        add_once(scene->arena, &ports, contact->port);
    }
    *hosts = mb_spell_words(scene, &names, direction == MB_CONNECT ? "%H" : NULL);
    *port = mb_spell_words(scene, &ports, direction == MB_CONNECT ? "%P" : NULL);
    return ports.count > 0;
}

static bool is_system_file(const struct mb_need *need)
{
    return !(need->rights & MB_WRITE) && mb_path_beneath(need->path, "/etc") != NULL;
}

/* The innermost directory that holds every file; NULL if there is none to give to one program. */
static const char *common_directory(const struct drafter *drafter)
{
    char *common = NULL;
    MB_EACH(need, &drafter->needs->files) {
        if (is_system_file(need))
            continue;
        if (common == NULL && need->kind == MB_DIRECTORY)
            common = mb_copy(drafter->scene->arena, need->path);
        else if (common == NULL)
            common = mb_path_parent(drafter->scene->arena, need->path);
        while (mb_path_beneath(need->path, common) == NULL)
            mb_path_pop(common);
    }
    return common != NULL && !mb_is_shared_place(drafter->scene, common) ? common : NULL;
}

/* A server's children get its homedir and none of its extra rules. */
static void draft_server(struct drafter *drafter)
{
    const char *hosts, *port, *common = common_directory(drafter);
    if (!spell_peers(drafter, MB_ACCEPT, &hosts, &port))
        return;
    if (drafter->needs->helpers.count == 0 || drafter->needs->files.count == 0)
        DRAFT(drafter, "netserver", drafter->writes, hosts, port);
    else if (common != NULL && drafter->outputs.count > 0)
        DRAFT(drafter, "netserver", spell_directory(drafter, common), hosts, port);
}

static bool is_shell(const char *program)
{
    char real[PATH_MAX];
    bool listed = false;
    for (const char *shell; !listed && (shell = getusershell()) != NULL;)
        listed = realpath(shell, real) != NULL && mb_equal(real, program);
    endusershell();
    return listed;
}

static void draft_shell(struct drafter *drafter)
{
    const struct mb_scene *scene = drafter->scene;
    mb_strings directories = {0};
    MB_EACH(helper, &drafter->needs->helpers)
        add_once(scene->arena, &directories, mb_path_parent(scene->arena, helper->path));
    DRAFT(drafter, "shell", mb_spell_paths(scene, &directories, NULL), "", "", drafter->writes);
}

/* Its homedir is where it may run what it has built; when that is empty, its scratch space is. */
static void draft_compiler(struct drafter *drafter)
{
    const struct mb_scene *scene = drafter->scene;
    const char *home = NULL;
    mb_strings outputs = {0};
    MB_EACH(need, &drafter->needs->files) {
        if (home == NULL && need->rights & MB_EXEC && need->kind == MB_DIRECTORY &&
            !drafter->needs->runs_scratch)
            home = need->path;
        else if (need->rights & MB_WRITE)
            MB_PUSH(scene->arena, &outputs, need->path);
    }
    DRAFT(drafter, "compiler", home != NULL ? spell_directory(drafter, home) : "", drafter->reads,
          "", mb_spell_paths(scene, &outputs, NULL));
}

static void draft_windowed(struct drafter *drafter)
{
    const char *hosts, *port;
    bool connects = spell_peers(drafter, MB_CONNECT, &hosts, &port);
    DRAFT(drafter, "applet", hosts, port, drafter->reads);
    if (drafter->outputs.count > 0)
        DRAFT(drafter, "editor", "", drafter->writes);
    if (drafter->needs->helpers.count == 0)
        return;
    DRAFT(drafter, "viewer", "", drafter->reads);
    if (connects)
        DRAFT(drafter, "browser", "", drafter->reads, hosts, port);
}

mb_drafts mb_draft_types(const struct mb_scene *scene, const struct mb_needs *needs,
                         const char *program)
{
    struct drafter drafter = {scene, needs};
    bool writes_directory = false, runs = needs->helpers.count > 0 || needs->runs_scratch;
    MB_EACH(need, &needs->files) {
        bool writes = need->rights & MB_WRITE, is_directory = need->kind == MB_DIRECTORY;
        if (writes)
            MB_PUSH(scene->arena, &drafter.outputs, need->path);
        if (writes ? need->is_input && !is_directory : need->rights & MB_READ)
            MB_PUSH(scene->arena, &drafter.inputs, need->path);
        writes_directory = writes_directory || (writes && is_directory && !need->is_moved);
        runs = runs || need->rights & MB_EXEC;
    }
    drafter.reads = mb_spell_paths(scene, &drafter.inputs, &drafter.outputs);
    drafter.writes = mb_spell_paths(scene, &drafter.outputs, NULL);

    const char *hosts, *port;
    draft(&drafter, "filter", (const char *[]){NULL});
    DRAFT(&drafter, "reader", drafter.reads);
    if (writes_directory && drafter.outputs.count == 1 && !needs->uses_home)
        DRAFT(&drafter, "maintainer", drafter.writes);
    if (drafter.outputs.count > 0)
        DRAFT(&drafter, "transformer", drafter.reads, drafter.writes);
    if (spell_peers(&drafter, MB_CONNECT, &hosts, &port))
        DRAFT(&drafter, "netclient", hosts, port, drafter.writes);
    draft_server(&drafter);
    if (needs->display)
        draft_windowed(&drafter);
    if (needs->helpers.count > 0 && is_shell(program))
        draft_shell(&drafter);
    if (runs)
        draft_compiler(&drafter);
    return drafter.drafts;
}
