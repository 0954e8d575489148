/* One step of a check, in mapbox's own form. */
#include "service/grade/reader.h"

#include "base/path.h"
#include "base/text.h"
#include "service/grade/tokens.h"
#include "service/grade/validate.h"

/* The kernel's limit on one argument is twice this. */
enum { COMMAND_BYTES_MAX = 65536 };

/* Unlike a name, it may hold NULs. */
static int read_bytes(const struct mb_yaml *node, struct mb_span *bytes, struct mb_err *err)
{
    *bytes = (struct mb_span){node->text, node->length};
    MB_TRY(mb_yaml_expect(node, MB_SCALAR, err));
    if (!node->is_null)
        return 0;
    mb_fail(err, node->key != NULL ? node->key->at : node->at, "YAML reads this as no value");
    return mb_hint(err, "write '' for empty text, and put null, ~ or # in quotes");
}

/* The only member of a mapping such as {file: x}. */
static int read_choice(const struct mb_yaml *node, const char *const *keys,
                       const struct mb_yaml **choice, struct mb_err *err)
{
    *choice = node;
    MB_TRY(mb_yaml_expect_keys(node, keys, err));
    if (node->members.count != 1)
        return mb_fail(err, node->at, "expected just one key here, such as '%s'", keys[0]);
    *choice = node->members.items;
    return 0;
}

static int read_wanted_file(struct mb_suite_reader *reader, const struct mb_yaml *node,
                            struct mb_wanted *wanted)
{
    struct mb_named_file file = {.content = {""}};
    MB_TRY(mb_grade_read_named_file(reader, node, &file));
    struct mb_span text = file.content;
    bool binary = strlen(text.data) < text.size;
    size_t mark = !binary && mb_starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0;
    *wanted =
        (struct mb_wanted){binary ? MB_EXACTLY : MB_AS_TEXT, {text.data + mark, text.size - mark}};
    return 0;
}

/* Text, or {file: x}. */
static int read_answer(struct mb_suite_reader *reader, const struct mb_yaml *node,
                       struct mb_wanted *wanted)
{
    static const char *const keys[] = {"file", NULL};
    wanted->text = (struct mb_span){""};
    if (node == NULL)
        return 0;
    if (node->kind != MB_MAPPING)
        return read_bytes(node, &wanted->text, reader->err);
    MB_TRY(read_choice(node, keys, &node, reader->err));
    return read_wanted_file(reader, node, wanted);
}

/* {tokens: x, flags: y} or {validator: x, answer: y, flags: z} */
static int read_validation(struct mb_suite_reader *reader, const struct mb_yaml *node,
                           struct mb_wanted *wanted)
{
    static const char *const token_keys[] = {"tokens", "flags", NULL};
    static const char *const validator_keys[] = {"validator", "answer", "flags", NULL};
    const struct mb_yaml *validator = mb_yaml_member(node, "validator"),
                         *flags = mb_yaml_member(node, "flags");
    const char *text;
    MB_TRY(mb_yaml_expect_keys(node, validator != NULL ? validator_keys : token_keys, reader->err));
    MB_TRY(
        read_answer(reader, mb_yaml_member(node, validator != NULL ? "answer" : "tokens"), wanted));
    wanted->how = validator != NULL ? MB_VALIDATED : MB_TOKENS;
    if (flags != NULL && flags->kind == MB_SEQUENCE) {
        MB_TRY(mb_yaml_texts(reader->arena, flags, &wanted->flags, reader->err));
    } else if (flags != NULL) {
        MB_TRY(mb_yaml_text(flags, &text, reader->err));
        mb_grade_split_words(reader->arena, text, &wanted->flags);
    }
    if (validator == NULL)
        return mb_grade_token_flags_check(&wanted->flags, (flags != NULL ? flags : node)->at,
                                          reader->err);
    MB_TRY(mb_grade_read_secret_path(reader, validator, &text));
    wanted->validator = mb_grade_add_validator(reader->arena, reader->suite, text);
    return 0;
}

