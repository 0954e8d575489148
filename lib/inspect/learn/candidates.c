/* A class that may use the display is proposed only for a program that did. */
#include "inspect/learn/candidates.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

struct builder {
    const struct mb_invocation *invocation;
    const struct mb_needs *needs;
    mb_candidates candidates;
    mb_strings inputs, outputs;
    const char *reads, *writes; /* those two, as arguments */
};

const char *mb_learn_type_text(struct mb_arena *arena, const char *name,
                               const mb_strings *arguments)
{
    const char *text = "";
    MB_EACH(argument, arguments)
        text = mb_arena_format(arena, "%s%s%s", text, argument > arguments->items ? "," : "",
                               *argument);
    return mb_arena_format(arena, "%s(%s)", name, text);
}

/* The arguments end with NULL. */
static void candidate(struct builder *builder, const char *class_name, const char *const *arguments)
{
    struct mb_candidate made = {class_name};
    for (; *arguments != NULL; arguments++)
        MB_PUSH(builder->invocation->arena, &made.arguments, *arguments);
    MB_PUSH(builder->invocation->arena, &builder->candidates, made);
}
#define PROPOSE(builder, class_name, ...) \
    candidate(builder, class_name, (const char *[]){__VA_ARGS__, NULL})

static void add_once(struct mb_arena *arena, mb_strings *list, const char *text)
{
    MB_EACH(known, list)
        if (mb_equal(*known, text))
            return;
    MB_PUSH(arena, list, text);
}

static const char *generalise_directory(const struct builder *builder, const char *path)
{
    return mb_learn_generalise_paths(builder->invocation, &(mb_strings){&path, 1}, NULL);
}

/* A type pairs each of its hosts with each of its ports, so it takes the peers of only one port. */
static bool generalise_peers(const struct builder *builder, enum mb_direction direction,
                             const char **hosts, const char **port)
{
    const struct mb_invocation *invocation = builder->invocation;
    mb_strings names = {0}, ports = {0};
    MB_EACH(contact, &builder->needs->contacts) {
        if (contact->direction != direction || contact->protocol != MB_TCP ||
            (ports.count > 0 && !mb_equal(ports.items[0], contact->port)))
            continue;
        add_once(invocation->arena, &names, contact->host);
        add_once(invocation->arena, &ports, contact->port);
    }
    *hosts = mb_learn_generalise_words(invocation, &names, direction == MB_CONNECT ? "%H" : NULL);
    *port = mb_learn_generalise_words(invocation, &ports, direction == MB_CONNECT ? "%P" : NULL);
    return ports.count > 0;
}

static bool is_system_file(const struct mb_need *need)
{
    return !(need->rights & MB_WRITE) && mb_path_beneath(need->path, "/etc") != NULL;
}

/* The innermost directory that holds every file; NULL if there is none to give to one program. */
static const char *common_directory(const struct builder *builder)
{
    char *common = NULL;
    MB_EACH(need, &builder->needs->files) {
        if (is_system_file(need))
            continue;
        if (common == NULL && need->kind == MB_DIRECTORY)
            common = mb_arena_copy(builder->invocation->arena, need->path);
        else if (common == NULL)
            common = mb_path_parent(builder->invocation->arena, need->path);
        while (mb_path_beneath(need->path, common) == NULL)
            mb_path_pop(common);
    }
    return common != NULL && !mb_learn_is_shared_place(builder->invocation, common) ? common : NULL;
}

/* A server's children get its homedir and none of its extra rules. */
static void propose_server(struct builder *builder)
{
    const char *hosts, *port, *common = common_directory(builder);
    if (!generalise_peers(builder, MB_ACCEPT, &hosts, &port))
        return;
    if (builder->needs->helpers.count == 0 || builder->needs->files.count == 0)
        PROPOSE(builder, "netserver", builder->writes, hosts, port);
    else if (common != NULL && builder->outputs.count > 0)
        PROPOSE(builder, "netserver", generalise_directory(builder, common), hosts, port);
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

static void propose_shell(struct builder *builder)
{
    const struct mb_invocation *invocation = builder->invocation;
    mb_strings directories = {0};
    MB_EACH(helper, &builder->needs->helpers)
        add_once(invocation->arena, &directories, mb_path_parent(invocation->arena, helper->path));
    PROPOSE(builder, "shell", mb_learn_generalise_paths(invocation, &directories, NULL), "", "",
            builder->writes);
}

/* Its homedir is where it may run what it has built; when that is empty, its scratch space is. */
static void propose_compiler(struct builder *builder)
{
    const struct mb_invocation *invocation = builder->invocation;
    const char *home = NULL;
    mb_strings outputs = {0};
    MB_EACH(need, &builder->needs->files) {
        if (home == NULL && need->rights & MB_EXEC && need->kind == MB_DIRECTORY &&
            !builder->needs->runs_scratch)
            home = need->path;
        else if (need->rights & MB_WRITE)
            MB_PUSH(invocation->arena, &outputs, need->path);
    }
    PROPOSE(builder, "compiler", home != NULL ? generalise_directory(builder, home) : "",
            builder->reads, "", mb_learn_generalise_paths(invocation, &outputs, NULL));
}

static void propose_windowed(struct builder *builder)
{
    const char *hosts, *port;
    bool connects = generalise_peers(builder, MB_CONNECT, &hosts, &port);
    PROPOSE(builder, "applet", hosts, port, builder->reads);
    if (builder->outputs.count > 0)
        PROPOSE(builder, "editor", "", builder->writes);
    if (builder->needs->helpers.count == 0)
        return;
    PROPOSE(builder, "viewer", "", builder->reads);
    if (connects)
        PROPOSE(builder, "browser", "", builder->reads, hosts, port);
}

mb_candidates mb_learn_candidates(const struct mb_invocation *invocation,
                                  const struct mb_needs *needs, const char *program)
{
    struct builder builder = {invocation, needs};
    bool writes_directory = false, runs = needs->helpers.count > 0 || needs->runs_scratch;
    MB_EACH(need, &needs->files) {
        bool writes = need->rights & MB_WRITE, is_directory = need->kind == MB_DIRECTORY;
        if (writes)
            MB_PUSH(invocation->arena, &builder.outputs, need->path);
        if (writes ? need->is_input && !is_directory : need->rights & MB_READ)
            MB_PUSH(invocation->arena, &builder.inputs, need->path);
        writes_directory = writes_directory || (writes && is_directory && !need->is_moved);
        runs = runs || need->rights & MB_EXEC;
    }
    builder.reads = mb_learn_generalise_paths(invocation, &builder.inputs, &builder.outputs);
    builder.writes = mb_learn_generalise_paths(invocation, &builder.outputs, NULL);

    const char *hosts, *port;
    candidate(&builder, "filter", (const char *[]){NULL});
    PROPOSE(&builder, "reader", builder.reads);
    if (writes_directory && builder.outputs.count == 1 && !needs->uses_home)
        PROPOSE(&builder, "maintainer", builder.writes);
    if (builder.outputs.count > 0)
        PROPOSE(&builder, "transformer", builder.reads, builder.writes);
    if (generalise_peers(&builder, MB_CONNECT, &hosts, &port))
        PROPOSE(&builder, "netclient", hosts, port, builder.writes);
    propose_server(&builder);
    if (needs->display)
        propose_windowed(&builder);
    if (needs->helpers.count > 0 && is_shell(program))
        propose_shell(&builder);
    if (runs)
        propose_compiler(&builder);
    return builder.candidates;
}
