/* From the very names that one run used to names that will do for the next. */
#include "inspect/learn/needs.h"

#include "base/text.h"

#include <stdlib.h>

/* How many files make a directory the thing that is meant. The current directory holds the user's
 * other work too, so it takes more, and they must be its own entries. */
enum { MANY_WRITTEN = 3, MANY_READ = 8, MANY_WRITTEN_HERE = 8, MANY_READ_HERE = 16 };

static bool is_cwd(const struct mb_invocation *invocation, const struct mb_use *use)
{
    return invocation->cwd != NULL && mb_equal(use->path, invocation->cwd);
}

static bool is_companion(const struct mb_invocation *invocation,
                         const struct mb_access_log *access_log, const struct mb_use *use)
{
    for (const char *const *ending = mb_companions; *ending != NULL; ending++) {
        if (!mb_ends_with(use->path, *ending))
            continue;
        size_t length = strlen(use->path) - strlen(*ending);
        const struct mb_use *single = mb_learn_log_find(
            access_log, mb_arena_copy_bytes(invocation->arena, use->path, length));
        if (single != NULL && single->rights & MB_WRITE && single->kind != MB_DIRECTORY)
            return true;
    }
    return false;
}

static struct mb_use *named_directory(const struct mb_invocation *invocation, struct mb_use *use,
                                      unsigned rights)
{
    for (struct mb_use *above = use; above != NULL; above = above->parent) {
        if (!above->named)
            continue;
        /* A "." on a command line mostly says where to read. */
        bool too_wide = mb_learn_is_shared_place(invocation, above->path) ||
                        (rights & MB_WRITE && is_cwd(invocation, above));
        return too_wide ? use : above;
    }
    return use;
}

/* A hidden directory, or one in ~/.config and its like, is one program's store, and the next run
 * will write other names there. Returns the outermost that holds `use`, or else `use`. */
static struct mb_use *store_of(const struct mb_invocation *invocation, struct mb_use *use)
{
    struct mb_use *store = use;
    for (struct mb_use *above = use->parent; above != NULL; above = above->parent) {
        if (mb_learn_is_shared_place(invocation, above->path) ||
            (invocation->cwd != NULL && mb_path_beneath(invocation->cwd, above->path)))
            break;
        const char *holder = above->parent->path;
        if (mb_path_base(above->path)[0] == '.' ||
            (mb_learn_is_shared_place(invocation, holder) &&
             mb_learn_is_personal(invocation, holder) && strstr(holder, "/.") != NULL))
            store = above;
    }
    return store;
}

/* Where a rule for `use` belongs; NULL if the rule for a neighbour brings it along. */
static struct mb_use *place_of(const struct mb_invocation *invocation,
                               const struct mb_access_log *access_log, struct mb_use *use)
{
    struct mb_use *made = mb_learn_outermost_made(use);
    unsigned rights = use->need | (made != NULL ? MB_WRITE : 0);
    use = made != NULL ? made : use;
    struct mb_use *place = named_directory(invocation, use, rights);
    if (!(rights & MB_WRITE) || use->parent == NULL || place != use)
        return place;
    if (!use->named && store_of(invocation, use) != use)
        return store_of(invocation, use);

    bool passing = !use->named && use->kind == MB_MISSING && use->left == MB_MISSING;
    if ((passing && use->parent->holds_output) || is_companion(invocation, access_log, use))
        return NULL;
    /* A rule for one name cannot foresee a random one, make a link, or remove a directory. */
    bool needs_directory = passing || (use->left == MB_SYMLINK && use->entry) ||
                           (!use->named && use->kind == MB_DIRECTORY && use->left == MB_MISSING);
    return needs_directory && !mb_learn_is_shared_place(invocation, use->parent->path) ? use->parent
                                                                                       : use;
}

/* Children come after their parents, so a need that moves up is not met again. */
static void move_needs(const struct mb_invocation *invocation,
                       const struct mb_access_log *access_log)
{
    MB_EACH(each, &access_log->uses) {
        struct mb_use *use = *each;
        unsigned need = use->need;
        struct mb_use *place = need != 0 ? place_of(invocation, access_log, use) : NULL;
        use->need = 0;
        if (place != NULL)
            place->need |= need;
    }
}