static int read_wanted(struct mb_suite_reader *reader, const struct mb_yaml *node,
                       struct mb_wanted *wanted)
{
    static const char *const keys[] = {"match",  "file",      "contains", "exactly",
                                       "tokens", "validator", NULL};
    if (node == NULL)
        return 0;
    wanted->how = MB_AS_TEXT;
    if (node->kind != MB_MAPPING)
        return read_bytes(node, &wanted->text, reader->err);
    if (mb_yaml_member(node, "tokens") != NULL || mb_yaml_member(node, "validator") != NULL)
        return read_validation(reader, node, wanted);
    MB_TRY(read_choice(node, keys, &node, reader->err));
    const char *how = node->key->text;
    if (mb_equal(how, "file"))
        return read_wanted_file(reader, node, wanted);
    MB_TRY(read_bytes(node, &wanted->text, reader->err));
    wanted->how = mb_equal(how, "match")      ? MB_MATCHES
                  : mb_equal(how, "contains") ? MB_CONTAINS
                                              : MB_EXACTLY;
    return wanted->how == MB_MATCHES ? mb_grade_pattern_check(wanted->text, node->at, reader->err)
                                     : 0;
}

static int read_lines(struct mb_suite_reader *reader, const struct mb_yaml *node,
                      struct mb_run_step *run)
{
    struct mb_span rest;
    MB_TRY(read_bytes(node, &rest, reader->err));
    do {
        const char *end = memchr(rest.data, '\n', rest.size);
        size_t size = end != NULL ? (size_t)(end - rest.data) : rest.size;
        MB_PUSH(reader->arena, &run->lines, (struct mb_span){rest.data, size});
        size += end != NULL;
        rest = (struct mb_span){rest.data + size, rest.size - size};
    } while (rest.size > 0);
    return 0;
}

static int read_input(struct mb_suite_reader *reader, const struct mb_yaml *node,
                      struct mb_run_step *run)
{
    static const char *const keys[] = {"file", "text", NULL};
    struct mb_named_file file = {0};
    if (node == NULL)
        return 0;
    if (node->kind == MB_SCALAR)
        return read_lines(reader, node, run);
    if (node->kind == MB_SEQUENCE) {
        MB_EACH(line, &node->members)
            MB_TRY(read_lines(reader, line, run));
        return 0;
    }
    MB_TRY(read_choice(node, keys, &node, reader->err));
    if (mb_equal(node->key->text, "text"))
        return read_bytes(node, &run->bulk, reader->err);
    MB_TRY(mb_grade_read_named_file(reader, node, &file));
    run->bulk = file.content;
    return 0;
}

static int read_status(const struct mb_yaml *node, int *status, struct mb_err *err)
{
    long number = 0;
    if (node == NULL)
        return 0;
    if (mb_equal(node->text, "any"))
        number = MB_ANY_STATUS;
    else if (mb_equal(node->text, "nonzero"))
        number = MB_NONZERO_STATUS;
    else if (mb_yaml_number(node, 0, 255, &number, err) < 0)
        return mb_hint(err, "exit is a number, 'any' or 'nonzero'");
    *status = (int)number;
    return 0;
}

int mb_grade_read_command(const struct mb_yaml *node, const char **command, struct mb_err *err)
{
    const struct mb_yaml *run = mb_yaml_member(node, "run");
    if (run == NULL)
        return mb_fail(err, node->at, "this step has no 'run'");
    MB_TRY(mb_yaml_text(run, command, err));
    if (run->length == 0 || run->length > COMMAND_BYTES_MAX)
        return mb_fail(err, run->at, "a command has 1 to %d bytes", COMMAND_BYTES_MAX);
    return 0;
}

