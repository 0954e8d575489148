/* The files with which a check starts. */
#include "service/grade/format.h"

#include "base/fd.h"
#include "base/tree.h"
#include "output/json.h"
#include "service/grade/results.h"
#include "service/job/home.h"

#include <fcntl.h>

static int make_directory(const char *path, struct mb_err *err)
{
    int made = mkdir(path, S_IRWXU) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return made >= 0 ? made : mb_fail_errno(err, MB_NOWHERE, errno, "cannot make %s", path);
}

static bool is_directory(int parent, const char *name)
{
    struct stat status;
    return fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

struct overlay {
    int from, to;
};

static int lay_over(void *context, const struct dirent *entry)
{
    const struct overlay *overlay = context;
    const char *name = entry->d_name;
    if (!is_directory(overlay->from, name) || !is_directory(overlay->to, name)) {
        MB_TRY(mb_tree_remove(overlay->to, name));
        return mb_checked(renameat(overlay->from, name, overlay->to, name));
    }
    MB_OWNED_FD from = mb_open_path(overlay->from, name);
    MB_TRY(from);
    MB_OWNED_FD to = mb_open_path(overlay->to, name);
    MB_TRY(to);
    return mb_dir_list(from, lay_over, &(struct overlay){from, to});
}

static bool format_copies(const void *context, const char *path, bool is_directory)
{
    const struct mb_suite *suite = context;
    return suite->format->copies(suite, path, is_directory);
}

static int copy_tree(const struct mb_check_run *check_run, int base, const char *path, int to)
{
    MB_SCOPED_ARENA(arena);
    MB_LIST(struct stat) left_out = {0};
    struct stat work_dir;
    MB_EACH(secret, &check_run->suite->secret_files)
        MB_PUSH(&arena, &left_out, *secret);
    /* A submission may hold the directory for temporary files. */
    if (stat(check_run->grader->work_dir, &work_dir) == 0)
        MB_PUSH(&arena, &left_out, work_dir);
    bool of_need = check_run->suite->checks.items[check_run->check].needs.count > 0;
    MB_OWNED_FD from = openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (from < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, errno, "cannot open the directory");
    const struct mb_format *format = check_run->suite->format;
    struct mb_copy_terms terms = {check_run->disk, left_out.items, left_out.count, of_need,
                                  .context = check_run->suite};
    if (!of_need && format != NULL && format->copies != NULL)
        terms.copies = format_copies;
    return mb_job_home_copy(from, to, &terms, check_run->err);
}

static int copy_over_home(const struct mb_check_run *check_run, const char *path)
{
    MB_SCOPED_ARENA(arena);
    const char *layer_path = mb_arena_format(&arena, "%s.layer", check_run->home_path);
    MB_OWNED_FD layer = make_directory(layer_path, check_run->err);
    MB_TRY(layer);
    MB_TRY(copy_tree(check_run, AT_FDCWD, path, layer));
    int result = mb_dir_list(layer, lay_over, &(struct overlay){layer, check_run->home});
    if (result == 0)
        result = mb_tree_remove(AT_FDCWD, layer_path);
    return result < 0 ? mb_fail_errno(check_run->err, MB_NOWHERE, -result, "cannot join the needs")
                      : 0;
}

static int fill_home(struct mb_arena *arena, const struct mb_check_run *check_run,
                     const struct mb_check *check)
{
    if (check->needs.count == 0)
        return copy_tree(check_run, check_run->submission->base, check_run->submission->path,
                         check_run->home);
    MB_EACH(need, &check->needs) {
        const char *path = mb_arena_format(arena, "%s/%zu", check_run->homes_dir, *need);
        MB_TRY(need == check->needs.items ? copy_tree(check_run, AT_FDCWD, path, check_run->home)
                                          : copy_over_home(check_run, path));
    }
    return 0;
}

int mb_grade_prepare_home(struct mb_arena *arena, struct mb_check_run *check_run)
{
    const struct mb_check *check = &check_run->suite->checks.items[check_run->check];
    check_run->disk = mb_grade_limits(check_run, &check_run->suite->limits).most[MB_LIMIT_DISK];
    MB_EACH(step, &check->steps)
        if (step->run.limits.most[MB_LIMIT_DISK] > check_run->disk)
            check_run->disk = step->run.limits.most[MB_LIMIT_DISK];
    check_run->home_path = mb_arena_format(arena, "%s/%zu", check_run->homes_dir, check_run->check);
    MB_TRY(check_run->home = make_directory(check_run->home_path, check_run->err));
    int result = fill_home(arena, check_run, check);
    if (result == 0)
        return MB_PASSED;
    /* If the machine itself runs short, that is an error of mapbox's and not a failed check. */
    if (result == -ENOSPC || result == -ENOMEM || result == -ENFILE || result == -EMFILE)
        return result;
    mb_grade_script_add(check_run->script, "files", json_string("a directory that can be copied"),
                        "error", mb_json_text(check_run->err->what));
    return MB_FAILED;
}
