#include "service/grade/unpack.h"

#include "base/copy.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "output/json.h"
#include "service/grade/results.h"

#include <fcntl.h>
#include <inttypes.h>
#include <regex.h>

enum { GROUPS_MAX = 5 };

static bool matches(const char *pattern, const char *text, regmatch_t groups[GROUPS_MAX])
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        return false;
    bool found = regexec(&compiled, text, groups != NULL ? GROUPS_MAX : 0, groups, 0) == 0;
    regfree(&compiled);
    return found;
}

/* By the last ending alone, since Canvas renames a second a.tar.gz to a.tar-1.gz. */
static bool is_archive(const char *path)
{
    return matches("\\.(zip|tar|t?gz|t?bz2?|t?xz|t?zst|7z|rar)$", path, NULL);
}

/* The name of the directory's only entry, if that is of this type. */
static const char *only_entry(struct mb_arena *arena, int base, const char *path, mode_t type)
{
    MB_OWNED_FD directory = openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    mb_strings names = {0};
    struct stat status;
    bool found = directory >= 0 && mb_dir_names(arena, directory, &names) == 0 &&
                 names.count == 1 &&
                 fstatat(directory, names.items[0], &status, AT_SYMLINK_NOFOLLOW) == 0;
    return found && (status.st_mode & S_IFMT) == type ? names.items[0] : NULL;
}

const char *mb_grade_submitted_file(struct mb_arena *arena, const struct mb_submission *submission)
{
    const char *path = submission->path;
    struct stat status;
    if (fstatat(submission->base, path, &status, 0) == 0 && S_ISREG(status.st_mode))
        return path;
    /* Moodle puts what a student uploads in a directory with such a name. */
    if (strstr(path, "_assignsubmission_file") == NULL)
        return NULL;
    const char *upload = only_entry(arena, submission->base, path, S_IFREG);
    return upload != NULL && is_archive(upload) ? mb_path_join(arena, path, upload) : NULL;
}

static bool has_word_starting(const char *text, const char *start)
{
    for (const char *at = text; at != NULL && (at = strstr(at, start)) != NULL; at++) {
        const char *word = at - text >= 2 && mb_starts_with(at - 2, "./") ? at - 2 : at;
        if (word == text || strchr(" \t\n\"'<>=", word[-1]) != NULL)
            return true;
    }
    return false;
}

/* Does a required file, a step's path, or a word of its command, start like this? */
static bool checks_name(const struct mb_suite *suite, const char *start)
{
    MB_EACH(path, &suite->required_files)
        if (mb_starts_with(*path, start))
            return true;
    MB_EACH(check, &suite->checks)
        MB_EACH(step, &check->steps)
            if (has_word_starting(step->kind == MB_STEP_RUN ? step->run.command : step->path,
                                  start))
                return true;
    return false;
}

/* The name that the student gave a file, before a learning system added to it. */
static const char *original_name(struct mb_arena *arena, const struct mb_suite *suite,
                                 const char *name)
{
    regmatch_t groups[GROUPS_MAX];
    const char *blackboard = "_attempt_[0-9]{4}(-[0-9]{2}){5}_",
               *moodle = "_assignsubmission_file_";
    const char *canvas = "^[^_]+_(late_)?[0-9]{3,}_[0-9]{3,}_";
    bool of_canvas = matches(canvas, name, groups);
    if (!of_canvas && !matches(blackboard, name, groups) && !matches(moodle, name, groups))
        return name;
    const char *rest = name + groups[0].rm_eo;
    if (rest[strspn(rest, ".")] == '\0')
        return name;
    /* Canvas numbers a file that is handed in again: hello-1.c. */
    if (of_canvas && !checks_name(suite, rest) && matches("^(.+)-[0-9]+(\\.[^.]+)$", rest, groups))
        return mb_arena_format(arena, "%.*s%s", (int)groups[1].rm_eo, rest, rest + groups[2].rm_so);
    return rest;
}

static int blame_submission(const struct mb_check_run *check_run, const char *why)
{
    mb_grade_script_add(check_run->script, "files", json_string("a submission that can be read"),
                        "error", mb_json_text(why));
    return MB_FAILED;
}

