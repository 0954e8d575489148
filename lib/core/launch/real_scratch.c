#include "core/launch/real_scratch.h"

#include "base/text.h"

/* `text` with `prefix` put in at `place`. */
static const char *insert(struct mb_arena *arena, const char *text, const char *place,
                          const char *prefix)
{
    return mb_arena_format(arena, "%.*s%s%s", (int)(place - text), text, prefix, place);
}

static void name_in_passwd(struct mb_run_spec *spec, const char *prefix)
{
    struct mb_node *node = mb_policy_node(spec->grant.policy, "/etc/passwd");
    if (node->redirect == NULL || node->redirect->target != NULL)
        return;
    struct mb_redirect redirect = *node->redirect;
    const char *field = strstr(redirect.content, ":" MB_OWN_SCRATCH ":");
    if (field == NULL)
        return;
    redirect.content = insert(spec->arena, redirect.content, field + 1, prefix);
    mb_policy_redirect(spec->grant.policy, node, redirect);
}

void mb_name_real_scratch(struct mb_run_spec *spec, const struct mb_vfs *vfs)
{
    MB_SCOPED_VNODE(scratch);
    snprintf(scratch.path, sizeof scratch.path, MB_OWN_SCRATCH);
    if (mb_vfs_lookup(vfs, &scratch) < 0 || vfs->scratch_path == NULL)
        return;
    MB_EACH(entry, &spec->grant.environment) {
        const char *value = *entry != NULL ? strchr(*entry, '=') + 1 : "";
        if (mb_equal(value, MB_OWN_SCRATCH))
            *entry = insert(spec->arena, *entry, value, vfs->scratch_path);
    }
    name_in_passwd(spec, vfs->scratch_path);
}
