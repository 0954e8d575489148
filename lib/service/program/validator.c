#include "service/program/validator.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "service/job/home.h"

#include <ctype.h>
#include <string.h>

enum { ACCEPTS = 42, REJECTS = 43, FEEDBACK_BYTES_MAX = 8 * 1024 * 1024, QUOTED_BYTES = 600 };

static int fail_with_output(const struct mb_validator *validator, const char *what,
                            const char *output, struct mb_err *err)
{
    size_t length = strlen(output);
    while (length > 0 && isspace((unsigned char)output[length - 1]))
        length--;
    return mb_fail(err, MB_NOWHERE, "the validator %s %s%s%.*s", mb_path_base(validator->source),
                   what, length > 0 ? ": " : "", length < QUOTED_BYTES ? (int)length : QUOTED_BYTES,
                   output);
}

static int build(struct mb_arena *arena, const struct mb_job_spec *spec, int stop, int home,
                 struct mb_program *program, struct mb_err *err)
{
    if (faccessat(home, "build", F_OK, 0) < 0 && faccessat(home, "run", F_OK, 0) < 0) {
        mb_languages languages;
        mb_strings files = {0};
        uint64_t bytes = 0;
        MB_TRY(mb_languages_read(arena, spec->runner->share, &languages, err));
        MB_TRY(mb_program_list_files(arena, home, &files, &bytes, err));
        MB_TRY(mb_language_of(&languages, home, &files, &program->language, err));
    }
    return mb_program_build(arena, *spec, stop, program, err);
}

int mb_validator_build(struct mb_arena *arena, const struct mb_job_spec *spec, int stop,
                       const mb_constants *constants, struct mb_validator *validator,
                       struct mb_err *err)
{
    struct mb_program program = {.output = ""};
    MB_OWNED_FD home = mb_program_make_directory(spec->home, err);
    MB_TRY(home);
    MB_TRY(mb_program_lay_files(validator->source, home, constants, err));
    int result = build(arena, spec, stop, home, &program, err);
    if (result == -ECANCELED)
        return result;
    if (result < 0 || program.start == NULL)
        return fail_with_output(
            validator,
            mb_arena_format(arena, "cannot be built: %s", result < 0 ? err->what : program.trouble),
            result < 0 ? "" : program.output, err);
    validator->directory = spec->home;
    validator->start = program.start;
    return 0;
}

int mb_validation_make_home(const char *path, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    MB_OWNED_FD home = mb_program_make_directory(path, err);
    MB_TRY(home);
    MB_OWNED_FD feedback = mb_program_make_directory(mb_path_join(&arena, path, MB_FEEDBACK), err);
    MB_TRY(feedback);
    return mb_fd_give(&home);
}

int mb_validation_start(const struct mb_validation *validation, struct mb_job **job,
                        struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_validator *validator = validation->validator;
    struct mb_job_spec spec = validation->job;
    mb_strings arguments = {0};
    MB_PUSH(&arena, &arguments, mb_path_join(&arena, spec.home, validation->input));
    MB_PUSH(&arena, &arguments, mb_path_join(&arena, spec.home, validation->answer));
    MB_PUSH(&arena, &arguments, mb_path_join(&arena, spec.home, MB_FEEDBACK "/"));
    MB_EACH(flag, &validation->flags)
        MB_PUSH(&arena, &arguments, *flag);
    spec.command = mb_program_command(&arena, validator->start, validator->directory, &spec.limits,
                                      &arguments);
    if (validation->current != NULL)
        spec.command =
            mb_arena_format(&arena, "cd %s || exit; %s",
                            mb_quote_for_shell(&arena, validation->current), spec.command);
    spec.rules = (mb_strings){0};
    MB_PUSH(&arena, &spec.rules,
            mb_arena_format(&arena, "path allow read,exec %s",
                            mb_quote_for_box(&arena, validator->directory)));
    return mb_job_start(&spec, job, err);
}

int mb_validation_judgement(const struct mb_validation *validation, const struct mb_job *job,
                            struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_job_record *record = mb_job_record(job);
    MB_TRY(mb_job_fault(job, err));
    if (record->code == ACCEPTS || record->code == REJECTS)
        return record->code == ACCEPTS;
    return fail_with_output(validation->validator,
                            mb_arena_format(&arena, "%s, where status %d accepts and %d rejects",
                                            mb_program_ending(&arena, record), ACCEPTS, REJECTS),
                            mb_bytes_text(&record->err), err);
}

int mb_validation_run(const struct mb_validation *validation, const char *output, size_t size,
                      int stop, struct mb_err *err)
{
    MB_SCOPED_JOB(job);
    MB_TRY(mb_validation_start(validation, &job, err));
    mb_job_send_input(job, output, size);
    mb_job_end_input(job);
    MB_TRY(mb_program_await(job, stop, err));
    return mb_validation_judgement(validation, job, err);
}

const char *mb_validation_feedback(struct mb_arena *arena, int home, const char *name)
{
    MB_SCOPED_BYTES(text);
    int result =
        mb_job_home_read(home, mb_path_join(arena, MB_FEEDBACK, name), FEEDBACK_BYTES_MAX, &text);
    if (result < 0 && result != -EFBIG)
        return NULL;
    size_t size = text.size;
    while (size > 0 && isspace((unsigned char)text.data[size - 1]))
        size--;
    return mb_arena_copy_bytes(arena, mb_bytes_text(&text), size);
}
