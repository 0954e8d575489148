/* usage: differential-oracle BOX PROGRAM
 *
 * Makes the policy that `mapbox run --box BOX PROGRAM` would, and answers questions about it.
 * A question is a path and a layer, each ended by a NUL; the layer is empty for a real file.
 * An answer is a line of numbers, in the order of oracle.py, and a rename's target with a NUL. */
#include "cli/run/run.h"

#include <stdlib.h>

static bool shows(struct mb_verdict verdict, enum mb_kind kind)
{
    mb_decide_kind(&verdict, kind);
    return mb_verdict_is_visible(&verdict, kind);
}

static void answer(struct mb_policy *policy, const char *path, const char *layer)
{
    struct mb_verdict verdict =
        layer[0] == '\0' ? mb_decide(policy, path)
                         : mb_decide_private(policy, mb_policy_node(policy, layer), path);
    static const struct mb_node no_node;
    static const struct mb_redirect no_redirect;
    const struct mb_node *node = verdict.node != NULL ? verdict.node : &no_node;
    const struct mb_redirect *redirect = node->redirect != NULL ? node->redirect : &no_redirect;
    bool reserved = node->redirect != NULL || verdict.special_below ||
                    node->allowed_below & MB_WRITE ||
                    (node->kind == MB_DIRECTORY && node->marks & MB_TRAVERSABLE);
    printf("%u %u %u %d %d %d %d %d %d %d %d %d %d %u\n%s%c", verdict.rights, verdict.denied,
           verdict.lent, (int)verdict.entry, shows(verdict, MB_DIRECTORY),
           shows(verdict, MB_SYMLINK), verdict.openable, verdict.immovable,
           verdict.in_denied_pattern, verdict.special_below, (node->marks & MB_PRIVATE_TEMPS) != 0,
           (node->marks & MB_TEMPORARY) != 0, reserved, redirect->modes,
           redirect->target != NULL ? redirect->target : "", '\0');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return MB_EXIT_ERROR;
    MB_SCOPED_ARENA(arena);
    static struct mb_err err;
    struct mb_request request = {.argv = (const char *const *)argv + 2, .options.box = argv[1]};
    struct mb_run_spec spec;
    if (mb_run_spec_make(&arena, &request, &spec, &err) < 0) {
        mb_err_print(&err, stderr);
        return MB_EXIT_ERROR;
    }
    puts("ready");
    fflush(stdout);

    char *path = NULL, *layer = NULL;
    size_t path_room = 0, layer_room = 0;
    while (getdelim(&path, &path_room, '\0', stdin) > 0 &&
           getdelim(&layer, &layer_room, '\0', stdin) > 0)
        answer(spec.grant.policy, path, layer);
    free(path);
    free(layer);
    return 0;
}
