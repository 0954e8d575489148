/* problem.yaml. Packages of one version often have keys of the next, so all have one set. */
#include "service/icpc/reader.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/source.h"
#include "service/grade/tokens.h"

#include <fcntl.h>

enum { KIB = 1024, MIB = 1024 * 1024, LIMIT_MAX = 1000000 };

static int read_version(struct mb_package_reader *reader, const struct mb_yaml *node)
{
    static const char *const names[] = {"legacy",  "legacy-icpc",   "2023-07", "2023-07-draft",
                                        "2025-09", "2025-09-draft", NULL};
    int index = mb_icpc_read_choice(node, names, 0, reader->err);
    if (index < 0)
        return mb_hint(reader->err, "mapbox reads the formats legacy, 2023-07-draft and 2025-09");
    reader->package->version = (enum mb_package_version)(index / 2);
    return 0;
}

/* `type` and the legacy `validation` share their words. */
static int read_type(struct mb_package_reader *reader, const struct mb_yaml *node)
{
    enum { SCORING, INTERACTIVE, MULTI_PASS, SUBMIT_ANSWER, CUSTOM, SCORE };
    static const char *const names[] = {"scoring",       "interactive", "multi-pass",
                                        "submit-answer", "custom",      "score",
                                        "pass-fail",     "default",     NULL};
    struct mb_package *package = reader->package;
    mb_strings words = {0};
    MB_TRY(mb_icpc_read_words(reader, node, &words));
    MB_EACH(word, &words) {
        int index = mb_source_keyword(*word, names, node->key->text, node->at, reader->err);
        MB_TRY(index);
        if (index == SUBMIT_ANSWER)
            return mb_icpc_refuse(node->at, "problems of the type submit-answer", reader->err);
        package->scoring |= index == SCORING;
        package->validator_scores |= index == SCORE;
        package->interactive |= index == INTERACTIVE;
        package->multi_pass |= index == MULTI_PASS;
        package->custom_validation |=
            index == CUSTOM || index == INTERACTIVE || index == MULTI_PASS;
    }
    return 0;
}

static int read_limit(const struct mb_yaml *node, double unit, double *limit, struct mb_err *err)
{
    double count = 0;
    if (node == NULL)
        return 0;
    MB_TRY(mb_icpc_read_number(node, &count, err));
    if (count < 0.001 || count > LIMIT_MAX)
        return mb_fail(err, node->at, "'%s' is from 0.001 to %d", node->key->text, LIMIT_MAX);
    *limit = count * unit;
    return 0;
}

static int read_limits(struct mb_package_reader *reader, const struct mb_yaml *limits)
{
    /* The margins above the time limit bind a package's author, and not a judge. */
    static const char *const multiplier_keys[] = {"ac_to_time_limit", "time_limit_to_tle", NULL};
    struct mb_package *package = reader->package;
    const struct {
        const char *key;
        double *limit, unit, usual;
    } rows[] = {
        {"time_limit", &package->time_limit, 1},
        {"memory", &package->memory, MIB},
        {"output", &package->output, MIB},
        {"code", &package->code, KIB},
        {"time_multiplier", &package->time_multiplier, 1, package->version == MB_LEGACY ? 5 : 2},
        {"time_resolution", &package->time_resolution, 1, 1},
        {"validation_passes", &package->passes, 1, 2},
        {"compilation_time", &package->build_time, 1, MB_TOOL_SECONDS},
        {"compilation_memory", &package->build_memory, MIB, MB_TOOL_MEMORY_MIB},
        {"validation_time", &package->validation_time, 1, MB_TOOL_SECONDS},
        {"validation_memory", &package->validation_memory, MIB, MB_TOOL_MEMORY_MIB},
        {"validation_output", &package->validation_output, MIB, MB_TOOL_OUTPUT_MIB},
    };
    const char *keys[MB_COUNT(rows) + 3] = {"time_safety_margin", "time_multipliers"};
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        keys[i + 2] = rows[i].key;
        *rows[i].limit = rows[i].usual * rows[i].unit;
        MB_TRY(read_limit(mb_icpc_member(limits, rows[i].key), rows[i].unit, rows[i].limit,
                          reader->err));
    }
    const struct mb_yaml *multipliers = mb_icpc_member(limits, "time_multipliers");
    if (limits != NULL)
        MB_TRY(mb_yaml_expect_keys(limits, keys, reader->err));
    if (multipliers != NULL)
        MB_TRY(mb_yaml_expect_keys(multipliers, multiplier_keys, reader->err));
    return read_limit(mb_icpc_member(multipliers, "ac_to_time_limit"), 1, &package->time_multiplier,
                      reader->err);
}

