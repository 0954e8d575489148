/* The order in which a policy is made, and the rules that follow from the others. */
#include "core/config/compile/internal.h"

#include "base/prefix.h"
#include "base/text.h"
#include "core/vfs/ptys.h"

#include <stdlib.h>

static const struct mb_loc own_files = {"(built in: mapbox trusts this file)"};

static bool has_writable_parent(const struct mb_policy *policy, const struct mb_node *node)
{
    return node->parent == NULL || mb_decide_node(policy, node->parent).rights & MB_WRITE;
}

static bool outer_writes(const struct mb_compiler *compiler, const struct mb_node *node)
{
    return mb_decide_node(compiler->outer->policy, node).rights & MB_WRITE;
}

/* An output in a directory that cannot be written is a single file. */
static void mark_single(struct mb_compiler *compiler, const struct mb_output *output)
{
    struct mb_node *node = output->node;
    struct mb_verdict verdict = mb_decide_node(compiler->policy, node);
    if (!(verdict.rights & MB_WRITE) || verdict.redirected || node->kind == MB_SPECIAL ||
        has_writable_parent(compiler->policy, node) || node->parent->kind != MB_DIRECTORY ||
        (compiler->outer != NULL && !outer_writes(compiler, node)))
        return;
    if (node->kind != MB_DIRECTORY) {
        mb_policy_mark(node, MB_SINGLE);
        mb_policy_mark(node->parent, MB_PRIVATE_TEMPS);
    } else if (output->from_argument && node != compiler->cwd &&
               !mb_equal(mb_node_name(compiler->arena, node), compiler->home)) {
        mb_policy_mark(node, MB_MOVABLE);
    }
    if (compiler->box->traits.links)
        mb_policy_mark(node, MB_LINKABLE);
}

/* The box's `companion` lines, for a single file that an argument names. */
static void add_companions(struct mb_compiler *compiler, const struct mb_output *output)
{
    const struct mb_node *node = output->node;
    if (!output->from_argument || !(node->marks & MB_SINGLE))
        return;
    MB_EACH(line, &compiler->box->companions) {
        const char *mark = strchr(line->text, '%');
        const char *name = mb_arena_format(compiler->arena, "%.*s%s%s", (int)(mark - line->text),
                                           line->text, node->name, mark + 1);
        struct mb_node *companion = mb_link_chain_follow_path(
            compiler,
            mb_path_join(compiler->arena, mb_node_name(compiler->arena, node->parent), name));
        if (companion == NULL || compiler->chain.links.count > 0 ||
            (companion->kind != MB_REGULAR && companion->kind != MB_MISSING))
            continue;
        unsigned rights = mb_decide_node(compiler->policy, node).rights & (MB_READ | MB_WRITE);
        mb_policy_add(compiler->policy, companion,
                      (struct mb_rule){.at = line, .rights = (uint8_t)rights, .allow = true});
        mb_policy_mark(companion, MB_MOVABLE);
    }
}

static bool could_write(const struct mb_policy *policy, const struct mb_node *node)
{
    struct mb_verdict verdict = mb_decide_node(policy, node);
    return (verdict.rights | verdict.allowed_below) & MB_WRITE;
}

static void protect(struct mb_compiler *compiler, const char *path)
{
    const struct mb_rule deny = {.at = &own_files, .rights = MB_WRITE};
    struct mb_node *node = path != NULL ? mb_link_chain_follow_path(compiler, path) : NULL;
    if (node == NULL || compiler->chain.in_process != NULL || node->kind == MB_SPECIAL)
        return;
    if (node->marks & MB_SINGLE)
        MB_PUSH(compiler->arena, &compiler->grant->dropped,
                mb_arena_format(compiler->arena, "writing to %s was not granted: mapbox trusts it",
                                path));
    if (could_write(compiler->policy, node))
        mb_policy_add(compiler->policy, node, deny);
    MB_EACH(followed, &compiler->chain.links)
        if (mb_decide_node(compiler->policy, followed->link).rights & MB_WRITE)
            mb_policy_add(compiler->policy, followed->link, deny);
}

static bool writes_files(const struct mb_compiler *compiler)
{
    MB_EACH(output, &compiler->outputs)
        if (output->node->kind != MB_SPECIAL)
            return true;
    MB_EACH(line, &compiler->box->paths)
        if (line->allow && line->rights & MB_WRITE && line->name.pattern != NULL)
            return true;
    return false;
}

static void protect_trusted(struct mb_compiler *compiler, struct mb_config *config)
{
    if (!writes_files(compiler))
        return;
    mb_strings trusted = mb_config_trusted(compiler->arena, config);
    MB_EACH(path, &trusted)
        protect(compiler, *path);
    protect(compiler, compiler->dirs->state_home);
    protect(compiler, compiler->dirs->share);
    /* In a build tree this is a link to the sources. */
    protect(compiler, mb_path_join(compiler->arena, compiler->dirs->share, "python"));
    const char *helpers = mb_helpers_directory(compiler->arena, compiler->dirs);
    protect(compiler, helpers);
    char self[PATH_MAX];
    if (realpath("/proc/self/exe", self) == NULL)
        return;
    /* A run that a program in libexec/mapbox starts must protect those in bin too. */
    if (mb_path_beneath(self, helpers) != NULL)
        snprintf(self, sizeof self, "%s",
                 mb_mapbox_under(compiler->arena, mb_dirs_prefix(compiler->arena, compiler->dirs)));
    protect(compiler, self);
    mb_path_pop(self);
    protect(compiler, mb_path_join(compiler->arena, self, "mapbox"));
    protect(compiler, mb_path_join(compiler->arena, self, "mapbox-cgi"));
}

