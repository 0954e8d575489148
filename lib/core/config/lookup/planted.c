/* Symbolic links in a claim's paths. A .mapcap entry accepts such a path by its text, so a program
 * that had planted a link along it in an earlier run could reach any file. Such a claim is
 * refused. */
#include "base/fd.h"
#include "base/path.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "core/config/lookup/internal.h"

/* The first link in `path` that ends after its first `trusted` bytes; NULL if there is none. */
static const char *first_link(struct mb_arena *arena, const char *path, size_t trusted)
{
    const char *rest = path + trusted;
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        const char *prefix = mb_arena_copy_bytes(arena, path, (size_t)(rest - path));
        struct stat status;
        if (lstat(prefix, &status) < 0)
            return NULL;
        if (S_ISLNK(status.st_mode))
            return prefix;
    }
    return NULL;
}

int mb_claim_distrust_links(struct mb_arena *arena, const struct mb_facts *facts,
                            struct mb_item *item, struct mb_err *err)
{
    struct mb_name name;
    if (item->origin != MB_WRITTEN)
        return 0;
    MB_TRY(mb_item_name(arena, *item, &name, err));
    bool absolute = name.path[0] == '/';
    if (!absolute && facts->cwd == NULL)
        return 0;
    const char *path = mb_path_join(arena, facts->cwd, name.path);
    if (mb_system_directory(mb_path_normalise(arena, path)))
        return 0;

    const char *start = absolute ? facts->home : facts->cwd;
    size_t trusted = start != NULL && mb_path_beneath(path, start) != NULL ? strlen(start) : 0;
    const char *link = first_link(arena, path, trusted);
    if (link != NULL)
        return mb_refuse(err, *item->at, "a provider's claim may not lead through the link %s",
                         link);
    /* A link could still appear before the policy is compiled. With this origin, the compiler drops
     * a grant that leads through one. */
    item->origin = MB_PLACE;
    item->typed = absolute ? (uint32_t)trusted : 0;
    return 0;
}