static int take_source_file(struct mb_arena *arena, const struct mb_check_run *check_run, int file,
                            const char *path)
{
    const char *name = original_name(arena, check_run->suite, mb_path_base(path));
    struct stat status;
    if (fstat(file, &status) < 0 || mkdir(check_run->home_path, S_IRWXU) < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, errno, "cannot copy %s", path);
    MB_EACH(secret, &check_run->suite->secret_files)
        if (mb_same_file(secret, &status))
            return blame_submission(check_run, "this file belongs to the checks");
    if ((uint64_t)status.st_size > check_run->disk)
        return blame_submission(
            check_run, mb_arena_format(arena, "%s exceeds the disk limit of %" PRIu64 " bytes",
                                       name, check_run->disk));
    int result =
        mb_copy_file(file, &status, AT_FDCWD, mb_path_join(arena, check_run->home_path, name),
                     &(struct mb_copy_options){.mode = (status.st_mode & ACCESSPERMS) | S_IRUSR});
    return result < 0 ? mb_fail_errno(check_run->err, MB_NOWHERE, -result, "cannot copy %s", path)
                      : MB_PASSED;
}

static int run_unpacker(struct mb_arena *arena, const struct mb_check_run *check_run, int archive,
                        const char *directory)
{
    MB_SCOPED_JOB(job);
    /* What the teacher grants to commands is not for this box. */
    struct mb_job_runner runner = *check_run->grader->runner;
    runner.options = (mb_strings){0};
    const char *unpacker =
        mb_path_join(arena, mb_path_parent(arena, mb_path_parent(arena, runner.share)),
                     "libexec/mapbox/mapbox-unpack");
    struct mb_job_spec spec = {&runner,
                               directory,
                               mb_arena_format(arena, "exec \"$UNPACK\" %" PRIu64, check_run->disk),
                               *mb_job_default_limits(),
                               .io_mode = MB_GIVEN,
                               .streams = {archive, -1, -1}};
    spec.limits.most[MB_LIMIT_DISK] = spec.limits.most[MB_LIMIT_FILESIZE] = check_run->disk;
    MB_PUSH(arena, &spec.variables, mb_arena_format(arena, "UNPACK=%s", unpacker));
    MB_PUSH(arena, &spec.rules,
            mb_arena_format(arena, "path allow read,exec %s", mb_quote_for_box(arena, unpacker)));
    MB_TRY(mb_job_start(&spec, &job, check_run->err));
    for (enum mb_job_event event; (event = mb_job_next(job, check_run->stop)) != MB_JOB_ENDED;)
        if (event == MB_JOB_WATCHED)
            return mb_fail_errno(check_run->err, MB_NOWHERE, ECANCELED, "unpacking did not finish");
    MB_TRY(mb_job_fault(job, check_run->err));
    const struct mb_job_record *record = mb_job_record(job);
    if (record->code == 0)
        return MB_PASSED;
    const char *why = mb_arena_format(
        arena, "cannot unpack the archive: %s",
        record->limit == NULL ? mb_bytes_text(&record->script)
                              : mb_arena_format(arena, "it exceeds the %s limit", record->limit));
    if (record->code == 1 || record->limit != NULL)
        return blame_submission(check_run, why);
    return mb_fail(check_run->err, MB_NOWHERE, "%s (status %d)", why, record->code);
}

static int take_archive(struct mb_arena *arena, const struct mb_check_run *check_run, int archive)
{
    const char *top = mb_arena_format(arena, "%s.archive", check_run->home_path), *wrapper;
    if (mkdir(top, S_IRWXU) < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, errno, "cannot make %s", top);
    int verdict = run_unpacker(arena, check_run, archive, top);
    if (verdict != MB_PASSED)
        return verdict;
    while ((wrapper = only_entry(arena, AT_FDCWD, top, S_IFDIR)) != NULL &&
           !checks_name(check_run->suite, mb_arena_format(arena, "%s/", wrapper)))
        top = mb_path_join(arena, top, wrapper);
    if (strlen(top) >= PATH_MAX)
        return blame_submission(check_run, "the names of the archive's directories are too long");
    if (rename(top, check_run->home_path) < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, errno, "cannot move %s", top);
    return MB_PASSED;
}

int mb_grade_unpack(struct mb_check_run *check_run)
{
    MB_SCOPED_ARENA(arena);
    const char *path = check_run->submission->path;
    check_run->disk = mb_grade_limits(check_run, &check_run->suite->limits).most[MB_LIMIT_DISK];
    MB_EACH(check, &check_run->suite->checks)
        MB_EACH(step, &check->steps)
            if (step->run.limits.most[MB_LIMIT_DISK] > check_run->disk)
                check_run->disk = step->run.limits.most[MB_LIMIT_DISK];
    MB_OWNED_FD file = openat(check_run->submission->base, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 && errno == EACCES)
        return blame_submission(check_run, "cannot open the file: Permission denied");
    if (file < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, errno, "cannot open %s", path);
    return is_archive(path) ? take_archive(&arena, check_run, file)
                            : take_source_file(&arena, check_run, file, path);
}
