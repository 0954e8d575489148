#include "core/monitor/path/path_walk.h"

#include "base/text.h"
#include "core/monitor/audit.h"
#include "core/monitor/losses/refusals.h"

#include <fcntl.h>

enum { LINKS_MAX = 40 };

struct walk {
    const struct mb_stop *stop;
    const struct mb_ground *ground;
    struct mb_found *found; /* its path is the directory reached so far */
    unsigned how;
    int links;
    const char *rest; /* what remains to be followed, at the end of `text` */
    char text[3 * PATH_MAX];
};

static bool at_end(const struct walk *walk)
{
    return walk->rest[strspn(walk->rest, "/")] == '\0';
}

static bool is_dots(struct mb_part part)
{
    return mb_part_is(part, ".") || mb_part_is(part, "..");
}

static int put_before_rest(struct walk *walk, const char *text)
{
    size_t length = strlen(text);
    if (length == 0)
        return -ENOENT;
    if (length > (size_t)(walk->rest - walk->text))
        return -ENAMETOOLONG;
    char *start = walk->text + (walk->rest - walk->text) - length;
    memmove(start, text, (size_t)(walk->rest - start));
    walk->rest = start;
    if (text[0] == '/')
        memcpy(walk->found->spot.path, "/", sizeof "/");
    return 0;
}

static int probe(const struct walk *walk)
{
    return mb_probe_through(walk->ground, &walk->found->spot,
                            walk->how & MB_TO_WRITE ? MB_WRITE : MB_READ);
}

static bool follows_here(const struct walk *walk)
{
    if (!at_end(walk))
        return true;
    return *walk->rest == '/' ? !(walk->how & MB_ENTRY_ONLY) : walk->how & MB_FOLLOW;
}

/* Tries all that remains at one stroke, which works if it holds no link and no "..". True if that
 * settles it; the last component has then been probed, with the outcome in `*result`. */
static bool leap(struct walk *walk, int *result)
{
    struct mb_spot *spot = &walk->found->spot;
    size_t length = strlen(spot->path);
    const char *rest = walk->rest, *end = rest;
    bool plain = true;
    struct mb_part last = {".", 1};
    for (struct mb_part part; plain && mb_path_next(&rest, &part); end = rest) {
        last = part;
        plain = mb_part_is(part, ".") || (!is_dots(part) && mb_path_push(spot->path, part));
    }
    if (plain && !is_dots(last)) {
        *result = mb_probe(walk->ground, spot);
        const struct mb_node *node = spot->verdict.node;
        bool settled = *result == 0 || (*result == -ENOENT && !(walk->how & MB_MAY_MISS));
        if (settled && !spot->verdict.diverted && (node == NULL || node->stand_in == NULL)) {
            walk->rest = end;
            return true;
        }
    }
    spot->path[length] = '\0';
    return false;
}

/* Moves to the next component and probes it. Returns 1 if it only changed what remains. */
static int step(struct walk *walk)
{
    struct mb_found *found = walk->found;
    struct mb_part part;
    found->dots = !mb_path_next(&walk->rest, &part) || is_dots(part);
    if (found->dots) {
        found->climbed = mb_part_is(part, "..");
        if (found->climbed)
            mb_path_pop(found->spot.path);
        return probe(walk);
    }
    if (part.length > NAME_MAX)
        return -ENAMETOOLONG;

    char text[64];
    if (mb_equal(found->spot.path, "/proc") && follows_here(walk) &&
        mb_self_link(walk->stop->task, part, text, sizeof text))
        return put_before_rest(walk, text) < 0 ? -ENAMETOOLONG : 1;
    if (!mb_path_push(found->spot.path, part))
        return -ENAMETOOLONG;
    if (mb_hidden_in_proc(walk->stop, found->spot.path)) {
        mb_spot_drop(&found->spot);
        found->spot.verdict = (struct mb_verdict){0};
        return -ENOENT;
    }
    return probe(walk);
}

/* Returns 1 if there is more to follow, and 0 if the link led straight to an open file. */
static int follow_link(struct walk *walk)
{
    struct mb_found *found = walk->found;
    if (++walk->links > LINKS_MAX)
        return -ELOOP;
    if (mb_process_of(found->spot.path) >= 0) {
        int fd = mb_checked(openat(walk->ground->root, found->spot.path + 1, O_PATH | O_CLOEXEC));
        MB_TRY(mb_identify(walk->stop, fd, found));
        found->by_link = true;
        return found->nameless && !at_end(walk) ? -ENOENT : 0;
    }
    char text[PATH_MAX];
    MB_TRY(mb_read_link(found->spot.fd, "", text, sizeof text));
    mb_path_pop(found->spot.path);
    MB_TRY(put_before_rest(walk, text));
    return 1;
}