/* Contests keep the time limit of a legacy package beside it, in one of two files of DOMjudge's. */
static int read_time_limit_file(struct mb_package_reader *reader, const char *name, const char *key)
{
    char text[4096];
    const char *path = mb_icpc_find(reader->arena, reader->package, name);
    if (path == NULL || reader->package->time_limit > 0)
        return 0;
    int result = mb_read_start(AT_FDCWD, path, text, sizeof text);
    if (result < 0)
        return mb_fail_errno(reader->err, MB_NOWHERE, -result, "cannot read %s", path);
    const char *line = text + (mb_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
    while (*line != '\0' && !mb_starts_with(line, key))
        line += strcspn(line, "\n") + (strchr(line, '\n') != NULL);
    if (*line == '\0')
        return 0;
    line += strlen(key) + strspn(line + strlen(key), " \t='\"");
    double *limit = &reader->package->time_limit;
    if (!mb_grade_parse_number((struct mb_span){line, strcspn(line, " \t\r\n'\";")}, limit) ||
        *limit < 0.001 || *limit > LIMIT_MAX)
        return mb_fail(reader->err, (struct mb_loc){path},
                       "the time limit is no number of seconds");
    return 0;
}

static int read_constants(struct mb_package_reader *reader, const struct mb_yaml *node)
{
    if (node == NULL)
        return 0;
    MB_TRY(mb_yaml_expect(node, MB_MAPPING, reader->err));
    MB_EACH(member, &node->members) {
        struct mb_constant constant = {member->key->text};
        if (member->kind == MB_MAPPING)
            return mb_icpc_refuse(member->at, "a constant with variants", reader->err);
        MB_TRY(mb_yaml_text(member, &constant.value, reader->err));
        MB_PUSH(reader->arena, &reader->package->constants, constant);
    }
    return 0;
}

static int read_objective(struct mb_package_reader *reader, const struct mb_yaml *node)
{
    static const char *const keys[] = {"objective", "show_test_data_groups", NULL};
    static const char *const objectives[] = {"max", "min", NULL};
    if (node == NULL)
        return 0;
    MB_TRY(mb_yaml_expect_keys(node, keys, reader->err));
    int objective =
        mb_icpc_read_choice(mb_icpc_member(node, "objective"), objectives, 0, reader->err);
    reader->package->minimizes = objective == 1;
    return objective;
}

/* A README or a header that several validators share is none. */
static bool is_program(const struct mb_package *package, const char *path)
{
    const struct mb_language *language;
    struct mb_err unused;
    return mb_icpc_is_directory(path) ||
           mb_language_of(&package->languages, AT_FDCWD, &(mb_strings){&path, 1}, &language,
                          &unused) == 0;
}

static int find_validators(struct mb_package_reader *reader)
{
    struct mb_package *package = reader->package;
    const char *single = mb_icpc_find(reader->arena, package, "output_validator");
    const char *top =
        single != NULL ? single : mb_icpc_find(reader->arena, package, "output_validators");
    mb_strings names = {0};
    if (top != NULL && (package->custom_validation || package->version != MB_LEGACY))
        MB_TRY(mb_icpc_list(reader->arena, top, &names, reader->err));
    /* output_validator/ is the program, though some packages still keep it one level down. */
    if (single != NULL && names.count > 0 &&
        (names.count > 1 || !mb_icpc_is_directory(mb_path_join(reader->arena, top, *names.items))))
        MB_PUSH(reader->arena, &package->validators, (struct mb_validator){top});
    else
        MB_EACH(name, &names)
            if (is_program(package, mb_path_join(reader->arena, top, *name)))
                MB_PUSH(reader->arena, &package->validators,
                        (struct mb_validator){mb_path_join(reader->arena, top, *name)});
    struct mb_loc at = {package->path};
    if ((package->custom_validation || names.count > 0) && package->validators.count == 0)
        return mb_fail(reader->err, at, "the package calls for a validator, and %s/ has none",
                       package->version == MB_LEGACY ? "output_validators" : "output_validator");
    if ((package->interactive || package->multi_pass) && package->validators.count > 1)
        return mb_fail(reader->err, at, "a problem of this type has just one output validator");
    if (mb_icpc_find(reader->arena, package, "static_validator") != NULL)
        return mb_icpc_refuse(at, "a static_validator", reader->err);
    return 0;
}

int mb_icpc_read_problem(struct mb_package_reader *reader)
{
    static const char *const keys[] = {
        "problem_format_version", "type", "validation", "validator_flags", "limits", "grading",
        "scoring", "languages", "constants", "allow_file_writing",
        /* These have no bearing on a verdict. */
        "name", "uuid", "version", "author", "credits", "source", "source_url", "license",
        "rights_owner", "keywords", "embargo_until", "embargo-until", NULL};
    struct mb_package *package = reader->package;
    const struct mb_yaml *root;
    MB_TRY(mb_icpc_read_yaml(reader, mb_path_join(reader->arena, package->path, "problem.yaml"),
                             keys, &root));
    MB_TRY(read_version(reader, mb_icpc_member(root, "problem_format_version")));
    MB_TRY(read_type(reader, mb_icpc_member(root, "type")));
    MB_TRY(read_type(reader, mb_icpc_member(root, "validation")));
    MB_TRY(read_limits(reader, mb_icpc_member(root, "limits")));
    MB_TRY(read_time_limit_file(reader, ".timelimit", ""));
    MB_TRY(read_time_limit_file(reader, "domjudge-problem.ini", "timelimit"));
    MB_TRY(read_objective(reader, mb_icpc_member(root, "grading")));
    MB_TRY(read_objective(reader, mb_icpc_member(root, "scoring")));
    MB_TRY(mb_icpc_read_words(reader, mb_icpc_member(root, "validator_flags"),
                              &package->validator_flags));
    MB_TRY(
        mb_icpc_read_words(reader, mb_icpc_member(root, "languages"), &package->allowed_languages));
    if (package->allowed_languages.count == 1 && mb_equal(*package->allowed_languages.items, "all"))
        package->allowed_languages.count = 0;
    package->allows_writing = package->version == MB_LEGACY;
    MB_TRY(mb_icpc_read_boolean(mb_icpc_member(root, "allow_file_writing"),
                                &package->allows_writing, reader->err));
    MB_TRY(read_constants(reader, mb_icpc_member(root, "constants")));
    return find_validators(reader);
}
