/* POST /check and GET /checks */
#include "service/server/fork_server.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "output/json.h"
#include "service/grade/format.h"
#include "service/http/messages.h"
#include "service/problem/problem.h"

#include <fcntl.h>

enum { CHECKS_AT_ONCE = 2, NESTING_MAX = 3 };
#define PACKAGE_ENDING "/problem.yaml"
static const char *const endings[] = {".yaml",       ".yml",       "/checks.yaml",
                                      "/.cs50.yaml", "/.cs50.yml", PACKAGE_ENDING};

/* The file of the series that has this name, or the directory of the ICPC package; or NULL. A name
 * cannot leave the directory. */
static const char *find_series(const struct mb_server_task *task, const char *name)
{
    const char *directory = task->store->settings->checks, *rest = name;
    struct stat status;
    for (struct mb_part part; mb_path_next(&rest, &part);)
        if (part.name[0] == '.')
            return NULL;
    for (size_t i = 0; directory != NULL && i < MB_COUNT(endings); i++) {
        const char *path = mb_arena_format(task->arena, "%s/%s%s", directory, name, endings[i]);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return mb_equal(endings[i], PACKAGE_ENDING)
                       ? mb_path_join(task->arena, directory, name + strspn(name, "/"))
                       : path;
    }
    return NULL;
}

/* JavaScript puts an object's numeric keys first, so their order is given apart. */
static void add_order(json_t *report)
{
    json_t *results = json_object_get(report, "results"), *order = json_array();
    for (void *at = json_object_iter(results); at != NULL; at = json_object_iter_next(results, at))
        json_array_append_new(order, json_string(json_object_iter_key(at)));
    json_object_set_new(report, "order", order);
}

static int grade(struct mb_server_task *task, const char *path, int submission, struct mb_err *err)
{
    const struct mb_server_settings *settings = task->store->settings;
    const struct mb_suite *suite;
    struct mb_id id;
    MB_OWNED_FD work_dir = mb_server_store_make(task->store, MB_WORK, &id);
    if (work_dir < 0)
        return mb_server_fail_store(task, work_dir, err);
    mb_fd_drop(&work_dir);
    struct mb_grader grader = {.runner = &settings->runner,
                               .work_dir =
                                   mb_server_store_path(task->arena, task->store, MB_WORK, id.text),
                               .limits = settings->limits,
                               .parallel = CHECKS_AT_ONCE,
                               .cancel = task->frontend,
                               .hidden = settings->secrets};
    int result = mb_problem_read(task->arena, &grader, path, &suite, err);
    if (result == 0 && suite->format != NULL && suite->format->prepare != NULL)
        result =
            mb_server_grade_prepared(task, &grader, path, suite, submission, &task->reply, err);
    else if (result == 0)
        result = mb_grade(&grader, suite, submission, &task->reply, err);
    mb_server_store_discard(task->store, MB_WORK, id.text);
    MB_TRY(result);
    json_t *error = json_object_get(task->reply, "error");
    if (error != NULL)
        mb_http_log("error", json_pack("{s:O, s:o}", "error", error, "file", mb_json_text(path)));
    add_order(task->reply);
    return 0;
}

static int grade_stored(struct mb_server_task *task, const char *path, struct mb_err *err)
{
    enum mb_store_area area;
    MB_OWNED_FD named = mb_server_task_open_home(task, &area, err);
    MB_TRY(task->named = named);
    MB_OWNED_FD submission = mb_open_path(named, area == MB_UPLOADS ? "." : "home");
    if (submission < 0)
        return mb_server_fail_store(task, submission, err);
    return grade(task, path, submission, err);
}

/* The files that came with the request are not kept. */
static int grade_sent(struct mb_server_task *task, const char *path, struct mb_err *err)
{
    struct mb_id id;
    MB_TRY(mb_server_task_judge_files(task, err));
    MB_OWNED_FD submission = mb_server_store_make(task->store, MB_WORK, &id);
    if (submission < 0)
        return mb_server_fail_store(task, submission, err);
    int result = mb_server_task_write_files(task, submission, false, err);
    if (result == 0)
        result = grade(task, path, submission, err);
    mb_server_store_discard(task->store, MB_WORK, id.text);
    return result;
}

int mb_server_task_check(struct mb_server_task *task, struct mb_err *err)
{
    const char *path = find_series(task, task->object);
    if (path == NULL)
        return mb_server_with_status(
            task, 404,
            mb_fail(err, MB_NOWHERE, "there are no checks named \"%s\"%s", task->object,
                    task->store->settings->checks == NULL ? ": the server has no --checks"
                                                          : "; GET /checks lists the names"));
    return task->home != NULL ? grade_stored(task, path, err) : grade_sent(task, path, err);
}

struct listing {
    const struct mb_server_task *task;
    const char *prefix;
    int directory, depth;
    mb_strings *names;
};

static int list_entry(void *context, const struct dirent *entry)
{
    const struct listing *listing = context;
    struct mb_arena *arena = listing->task->arena;
    char *name = mb_arena_format(arena, "%s%s", listing->prefix, entry->d_name);
    if (entry->d_name[0] == '.')
        return 0;
    if (mb_ends_with(name, ".yaml") || mb_ends_with(name, ".yml"))
        *strrchr(name, '.') = '\0';
    if (find_series(listing->task, name) != NULL) {
        MB_PUSH(arena, listing->names, name);
        return 0;
    }
    MB_OWNED_FD inner = openat(listing->directory, entry->d_name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (inner >= 0 && listing->depth < NESTING_MAX)
        (void)mb_dir_list(inner, list_entry,
                          &(struct listing){listing->task, mb_arena_format(arena, "%s/", name),
                                            inner, listing->depth + 1, listing->names});
    return 0;
}

int mb_server_task_list_checks(struct mb_server_task *task, struct mb_err *err)
{
    const char *path = task->store->settings->checks;
    mb_strings found = {0}, names = {0};
    if (path != NULL) {
        MB_OWNED_FD top = mb_checked(open(path, O_PATH | O_CLOEXEC));
        int result =
            top < 0 ? top
                    : mb_dir_list(top, list_entry, &(struct listing){task, "", top, 0, &found});
        if (result < 0)
            return mb_fail_errno(err, MB_NOWHERE, -result, "cannot list %s", path);
    }
    mb_text_sort(found.items, found.count);
    MB_EACH(name, &found)
        if (name == found.items || !mb_equal(name[0], name[-1]))
            MB_PUSH(task->arena, &names, *name);
    task->reply = json_pack("{s:o}", "checks", mb_json_texts(&names));
    return 0;
}