static int walk_on(struct walk *walk)
{
    struct mb_found *found = walk->found;
    for (bool may_leap = true;;) {
        int result = 0;
        found->dots = false;
        if (!may_leap || !leap(walk, &result))
            result = step(walk);
        may_leap = false;
        if (result == 0 && S_ISLNK(found->spot.status.st_mode) && follows_here(walk)) {
            result = follow_link(walk);
            may_leap = true;
        }
        if (result > 0)
            continue;

        bool last = at_end(walk);
        found->slash = last && *walk->rest == '/';
        if (result == -ENOENT && last && walk->how & MB_MAY_MISS && !found->dots)
            return 0;
        MB_TRY(result);
        bool as_directory = !last || (found->slash && !(walk->how & MB_ENTRY_ONLY));
        if (as_directory && !S_ISDIR(found->spot.status.st_mode))
            return -ENOTDIR;
        if (last)
            return 0;
        found->held = 0;
    }
}

/* Nothing lies in a deleted directory, but it still has a parent. */
static int start_in_deleted(struct walk *walk, int directory, bool *done)
{
    const char *rest = walk->rest;
    struct mb_part part;
    while (mb_path_next(&rest, &part) && mb_part_is(part, "."))
        walk->rest = rest;
    *done = !mb_part_is(part, "..");
    if (part.length > 0)
        return *done ? -ENOENT : 0;
    MB_TRY(mb_identify_number(walk->stop, directory, walk->found));
    walk->found->dots = true;
    return S_ISDIR(walk->found->spot.status.st_mode) ? 0 : -ENOTDIR;
}

int mb_resolve(const struct mb_stop *stop, int directory, const char *path, unsigned how,
               struct mb_found *found)
{
    mb_spot_drop(&found->spot);
    found->spot.verdict = (struct mb_verdict){0};
    found->held = 0;
    found->slash = found->dots = found->climbed = found->nameless = found->by_link = false;
    if (path[0] == '\0')
        return how & MB_EMPTY_OK ? mb_identify_number(stop, directory, found) : -ENOENT;

    struct walk walk;
    walk.stop = stop;
    walk.ground = stop->task->cell->ground;
    walk.found = found;
    walk.how = how;
    walk.links = 0;
    walk.text[sizeof walk.text - 1] = '\0';
    walk.rest = walk.text + sizeof walk.text - 1;
    if (path[0] == '/') {
        /* The kernel shows a private file's real path in /proc, and gives it to an interpreter. */
        char plain[PATH_MAX];
        snprintf(plain, sizeof plain, "%s", path);
        (void)mb_unalias(walk.ground, plain);
        MB_TRY(put_before_rest(&walk, plain));
        return walk_on(&walk);
    }
    bool deleted, done = false;
    MB_TRY(mb_directory_name(stop, directory, found->spot.path, &deleted));
    MB_TRY(put_before_rest(&walk, path));
    if (deleted)
        MB_TRY(start_in_deleted(&walk, directory, &done));
    return done ? 0 : walk_on(&walk);
}

int mb_resolve_under(const struct mb_stop *stop, const struct mb_policy *policy, int directory,
                     const char *path, unsigned how, struct mb_found *found)
{
    struct mb_ground ground = *stop->task->cell->ground;
    struct mb_cell cell = *stop->task->cell;
    struct mb_task task = {.tid = stop->task->tid, .process = stop->task->process, .cell = &cell};
    ground.policy = policy;
    ground.outer = NULL;
    cell.ground = &ground;
    return mb_resolve(&(struct mb_stop){stop->monitor, &task}, directory, path, how, found);
}

int mb_resolve_given(const struct mb_stop *stop, int directory, const char *path, unsigned how,
                     struct mb_found *found)
{
    int result = mb_resolve(stop, directory, path, how, found);
    if (result == -ENOENT)
        mb_note_dot_file(stop, found, stop->intent);
    mb_note_search(stop, directory, path, how, found, result);
    return mb_witness_search(stop, directory, path, how, found, result);
}

int mb_resolve_pair(const struct mb_stop *stop, bool second, unsigned how, struct mb_found *found)
{
    char path[PATH_MAX];
    MB_TRY(mb_peek_text(stop, mb_arg(stop, second ? 'P' : 'p'), path, sizeof path));
    int directory = (int)mb_arg_or(stop, second ? 'D' : 'd', (uint64_t)AT_FDCWD);
    MB_TRY(mb_resolve_given(stop, directory, path, how, found));
    if (second && stop->row->op == MB_OP_RENAME)
        mb_note_move(stop, found);
    return 0;
}

int mb_resolve_args(const struct mb_stop *stop, unsigned how, struct mb_found *found)
{
    if (mb_has_arg(stop, 'h')) {
        int number = (int)mb_arg(stop, 'h');
        return number < 0 ? -EBADF : mb_identify_number(stop, number, found);
    }
    int flags = mb_flags(stop);
    if (!(flags & AT_SYMLINK_NOFOLLOW))
        how |= MB_FOLLOW;
    if (flags & AT_EMPTY_PATH)
        how |= MB_EMPTY_OK;
    return mb_resolve_pair(stop, false, how, found);
}
