/* The order in which a policy is made, and the rules that follow from the others. */
#include "core/config/compile/internal.h"

#include "base/text.h"

#include <stdlib.h>

static const struct mb_loc own_files = {"(built in: mapbox trusts this file)"};

static bool has_writable_parent(const struct mb_policy *policy, const struct mb_node *node)
{
    return node->parent == NULL || mb_decide_node(policy, node->parent).rights & MB_WRITE;
}

static bool outer_writes(const struct mb_maker *maker, const struct mb_node *node)
{
    return mb_decide_node(maker->outer->policy, node).rights & MB_WRITE;
}

/* An output in a directory that cannot be written is a single file. */
static void mark_single(struct mb_maker *maker, const struct mb_output *output)
{
    struct mb_node *node = output->node;
    struct mb_verdict verdict = mb_decide_node(maker->policy, node);
    if (!(verdict.rights & MB_WRITE) || verdict.diverted || node->kind == MB_SPECIAL ||
        has_writable_parent(maker->policy, node) || node->parent->kind != MB_DIRECTORY ||
        (maker->outer != NULL && !outer_writes(maker, node)))
        return;
    if (node->kind != MB_DIRECTORY) {
        mb_policy_mark(node, MB_SINGLE);
        mb_policy_mark(node->parent, MB_SIBLINGS);
    } else if (output->from_argument && node != maker->cwd &&
               !mb_equal(mb_node_name(maker->arena, node), maker->home)) {
        mb_policy_mark(node, MB_MOVABLE);
    }
    if (maker->box->traits.links)
        mb_policy_mark(node, MB_LINKABLE);
}

/* The box's `companion` lines, for a single file that an argument names. */
static void add_companions(struct mb_maker *maker, const struct mb_output *output)
{
    const struct mb_node *node = output->node;
    if (!output->from_argument || !(node->marks & MB_SINGLE))
        return;
    MB_EACH(line, &maker->box->companions) {
        const char *mark = strchr(line->text, '%');
        const char *name = mb_format(maker->arena, "%.*s%s%s", (int)(mark - line->text), line->text,
                                     node->name, mark + 1);
        struct mb_node *companion = mb_follow_path(
            maker, mb_path_join(maker->arena, mb_node_name(maker->arena, node->parent), name));
        if (companion == NULL || maker->trail.hops.count > 0 ||
            (companion->kind != MB_REGULAR && companion->kind != MB_MISSING))
            continue;
        unsigned rights = mb_decide_node(maker->policy, node).rights & (MB_READ | MB_WRITE);
        mb_policy_add(maker->policy, companion,
                      (struct mb_rule){.at = line, .rights = (uint8_t)rights, .allow = true});
        mb_policy_mark(companion, MB_MOVABLE);
    }
}

static bool could_write(const struct mb_policy *policy, const struct mb_node *node)
{
    struct mb_verdict verdict = mb_decide_node(policy, node);
    return (verdict.rights | verdict.allowed_below) & MB_WRITE;
}

static void protect(struct mb_maker *maker, const char *path)
{
    const struct mb_rule deny = {.at = &own_files, .rights = MB_WRITE};
    struct mb_node *node = path != NULL ? mb_follow_path(maker, path) : NULL;
    if (node == NULL || maker->trail.in_process != NULL || node->kind == MB_SPECIAL)
        return;
    if (node->marks & MB_SINGLE)
        MB_PUSH(maker->arena, &maker->grant->dropped,
                mb_format(maker->arena, "writing to %s was not granted: mapbox trusts it", path));
    if (could_write(maker->policy, node))
        mb_policy_add(maker->policy, node, deny);
    MB_EACH(hop, &maker->trail.hops)
        if (mb_decide_node(maker->policy, hop->link).rights & MB_WRITE)
            mb_policy_add(maker->policy, hop->link, deny);
}

static bool writes_files(const struct mb_maker *maker)
{
    MB_EACH(output, &maker->outputs)
        if (output->node->kind != MB_SPECIAL)
            return true;
    MB_EACH(line, &maker->box->paths)
        if (line->allow && line->rights & MB_WRITE && line->name.pattern != NULL)
            return true;
    return false;
}

static void protect_trusted(struct mb_maker *maker, struct mb_config *config)
{
    if (!writes_files(maker))
        return;
    mb_strings trusted = mb_config_trusted(maker->arena, config);
    MB_EACH(path, &trusted)
        protect(maker, *path);
    protect(maker, maker->places->state_home);
    protect(maker, mb_helpers_directory(maker->arena, maker->places));
    char self[PATH_MAX];
    if (realpath("/proc/self/exe", self) == NULL)
        return;
    protect(maker, self);
    mb_path_pop(self);
    protect(maker, mb_path_join(maker->arena, self, "mapbox"));
    protect(maker, mb_path_join(maker->arena, self, "mapbox-cgi"));
}

static const char *resolved(struct mb_maker *maker, const struct mb_name *name)
{
    struct mb_node *node = mb_follow(maker, name);
    return node != NULL ? mb_node_name(maker->arena, node) : "";
}

static int grant_lines(struct mb_maker *maker, struct mb_err *err)
{
    const struct mb_box *box = maker->box;
    mb_trail_start(maker);
    mb_grant_processes(maker);
    if (maker->places->home != NULL)
        maker->real_home = resolved(maker, &(struct mb_name){.path = maker->places->home});
    maker->home = box->home && box->home->origin != MB_SCRATCH ? resolved(maker, box->home) : "";

    MB_EACH(line, &box->paths)
        mb_grant_path(maker, line);
    MB_EACH(line, &box->renames)
        MB_TRY(mb_grant_rename(maker, line, err));
    mb_grant_network(maker);
    mb_grant_descriptors(maker);
    MB_EACH(output, &maker->outputs)
        mark_single(maker, output);
    MB_EACH(output, &maker->outputs)
        add_companions(maker, output);
    return 0;
}

int mb_grant_make(struct mb_arena *arena, const struct mb_places *places, struct mb_config *config,
                  const struct mb_command *command, const struct mb_box *box,
                  struct mb_grant *grant, struct mb_err *err)
{
    *grant = (struct mb_grant){.policy = mb_policy_new(arena)};
    struct mb_maker maker = {arena, places, command, box, grant, grant->policy};
    for (int fd = 0; fd <= 2; fd++)
        mb_hold(arena, &grant->held, fd);
    MB_TRY(grant_lines(&maker, err));
    MB_TRY(mb_grant_program(&maker, err));
    protect_trusted(&maker, config);
    mb_grant_display(&maker);

    mb_grant_scratch(&maker);
    if (maker.home[0] == '\0')
        maker.home = mb_grant_scratch_home(&maker);
    mb_grant_accounts(&maker);
    mb_grant_environment(&maker);
    return 0;
}

int mb_grant_child(struct mb_arena *arena, const struct mb_places *places,
                   const struct mb_command *command, const struct mb_box *box,
                   const struct mb_grant *outer, struct mb_grant *grant, struct mb_err *err)
{
    *grant = (struct mb_grant){.policy = mb_policy_new(arena)};
    struct mb_maker maker = {arena, places, command, box, grant, grant->policy, outer};
    mb_grant_inheritance(&maker);
    MB_TRY(grant_lines(&maker, err));
    /* A program among the parent's private files has no real name, and needs no grant. */
    (void)mb_grant_program(&maker, err);
    return 0;
}
