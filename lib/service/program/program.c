#include "service/program/program.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "service/program/files.h"

#include <fcntl.h>
#include <inttypes.h>

/* The kernel's limit on one argument is twice this. */
enum { FILE_NAME_BYTES_MAX = 65536 };
static const uint64_t DISK_BYTES = UINT64_C(4) << 30;

struct mb_limits mb_program_limits(double seconds, uint64_t memory, uint64_t output)
{
    struct mb_limits limits = {0};
    mb_add_limit(&limits, MB_LIMIT_CPU, (uint64_t)(seconds * MB_SECOND));
    mb_add_limit(&limits, MB_LIMIT_TIME, (uint64_t)((3 * seconds + 5) * MB_SECOND));
    mb_add_limit(&limits, MB_LIMIT_MEMORY, memory);
    mb_add_limit(&limits, MB_LIMIT_STACK, memory);
    mb_add_limit(&limits, MB_LIMIT_OUTPUT, output);
    mb_add_limit(&limits, MB_LIMIT_FILESIZE, DISK_BYTES);
    mb_add_limit(&limits, MB_LIMIT_DISK, DISK_BYTES);
    return limits;
}

int mb_program_await(struct mb_job *job, int stop, struct mb_err *err)
{
    for (;;) {
        enum mb_job_event event = mb_job_next(job, stop);
        if (event == MB_JOB_ENDED)
            return mb_job_fault(job, err);
        if (event == MB_JOB_WATCHED)
            return mb_fail_errno(err, MB_NOWHERE, ECANCELED, "grading stopped");
    }
}

const char *mb_program_ending(struct mb_arena *arena, const struct mb_job_record *record)
{
    if (record->limit != NULL)
        return mb_arena_format(arena, "was ended at its %s limit", record->limit);
    if (record->signal != 0)
        return mb_arena_format(arena, "was killed by signal %d: %s", record->signal,
                               strsignal(record->signal));
    return mb_arena_format(arena, "ended with status %d", record->code);
}

static void add_words(struct mb_bytes *line, const char *prefix, const mb_strings *words)
{
    MB_SCOPED_ARENA(arena);
    MB_EACH(word, words) {
        const char *quoted =
            mb_arena_format(&arena, " %s%s", prefix, mb_quote_for_shell(&arena, *word));
        mb_bytes_add(line, quoted, strlen(quoted));
    }
}

const char *mb_program_command(struct mb_arena *arena, const char *start, const char *directory,
                               const struct mb_limits *limits, const mb_strings *arguments)
{
    MB_SCOPED_BYTES(words);
    add_words(&words, "", arguments);
    return mb_arena_format(arena, "dir=%s memory=%" PRIu64 "; %s%s",
                           mb_quote_for_shell(arena, directory),
                           limits->most[MB_LIMIT_MEMORY] >> 20, start, mb_bytes_text(&words));
}

static bool uses_entry_point(const struct mb_language *language)
{
    return strstr(language->build, "$main") != NULL || strstr(language->run, "$main") != NULL ||
           strstr(language->run, "$class") != NULL;
}

/* Sets $main and $class. An entry point that names no source file is a class already. */
static const char *entry_variables(struct mb_arena *arena, const char *entry,
                                   const mb_strings *sources)
{
    char *class = mb_arena_copy(arena, mb_path_base(entry)), *dot = strrchr(class, '.');
    MB_EACH(source, sources)
        if (dot != NULL && mb_equal(*source, entry))
            *dot = '\0';
    return mb_arena_format(arena, "main=./%s class=%s; ", mb_quote_for_shell(arena, entry),
                           mb_quote_for_shell(arena, class));
}

/* Leaves `*command` NULL if the program is at fault. */
static int plan_build(struct mb_arena *arena, int home, struct mb_program *program,
                      const char **command, struct mb_err *err)
{
    MB_SCOPED_BYTES(needs);
    MB_SCOPED_BYTES(names);
    const struct mb_language *language = program->language;
    mb_strings files = {0};
    uint64_t bytes = 0;
    MB_TRY(mb_program_list_files(arena, home, &files, &bytes, err));
    mb_strings sources = mb_language_sources(arena, language, &files);
    add_words(&needs, "", &language->needs);
    add_words(&names, "./", &sources);
    if (names.size > FILE_NAME_BYTES_MAX) {
        program->trouble = "there are too many source files";
        return 0;
    }
    if (program->entry == NULL && uses_entry_point(language) &&
        mb_language_entry_point(language, home, &sources, &program->entry, err) < 0) {
        program->trouble = mb_arena_copy(arena, err->what);
        return 0;
    }
    const char *variables =
        program->entry != NULL ? entry_variables(arena, program->entry, &sources) : "";
    program->start = mb_arena_format(arena, "%s%s", variables, language->run);
    /* Only the box knows its PATH, which the teacher's options may change. */
    *command = mb_arena_format(arena,
                               "for need in%s; do command -v $need > /dev/null || "
                               "{ echo there is no $need; exit %d; }; done; %sset --%s; %s",
                               mb_bytes_text(&needs), MB_EXIT_NOT_FOUND, variables,
                               mb_bytes_text(&names), language->build);
    return 0;
}

static int fail_not_installed(const struct mb_language *language, const char *why,
                              struct mb_err *err)
{
    mb_fail(err, MB_NOWHERE, "%s is not installed: %.*s", language->name, (int)strcspn(why, "\n"),
            why);
    err->cause = ENOPKG;
    return -ENOPKG;
}

int mb_program_build(struct mb_arena *arena, struct mb_job_spec spec, int stop,
                     struct mb_program *program, struct mb_err *err)
{
    MB_SCOPED_JOB(job);
    const struct mb_language *language = program->language;
    MB_OWNED_FD home = open(spec.home, O_PATH | O_CLOEXEC);
    if (home < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot open %s", spec.home);
    program->output = "";
    spec.command = NULL;
    if (language == NULL) {
        spec.command = "[ ! -e build ] || ./build || exit; "
                       "[ -x run ] || { echo there is no run script to execute; exit 1; }";
        program->start = "exec \"$dir/run\"";
    } else if (language->run[0] == '\0') {
        return fail_not_installed(language, "mapbox's compilers.yaml has no command for it", err);
    } else {
        MB_TRY(plan_build(arena, home, program, &spec.command, err));
    }
    if (spec.command == NULL)
        return 0;
    MB_TRY(mb_job_start(&spec, &job, err));
    mb_job_end_input(job);
    MB_TRY(mb_program_await(job, stop, err));
    const struct mb_job_record *record = mb_job_record(job);
    program->output = mb_arena_copy(arena, mb_bytes_text(&record->script));
    if (language != NULL && (record->code == MB_EXIT_NOT_FOUND || record->code == MB_EXIT_REFUSED))
        return fail_not_installed(language, program->output, err);
    if (record->code != 0) {
        program->start = NULL;
        program->trouble = mb_arena_format(arena, "the build %s", mb_program_ending(arena, record));
    }
    return 0;
}