static const char *resolved(struct mb_compiler *compiler, const struct mb_name *name)
{
    struct mb_node *node = mb_link_chain_follow(compiler, name);
    return node != NULL ? mb_node_name(compiler->arena, node) : "";
}

static int grant_lines(struct mb_compiler *compiler, struct mb_err *err)
{
    const struct mb_box *box = compiler->box;
    mb_link_chain_start(compiler);
    mb_grant_processes(compiler);
    if (compiler->dirs->home != NULL)
        compiler->real_home = resolved(compiler, &(struct mb_name){.path = compiler->dirs->home});
    compiler->home =
        box->home && box->home->origin != MB_SCRATCH ? resolved(compiler, box->home) : "";

    MB_EACH(line, &box->paths)
        mb_grant_path(compiler, line);
    MB_EACH(line, &box->renames)
        MB_TRY(mb_grant_rename(compiler, line, err));
    mb_grant_network(compiler);
    mb_grant_descriptors(compiler);
    MB_EACH(output, &compiler->outputs)
        mark_single(compiler, output);
    MB_EACH(output, &compiler->outputs)
        add_companions(compiler, output);
    return 0;
}

/* A context holds back changes to real files, so a box that can make none has no use for one. */
static unsigned features_of(const struct mb_compiler *compiler)
{
    const unsigned context = mb_feature_bit(MB_FEATURE_CONTEXT);
    unsigned features = mb_features_granted(&compiler->box->features, context);
    bool writes = mb_written_directories(compiler->arena, compiler->policy).count > 0;
    return writes ? features : features & ~context;
}

/* These names get no rule: core/vfs/ptys.h says what they lead to. */
static void show_pty_names(struct mb_compiler *compiler, unsigned features)
{
    if (!(features & mb_feature_bit(MB_FEATURE_PTY)))
        return;
    struct mb_node *directory = mb_grant_built_in(compiler, MB_PTS, 0, NULL);
    if (directory != NULL && directory->kind == MB_DIRECTORY)
        mb_policy_mark(directory, MB_TRAVERSABLE | MB_OPENABLE);
    (void)mb_policy_node(compiler->policy, MB_PTMX);
}

/* The kernel finds no private file under a name in /tmp, so making one ends the untrapped reading.
 * Programs that go by TMPDIR are spared that: theirs can be given a real path. */
static void tolerate_metadata(struct mb_compiler *compiler)
{
    compiler->policy->tolerates_metadata = true;
    if (mb_decide(compiler->policy, "/").rights & MB_WRITE)
        return;
    compiler->scratch = MB_OWN_SCRATCH;
    mb_policy_mark(mb_policy_node(compiler->policy, MB_OWN_SCRATCH), MB_TEMPORARY);
}

int mb_grant_make(struct mb_arena *arena, const struct mb_dirs *dirs, struct mb_config *config,
                  const struct mb_command *command, const struct mb_box *box,
                  struct mb_grant *grant, struct mb_err *err)
{
    *grant = (struct mb_grant){.policy = mb_policy_new(arena)};
    struct mb_compiler compiler = {arena, dirs, command, box, grant, grant->policy};
    for (int fd = 0; fd <= 2; fd++)
        mb_inherited_add(arena, &grant->inherited, fd);
    MB_TRY(grant_lines(&compiler, err));
    MB_TRY(mb_grant_program(&compiler, err));
    protect_trusted(&compiler, config);
    mb_grant_display(&compiler);
    grant->features = features_of(&compiler);
    show_pty_names(&compiler, grant->features);

    mb_grant_build_needs(&compiler);
    mb_grant_scratch(&compiler);
    if (box->tolerates_metadata)
        tolerate_metadata(&compiler);
    if (compiler.home[0] == '\0')
        compiler.home = mb_grant_scratch_home(&compiler);
    mb_grant_accounts(&compiler);
    mb_grant_environment(&compiler);
    return 0;
}

int mb_grant_child(struct mb_arena *arena, const struct mb_dirs *dirs,
                   const struct mb_command *command, const struct mb_box *box,
                   const struct mb_grant *outer, struct mb_grant *grant, struct mb_err *err)
{
    *grant = (struct mb_grant){.policy = mb_policy_new(arena)};
    struct mb_compiler compiler = {arena, dirs, command, box, grant, grant->policy, outer};
    mb_grant_inheritance(&compiler);
    MB_TRY(grant_lines(&compiler, err));
    /* A program among the parent's private files has no real name, and needs no grant. */
    (void)mb_grant_program(&compiler, err);
    grant->features = features_of(&compiler) & outer->features;
    show_pty_names(&compiler, outer->features);
    return 0;
}
