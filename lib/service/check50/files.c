/* `files:`, which says what of a submission is graded. */
#include "service/check50/internal.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>

/* Without empty and "." components, and with no two "**" in a row. NULL if it leads outside. */
static const char *tidy(struct mb_arena *arena, const char *glob)
{
    char clean[PATH_MAX] = "/";
    if (glob[0] == '/')
        return NULL;
    for (struct mb_part part; mb_path_next(&glob, &part);) {
        if (mb_part_is(part, ".") || (mb_part_is(part, "**") && mb_ends_with(clean, "/**")))
            continue;
        if (mb_part_is(part, "..") || !mb_path_push(clean, part))
            return NULL;
    }
    return mb_arena_copy(arena, clean + 1);
}

int mb_check50_read_files(struct mb_arena *arena, const struct mb_yaml *files,
                          struct mb_check50_problem *problem, struct mb_err *err)
{
    MB_TRY(mb_yaml_expect(files, MB_SEQUENCE, err));
    MB_EACH(node, &files->members) {
        const char *tag = node->kind == MB_SCALAR && node->tag != NULL ? node->tag : "";
        if (!mb_equal(tag, "!include") && !mb_equal(tag, "!exclude") && !mb_equal(tag, "!require"))
            return mb_fail(err, node->at, "expected !include, !exclude or !require, and a name");
        const char *glob = tidy(arena, node->text);
        if (glob == NULL || node->text[0] == '\0')
            return mb_fail(err, node->at, "'%.80s' is not a path within a submission", node->text);
        if (mb_equal(tag, "!require")) {
            MB_PUSH(arena, &problem->required, glob);
            continue;
        }
        if (node->text[0] == '*' && strchr(node->text, '/') == NULL)
            glob = mb_arena_format(arena, "**/%s", glob);
        MB_PUSH(arena, &problem->patterns,
                (struct mb_check50_pattern){glob, mb_equal(tag, "!include")});
    }
    return 0;
}

static bool has_dot_name(const char *path)
{
    for (struct mb_part part; mb_path_next(&path, &part);)
        if (part.name[0] == '.')
            return true;
    return false;
}

/* A pattern covers what it matches, and all beneath that but dot files. */
enum reach { MISSES, GOES_BENEATH, COVERS };

static enum reach reach_of(struct mb_arena *arena, const char *glob, const char *path)
{
    const char *whole_glob = glob, *whole_path = path;
    struct mb_part wanted, name;
    if (!mb_path_next(&glob, &wanted))
        return has_dot_name(path) ? MISSES : COVERS;
    bool any_depth = mb_part_is(wanted, "**");
    enum reach here = any_depth ? reach_of(arena, glob, whole_path) : MISSES;
    if (here == COVERS)
        return COVERS;
    if (!mb_path_next(&path, &name))
        return GOES_BENEATH;
    if (fnmatch(mb_arena_copy_bytes(arena, wanted.name, wanted.length),
                mb_arena_copy_bytes(arena, name.name, name.length), FNM_PERIOD | FNM_NOESCAPE) != 0)
        return here;
    enum reach further = reach_of(arena, any_depth ? whole_glob : glob, path);
    return further > here ? further : here;
}

bool mb_check50_copies(const struct mb_suite *suite, const char *path, bool is_directory)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_check50_problem *problem = suite->data;
    bool copies = !has_dot_name(path);
    MB_EACH(pattern, &problem->patterns) {
        enum reach reach = reach_of(&arena, pattern->glob, path);
        if (reach == COVERS || (reach == GOES_BENEATH && is_directory && pattern->includes))
            copies = pattern->includes;
    }
    MB_EACH(required, &problem->required)
        if (mb_path_beneath(path, *required) != NULL ||
            (is_directory && mb_path_beneath(*required, path) != NULL))
            return true;
    return copies;
}
