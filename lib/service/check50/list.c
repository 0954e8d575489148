/* Listing a problem's Python checks, which takes a run of the checks' process. */
#include "service/check50/session.h"

#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "output/json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

enum { LISTING_SECONDS = 60, READABLE_MAX = 32, CHECKS_MAX = 1000, TIMEOUT_MAX = 86400 };

static void share_with_checks(struct mb_arena *arena, struct mb_suite *suite, const char *path)
{
    struct mb_check50_problem *problem = suite->data;
    struct stat status;
    MB_PUSH(arena, &problem->readable, path);
    MB_PUSH(arena, &suite->secret_paths, path);
    if (stat(path, &status) == 0)
        MB_PUSH(arena, &suite->secret_files, status);
}

/* The Python file of the problem in `directory`, or NULL if that holds none. */
static const char *checks_in(struct mb_arena *arena, const char *directory)
{
    const char *config = mb_check50_config_in(arena, directory);
    const struct mb_yaml *root, *settings;
    struct mb_err ignored;
    if (config == NULL || mb_yaml_read(arena, config, &root, &ignored) < 0 ||
        root->kind != MB_MAPPING || (settings = mb_yaml_member(root, "check50")) == NULL)
        return NULL;
    return mb_check50_file_of(settings);
}

/* Checks may draw on other problems and on Python files, but on nothing else of the teacher's.
 * True if the box now shows more. */
static bool grant(struct mb_arena *arena, struct mb_suite *suite, const char *wanted)
{
    struct mb_check50_problem *problem = suite->data;
    char real[PATH_MAX];
    struct stat status;
    if (wanted == NULL || problem->readable.count == READABLE_MAX ||
        realpath(wanted, real) == NULL || stat(real, &status) < 0)
        return false;
    MB_EACH(known, &problem->readable)
        if (mb_path_beneath(real, *known) != NULL)
            return false;
    for (const char *place = mb_arena_copy(arena, real); !mb_path_is_root(place);
         place = mb_path_parent(arena, place)) {
        const char *file = checks_in(arena, place);
        if (file != NULL) {
            MB_PUSH(arena, &problem->others, (struct mb_check50_other){place, file});
            share_with_checks(arena, suite, place);
            return true;
        }
    }
    if (!S_ISREG(status.st_mode) || !mb_ends_with(real, ".py"))
        return false;
    share_with_checks(arena, suite, mb_arena_copy(arena, real));
    return true;
}

static int ask_for_list(struct mb_arena *arena, const struct mb_grader *grader,
                        const struct mb_suite *suite, json_t **list, struct mb_err *err)
{
    const struct mb_check50_problem *problem = suite->data;
    const char *home = mkdtemp(mb_path_join(arena, grader->work_dir, "listing.XXXXXX"));
    if (home == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot make a directory in %s",
                             grader->work_dir);
    struct mb_check50_session session = {grader,         suite,           home,
                                         grader->cancel, LISTING_SECONDS, .err = err};
    int result = mb_check50_session_run(
        &session, json_pack("{so}", "dependencies", mb_json_texts(&problem->dependencies)),
        (struct mb_span){0}, list);
    (void)mb_tree_remove(AT_FDCWD, home);
    if (result == 0 && *list == NULL)
        return mb_fail(err, MB_NOWHERE, "%s takes more than %d seconds to import", problem->file,
                       LISTING_SECONDS);
    return result;
}

static const char *text_of(struct mb_arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? mb_arena_copy(arena, text) : NULL;
}

static int add_check(struct mb_arena *arena, struct mb_suite *suite, const json_t *listed,
                     struct mb_loc at, struct mb_err *err)
{
    struct mb_check50_check *own = MB_NEW(arena, struct mb_check50_check);
    *own = (struct mb_check50_check){json_number_value(json_object_get(listed, "timeout")),
                                     text_of(arena, listed, "hidden")};
    struct mb_check check = {text_of(arena, listed, "name"), text_of(arena, listed, "description"),
                             .points = 1, .hidden = own->rationale != NULL, .data = own};
    const char *dependency = text_of(arena, listed, "dependency");
    if (check.name == NULL || check.description == NULL)
        return mb_fail(err, at, "a check has no name");
    if (own->timeout <= 0 || own->timeout > TIMEOUT_MAX)
        return mb_fail(err, at, "the timeout of %.80s must be above 0, and at most %d seconds",
                       check.name, TIMEOUT_MAX);
    MB_EACH(earlier, &suite->checks) {
        if (dependency != NULL && mb_equal(earlier->name, dependency)) {
            earlier->is_needed = true;
            MB_PUSH(arena, &check.needs, (size_t)(earlier - suite->checks.items));
            /* A program could save a hidden check's input in a file, and print it here. */
            if (earlier->hidden && !check.hidden)
                own->rationale = "this check is hidden, since the one that it depends on is";
            check.hidden |= earlier->hidden;
        }
    }
    if (dependency != NULL && check.needs.count == 0)
        return mb_fail(err, at, "%.80s depends on %.80s, which does not come before it", check.name,
                       dependency);
    MB_PUSH(arena, &suite->order, suite->checks.count);
    MB_PUSH(arena, &suite->checks, check);
    return 0;
}

/* What the checks include takes nothing from a student's share of the disk. */
static void make_room(const struct mb_grader *grader, struct mb_suite *suite, json_int_t bytes)
{
    static const enum mb_limit_kind kinds[] = {MB_LIMIT_DISK, MB_LIMIT_FILESIZE};
    for (size_t i = 0; i < MB_COUNT(kinds) && bytes > 0; i++) {
        if (mb_has_limit(&suite->limits, kinds[i]) || mb_has_limit(&grader->limits, kinds[i]))
            continue;
        suite->limits.set |= 1U << kinds[i];
        suite->limits.most[kinds[i]] = mb_job_default_limits()->most[kinds[i]] + (uint64_t)bytes;
    }
}

int mb_check50_list(struct mb_arena *arena, const struct mb_grader *grader, struct mb_suite *suite,
                    struct mb_err *err)
{
    const struct mb_check50_problem *problem = suite->data;
    const struct mb_loc at = {problem->file};
    json_auto_t *list = NULL;
    share_with_checks(arena, suite, problem->directory);
    for (bool again = true; again;) {
        json_decref(list);
        list = NULL;
        MB_TRY(ask_for_list(arena, grader, suite, &list, err));
        const json_t *wanted = json_object_get(list, "wanted");
        again = false;
        for (size_t i = 0; i < json_array_size(wanted); i++)
            again |= grant(arena, suite, json_string_value(json_array_get(wanted, i)));
    }
    const char *error = json_string_value(json_object_get(list, "error"));
    const json_t *checks = json_object_get(list, "checks");
    if (error != NULL)
        return mb_fail(err, (struct mb_loc){problem->directory}, "%s", error);
    if (json_array_size(checks) == 0)
        return mb_fail(err, at, "the file holds no checks");
    if (json_array_size(checks) > CHECKS_MAX)
        return mb_fail(err, at, "the file exceeds the limit of %d checks", CHECKS_MAX);
    for (size_t i = 0; i < json_array_size(checks); i++)
        MB_TRY(add_check(arena, suite, json_array_get(checks, i), at, err));
    make_room(grader, suite, json_integer_value(json_object_get(list, "bytes")));
    return 0;
}
