#include "service/grade/validate.h"

#include "base/fd.h"
#include "base/text.h"
#include "base/tree.h"
#include "service/grade/results.h"
#include "service/grade/tokens.h"

#include <fcntl.h>

typedef MB_LIST(struct mb_validator *) validators;

static json_t *value_of(const char *text)
{
    return mb_grade_script_value((struct mb_span){text, strlen(text)});
}

void mb_grade_script_add_judgement(json_t *script, int home, bool accepts)
{
    MB_SCOPED_ARENA(arena);
    const char *for_team = mb_validation_feedback(&arena, home, "teammessage.txt");
    const char *for_judge = mb_validation_feedback(&arena, home, "judgemessage.txt");
    const char *judgement = accepts ? "accepted" : "rejected";
    if (for_team != NULL && for_team[0] != '\0')
        judgement = mb_arena_format(&arena, "%s: %s", judgement, for_team);
    mb_grade_script_add(script, "output", json_string("accepted"), "output", value_of(judgement));
    if (for_judge != NULL && for_judge[0] != '\0')
        mb_grade_script_annotate(script, "output", value_of(for_judge));
}

static struct mb_job_spec tool_job(const struct mb_grader *grader, const char *home)
{
    return (struct mb_job_spec){grader->runner, home,
                                .limits = mb_program_limits(MB_TOOL_SECONDS,
                                                            (uint64_t)MB_TOOL_MEMORY_MIB << 20,
                                                            MB_TOOL_OUTPUT_MIB << 20),
                                .hidden = grader->hidden};
}

static int build_validators(struct mb_arena *arena, const struct mb_grader *grader,
                            const struct mb_suite *suite, const char *directory, struct mb_err *err)
{
    const validators *all = suite->data;
    for (size_t i = 0; i < all->count; i++) {
        struct mb_job_spec spec = tool_job(grader, mb_arena_format(arena, "%s/%zu", directory, i));
        MB_TRY(mb_validator_build(arena, &spec, grader->cancel, NULL, all->items[i], err));
    }
    return 0;
}

const struct mb_validator *mb_grade_add_validator(struct mb_arena *arena, struct mb_suite *suite,
                                                  const char *source)
{
    static const struct mb_format with_validators = {.prepare = build_validators};
    suite->format = &with_validators;
    suite->data = suite->data != NULL ? suite->data : MB_NEW(arena, validators);
    validators *all = suite->data;
    MB_EACH(known, all)
        if (mb_equal((*known)->source, source))
            return *known;
    struct mb_validator *validator = MB_NEW(arena, struct mb_validator);
    validator->source = mb_arena_copy(arena, source);
    MB_PUSH(arena, all, validator);
    return validator;
}

static int write_file(int home, const char *name, struct mb_span content, struct mb_err *err)
{
    MB_OWNED_FD file = mb_checked(openat(home, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    int result = file < 0 ? file : mb_fd_write_all(file, content.data, content.size);
    return result < 0
               ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot write a validator's %s", name)
               : 0;
}

static int validate_in(const struct mb_check_run *check_run, const struct mb_validation *validation,
                       struct mb_span input, struct mb_span answer, struct mb_span output)
{
    MB_OWNED_FD home = mb_validation_make_home(validation->job.home, check_run->err);
    MB_TRY(home);
    MB_TRY(write_file(home, validation->input, input, check_run->err));
    MB_TRY(write_file(home, validation->answer, answer, check_run->err));
    int accepts =
        mb_validation_run(validation, output.data, output.size, check_run->stop, check_run->err);
    MB_TRY(accepts);
    mb_grade_script_add_judgement(check_run->script, home, accepts);
    return accepts ? MB_PASSED : MB_FAILED;
}

static int validate(const struct mb_check_run *check_run, const struct mb_wanted *wanted,
                    struct mb_span input, struct mb_span output)
{
    MB_SCOPED_ARENA(arena);
    const char *home = mb_arena_format(&arena, "%s.validation", check_run->home_path);
    struct mb_validation validation = {wanted->validator, tool_job(check_run->grader, home),
                                       "input", "answer", .flags = wanted->flags};
    int result = validate_in(check_run, &validation, input, wanted->text, output);
    (void)mb_tree_remove(AT_FDCWD, home);
    return result;
}

int mb_grade_judge_output(const struct mb_check_run *check_run, const char *type,
                          const struct mb_wanted *wanted, const struct mb_run_step *run,
                          struct mb_span output)
{
    MB_SCOPED_BYTES(lines);
    if (wanted->how != MB_VALIDATED) {
        bool holds = wanted->how == MB_TOKENS
                         ? mb_grade_script_compare_tokens(check_run->script, type, &wanted->flags,
                                                          wanted->text, output)
                         : mb_grade_script_compare(check_run->script, type, wanted, output);
        return holds ? MB_PASSED : MB_FAILED;
    }
    if (run != NULL && run->lines.count == 0)
        return validate(check_run, wanted, run->bulk, output);
    for (size_t i = 0; run != NULL && i < run->lines.count; i++) {
        mb_bytes_add(&lines, run->lines.items[i].data, run->lines.items[i].size);
        mb_bytes_add(&lines, "\n", 1);
    }
    return validate(check_run, wanted, (struct mb_span){mb_bytes_text(&lines), lines.size}, output);
}
