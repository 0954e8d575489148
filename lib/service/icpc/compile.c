/* The check that builds a submission. */
#include "service/icpc/judge.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "output/json.h"
#include "service/grade/results.h"
#include "service/icpc/reader.h"

#include <fcntl.h>
#include <stdlib.h>

static int reject(const struct mb_check_run *check_run, const char *why, const char *output)
{
    mb_grade_script_add(check_run->script, "build", json_string("a program"), "error",
                        mb_json_text(why));
    if (output[0] != '\0')
        mb_grade_script_annotate(check_run->script, "output",
                                 mb_grade_script_value((struct mb_span){output, strlen(output)}));
    return MB_CE;
}

/* Its path from the package's submissions/, or NULL if it is not one of the package's own. */
static const char *example_name(struct mb_arena *arena, const struct mb_check_run *check_run)
{
    const struct mb_package *package = check_run->suite->data;
    char real[PATH_MAX];
    MB_OWNED_FD pinned = openat(check_run->named->base, check_run->named->path, O_PATH | O_CLOEXEC);
    if (pinned < 0 || realpath(mb_fd_name(pinned).path, real) == NULL)
        return NULL;
    const char *rest = mb_path_beneath(real, mb_path_join(arena, package->path, "submissions"));
    return rest != NULL && rest[0] == '/' ? mb_arena_copy(arena, rest + 1) : NULL;
}

static bool is_allowed(const struct mb_package *package, const struct mb_language *language)
{
    MB_EACH(code, &package->allowed_languages)
        if (mb_equal(*code, language->code))
            return true;
    return package->allowed_languages.count == 0;
}

static int include_files(const struct mb_check_run *check_run, const struct mb_language *language)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_package *package = check_run->suite->data;
    const char *path =
        mb_icpc_find(&arena, package, mb_path_join(&arena, "include", language->code));
    path = path != NULL ? path : mb_icpc_find(&arena, package, "include/default");
    if (path == NULL)
        return 0;
    return mb_program_lay_files(path, check_run->home, &package->constants, check_run->err);
}

/* Settles the language, and what else the build needs. */
static int examine(struct mb_arena *arena, const struct mb_check_run *check_run,
                   struct mb_program *program)
{
    const struct mb_package *package = check_run->suite->data;
    const char *example = example_name(arena, check_run);
    mb_strings files = {0};
    uint64_t bytes = 0;
    MB_TRY(mb_program_list_files(arena, check_run->home, &files, &bytes, check_run->err));
    if (example != NULL) {
        struct mb_example_rule rule = mb_icpc_example_rule(package, example);
        *program = (struct mb_program){rule.language, rule.entry};
        MB_EACH(file, &files) {
            int result = mb_constants_expand_file(check_run->home, *file, &package->constants);
            if (result < 0)
                return mb_fail_errno(check_run->err, MB_NOWHERE, -result, "cannot write %s", *file);
        }
    }
    if (package->code > 0 && (double)bytes > package->code)
        return reject(check_run,
                      mb_arena_format(arena, "the files have %llu bytes, and the limit is %.0f",
                                      (unsigned long long)bytes, package->code),
                      "");
    if (program->language == NULL && mb_language_of(&package->languages, check_run->home, &files,
                                                    &program->language, check_run->err) < 0)
        return reject(check_run, check_run->err->what, "");
    if (!is_allowed(package, program->language))
        return reject(
            check_run,
            mb_arena_format(arena, "the problem does not allow %s", program->language->name), "");
    MB_TRY(include_files(check_run, program->language));
    return MB_AC;
}

static int put_aside(const struct mb_check_run *check_run, const char *start)
{
    MB_OWNED_FD homes = mb_checked(open(check_run->homes_dir, O_PATH | O_CLOEXEC));
    MB_TRY(homes);
    MB_TRY(mb_checked(renameat(AT_FDCWD, check_run->home_path, homes, MB_BUILT)));
    MB_TRY(mb_checked(mkdir(check_run->home_path, S_IRWXU)));
    MB_OWNED_FD file =
        mb_checked(openat(homes, MB_START, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    MB_TRY(file);
    return mb_fd_write_all(file, start, strlen(start));
}

int mb_icpc_compile(const struct mb_check_run *check_run)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_package *package = check_run->suite->data;
    struct mb_program program = {0};
    int verdict = examine(&arena, check_run, &program);
    if (verdict != MB_AC)
        return verdict;
    json_object_set_new(check_run->outcome, "language", mb_json_text(program.language->code));
    struct mb_job_spec spec = mb_icpc_job(&arena, check_run, check_run->home_path);
    spec.limits = package->build_limits;
    MB_TRY(mb_program_build(&arena, spec, check_run->stop, &program, check_run->err));
    if (program.start == NULL)
        return reject(check_run, program.trouble, program.output);
    int result = put_aside(check_run, program.start);
    if (result < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, -result, "cannot keep what was built");
    return MB_AC;
}
