/* Whether a job's box has the programs, libraries and Python packages that its command names. */
#include "service/grade/programs.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>

static const char *search_path(const struct mb_job_spec *spec)
{
    const char *path = spec->runner->path != NULL ? spec->runner->path : MB_JOB_PATH;
    MB_EACH(variable, &spec->variables)
        if (mb_starts_with(*variable, "PATH="))
            path = *variable + strlen("PATH=");
    return path;
}

/* True spares asking in a box. So does a PATH on which the submission could supply the program. */
static bool is_surely_there(struct mb_arena *arena, const char *path, const char *program)
{
    char real[PATH_MAX];
    for (const char *entry = path;; entry += strcspn(entry, ":") + 1) {
        size_t length = strcspn(entry, ":");
        if (entry[0] != '/' && program[0] != '/')
            return true;
        const char *file = program[0] == '/'
                               ? program
                               : mb_arena_format(arena, "%.*s/%s", (int)length, entry, program);
        if (realpath(file, real) != NULL && mb_path_beneath(real, "/usr") != NULL &&
            access(real, X_OK) == 0)
            return true;
        if (entry[length] == '\0')
            return false;
    }
}

static int run_question(struct mb_arena *arena, const struct mb_check_run *check_run,
                        const struct mb_job_spec *spec, const char **answer)
{
    MB_SCOPED_JOB(job);
    MB_TRY(mb_job_start(spec, &job, check_run->err));
    mb_job_end_input(job);
    for (enum mb_job_event event; (event = mb_job_next(job, check_run->stop)) != MB_JOB_ENDED;)
        if (event == MB_JOB_WATCHED)
            return mb_fail_errno(check_run->err, MB_NOWHERE, ECANCELED, "the check did not finish");
    *answer = mb_arena_copy(arena, mb_bytes_text(&mb_job_record(job)->out));
    return mb_job_fault(job, check_run->err);
}

/* Runs `question` in a box like the job's, but in an empty home, where the submission has no say.
 */
static int ask(struct mb_arena *arena, const struct mb_check_run *check_run,
               struct mb_job_spec spec, const char *question, const char **answer)
{
    spec.command = question;
    spec.io_mode = MB_PIPES;
    spec.limits = (struct mb_limits){0};
    spec.home = mkdtemp(mb_arena_format(arena, "%s/empty.XXXXXX", check_run->homes_dir));
    if (spec.home == NULL)
        return mb_fail_errno(check_run->err, MB_NOWHERE, errno, "cannot write in %s",
                             check_run->homes_dir);
    int result = run_question(arena, check_run, &spec, answer);
    (void)mb_tree_remove(AT_FDCWD, spec.home);
    return result;
}

int mb_grade_require_programs(const struct mb_check_run *check_run, const struct mb_job_spec *spec)
{
    MB_SCOPED_ARENA(arena);
    struct mb_named_programs named = mb_grade_programs_named(&arena, spec->command);
    MB_EACH(program, &named.programs) {
        const char *answer = "";
        if (is_surely_there(&arena, search_path(spec), *program))
            continue;
        MB_TRY(ask(&arena, check_run, *spec,
                   mb_arena_format(&arena, "command -v %s", mb_quote_for_shell(&arena, *program)),
                   &answer));
        if (answer[0] != '\0')
            continue;
        return mb_fail(
            check_run->err, MB_NOWHERE,
            "the checks run %.200s, which is not installed where a check can run it (PATH is %s)",
            *program, search_path(spec));
    }
    return 0;
}

int mb_grade_require_modules(const struct mb_check_run *check_run, const struct mb_job_spec *spec)
{
    static const char first_missing[] =
        "import sys, importlib.util as u; "
        "print(next((m for m in sys.argv[1:] if not u.find_spec(m)), \"\"), end=\"\")";
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(names);
    struct mb_named_programs named = mb_grade_programs_named(&arena, spec->command);
    MB_EACH(step, &check_run->suite->checks.items[check_run->check].steps)
        if (step->kind == MB_STEP_COPY && mb_ends_with(step->path, ".py") &&
            strstr(spec->command, step->path) != NULL)
            mb_grade_add_imports(
                &arena,
                mb_arena_copy_bytes(&arena, step->content.text.data, step->content.text.size),
                &named.modules);
    if (named.python == NULL || named.modules.count == 0)
        return 0;
    MB_EACH(module, &named.modules) {
        mb_bytes_add(&names, " ", 1);
        mb_bytes_add(&names, *module, strlen(*module));
    }
    const char *missing = "";
    MB_TRY(ask(&arena, check_run, *spec,
               mb_arena_format(&arena, "%s -c '%s'%s", mb_quote_for_shell(&arena, named.python),
                               first_missing, mb_bytes_text(&names)),
               &missing));
    if (missing[0] == '\0')
        return 0;
    return mb_fail(check_run->err, MB_NOWHERE,
                   "the checks use the Python package %.200s, which is not installed for %s",
                   missing, named.python);
}

int mb_grade_require_libraries(const struct mb_check_run *check_run, const struct mb_job_spec *spec)
{
    MB_SCOPED_ARENA(arena);
    struct mb_named_programs named = mb_grade_programs_named(&arena, spec->command);
    MB_EACH(library, &named.libraries) {
        const char *answer = "";
        MB_TRY(ask(&arena, check_run, *spec,
                   mb_arena_format(&arena, "echo 'int main(){}' | %s -x c - -l%s || echo missing",
                                   mb_quote_for_shell(&arena, library->compiler),
                                   mb_quote_for_shell(&arena, library->name)),
                   &answer));
        if (answer[0] != '\0')
            return mb_fail(check_run->err, MB_NOWHERE,
                           "the checks link with -l%.200s, which is not installed for %s",
                           library->name, library->compiler);
    }
    return 0;
}