/* An output that is named after an argument is as good as named. */
static bool is_loose(const struct mb_use *use, unsigned right)
{
    if (!(use->need & right) || use->named)
        return false;
    const char *name = mb_path_base(use->path);
    size_t stem = strcspn(name + 1, ".") + 1;
    const struct mb_use *other = use->parent && use->parent->holds_named ? use->parent : NULL;
    for (other = other ? other->first_child : NULL; other != NULL; other = other->next_sibling)
        if (other->named && strncmp(mb_path_base(other->path), name, stem) == 0)
            return false;
    return true;
}

/* Returns how many loose files are at or beneath `use`. */
static size_t join_crowds(const struct mb_invocation *invocation, struct mb_use *use,
                          unsigned right)
{
    size_t files = 0, branches = 0;
    for (struct mb_use *child = use->first_child; child != NULL; child = child->next_sibling) {
        size_t count = join_crowds(invocation, child, right);
        files += count;
        branches += count > 0;
    }
    bool writes = right == MB_WRITE;
    bool crowded = is_cwd(invocation, use)
                       ? branches >= (writes ? MANY_WRITTEN_HERE : MANY_READ_HERE)
                       : branches > 1 && files >= (writes ? MANY_WRITTEN : MANY_READ);
    bool above_cwd =
        !is_cwd(invocation, use) && invocation->cwd && mb_path_beneath(invocation->cwd, use->path);
    if (crowded && !above_cwd && !mb_learn_is_shared_place(invocation, use->path))
        use->need |= right;
    return files + is_loose(use, right);
}

static bool leads_to_needs(const struct mb_use *use)
{
    for (use = use->first_child; use != NULL; use = use->next_sibling)
        if (use->need != 0 || leads_to_needs(use))
            return true;
    return false;
}

/* A link is needed if what it leads to is. The user's own may lead to what every program gets. */
static void keep_links(const struct mb_invocation *invocation,
                       const struct mb_access_log *access_log)
{
    MB_EACH(each, &access_log->uses) {
        struct mb_use *use = *each;
        char real[PATH_MAX];
        if (use->kind != MB_SYMLINK || use->need != 0 || mb_path_beneath(use->path, "/proc") ||
            realpath(use->path, real) == NULL)
            continue;
        const struct mb_use *target = mb_learn_log_find(access_log, real);
        bool needed = target != NULL && leads_to_needs(target);
        if (target != NULL && mb_learn_is_personal(invocation, use->path))
            needed = true;
        for (; target != NULL; target = target->parent)
            needed = needed || target->need != 0;
        use->need = needed ? MB_STAT : 0;
    }
}

static void list_needs(const struct mb_invocation *invocation, const struct mb_use *use,
                       unsigned above, struct mb_needs *needs)
{
    unsigned rights = use->need & MB_USE;
    /* No class has a parameter for what may only be seen, and every one reads what it writes. */
    if (rights != 0 || (use->need != 0 && use->named && !leads_to_needs(use)))
        rights |= MB_READ;
    else if (use->need != 0 && above == 0 && !leads_to_needs(use))
        rights = MB_STAT;
    if (rights & ~above) {
        bool is_input = use->kind != MB_MISSING && use->rights & MB_READ;
        MB_PUSH(invocation->arena, &needs->files,
                (struct mb_need){use->path, rights, use->kind, is_input,
                                 use->entry && use->kind == MB_DIRECTORY});
        needs->uses_home |= !use->named && !(use->parent && use->parent->holds_named) &&
                            mb_learn_is_personal(invocation, use->path);
        needs->uses_home |= !use->named && mb_learn_is_personal(invocation, use->path) &&
                            mb_path_base(use->path)[0] == '.';
    }
    for (use = use->first_child; use != NULL; use = use->next_sibling)
        list_needs(invocation, use, above | (rights & MB_USE), needs);
}

void mb_learn_gather(const struct mb_invocation *invocation, struct mb_access_log *access_log,
                     struct mb_needs *needs)
{
    move_needs(invocation, access_log);
    (void)join_crowds(invocation, access_log->root, MB_WRITE);
    (void)join_crowds(invocation, access_log->root, MB_READ);
    keep_links(invocation, access_log);
    list_needs(invocation, access_log->root, 0, needs);
}