static int read_run(struct mb_suite_reader *reader, const struct mb_yaml *node,
                    struct mb_check *check)
{
    struct mb_step step = {MB_STEP_RUN, {.limits = reader->suite->limits}};
    const struct mb_yaml *limits = mb_yaml_member(node, "limits");
    MB_TRY(mb_grade_read_command(node, &step.run.command, reader->err));
    MB_TRY(read_input(reader, mb_yaml_member(node, "stdin"), &step.run));
    MB_TRY(read_wanted(reader, mb_yaml_member(node, "stdout"), &step.run.out));
    MB_TRY(read_wanted(reader, mb_yaml_member(node, "stderr"), &step.run.err));
    MB_TRY(read_status(mb_yaml_member(node, "exit"), &step.run.status, reader->err));
    if (limits != NULL)
        MB_TRY(mb_yaml_limits(limits, &step.run.limits, reader->err));
    MB_PUSH(reader->arena, &check->steps, step);
    return 0;
}

static int read_home_path(const struct mb_yaml *node, const char **path, struct mb_err *err)
{
    MB_TRY(mb_yaml_text(node, path, err));
    const char *rest = *path;
    bool inside = rest[0] != '/' && rest[0] != '\0';
    for (struct mb_part part; inside && mb_path_next(&rest, &part);)
        inside = !mb_part_is(part, "..");
    return inside ? 0 : mb_fail(err, node->at, "'%.80s' is not a path within a submission", *path);
}

static int read_diff(struct mb_suite_reader *reader, const struct mb_yaml *node,
                     struct mb_check *check)
{
    struct mb_step step = {MB_STEP_DIFF};
    if (node->kind != MB_SEQUENCE || node->members.count != 2) {
        mb_fail(reader->err, node->key->at, "'diff' takes a list of two files");
        return mb_hint(reader->err, "the submission's comes first: diff: [out.txt, expected.txt]");
    }
    const struct mb_yaml *wanted = &node->members.items[1];
    MB_TRY(read_home_path(node->members.items, &step.path, reader->err));
    MB_TRY(wanted->kind == MB_MAPPING ? read_wanted(reader, wanted, &step.content)
                                      : read_wanted_file(reader, wanted, &step.content));
    MB_PUSH(reader->arena, &check->steps, step);
    return 0;
}

static int read_exists(struct mb_suite_reader *reader, const struct mb_yaml *node,
                       struct mb_check *check)
{
    struct mb_step step = {MB_STEP_EXISTS};
    MB_TRY(read_home_path(node, &step.path, reader->err));
    MB_PUSH(reader->arena, &check->steps, step);
    return 0;
}

static int read_copy(struct mb_suite_reader *reader, const struct mb_yaml *node,
                     struct mb_check *check)
{
    struct mb_named_file file = {0};
    MB_TRY(mb_grade_read_named_file(reader, node, &file));
    MB_PUSH(reader->arena, &check->steps,
            (struct mb_step){MB_STEP_COPY, .path = mb_path_base(node->text),
                             .content = {MB_EXACTLY, file.content},
                             .executable = (file.status.st_mode & S_IXUSR) != 0});
    return 0;
}

int mb_grade_read_step(struct mb_suite_reader *reader, const struct mb_yaml *node,
                       struct mb_check *check)
{
    static const char *const keys[] = {"run",    "stdin",  "stdout", "stderr", "exit",
                                       "limits", "exists", "diff",   "copy",   NULL};
    MB_TRY(mb_yaml_expect_keys(node, keys, reader->err));
    const struct mb_yaml *exists = mb_yaml_member(node, "exists"),
                         *diff = mb_yaml_member(node, "diff");
    const struct mb_yaml *only = exists != NULL ? exists
                                 : diff != NULL ? diff
                                                : mb_yaml_member(node, "copy");
    if (only == NULL)
        return read_run(reader, node, check);
    if (node->members.count > 1) {
        mb_fail(reader->err, only->key->at, "'%s' must be alone in its step", only->key->text);
        return mb_hint(reader->err, "start each step with a dash");
    }
    if (only == diff)
        return read_diff(reader, diff, check);
    bool several = only->kind == MB_SEQUENCE;
    for (size_t i = 0; i < (several ? only->members.count : 1); i++) {
        const struct mb_yaml *path = several ? &only->members.items[i] : only;
        MB_TRY(only == exists ? read_exists(reader, path, check) : read_copy(reader, path, check));
    }
    return 0;
}
