/* Reading a box without a program to run in it. */
#include "inspect/lint/lint.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/config.h"

#include <unistd.h>

struct reading {
    struct mb_lint *lint;
    struct mb_box_input input;
    const struct mb_text *amended; /* read in place of the box; or NULL */
    MB_LIST(struct mb_text) own;   /* the box, and what it includes */
};

static int include_box(void *context, const char *name, struct mb_loc at, struct mb_text *text,
                       struct mb_err *err)
{
    struct reading *reading = context;
    struct mb_config *config = reading->lint->config;
    const char *path = mb_config_beside(config->arena, at.file, name);
    const char *shipped = mb_path_join(config->arena, config->boxes, name);
    if (strchr(name, '/') == NULL && access(path, F_OK) < 0 && access(shipped, F_OK) == 0)
        path = shipped;
    struct mb_file *file;
    MB_TRY(mb_config_read_file(config, path, 0, at, &file, err));
    *text = file->text;
    MB_PUSH(config->arena, &reading->own, *text);
    return 0;
}

static int read_box(struct reading *reading, const char *path, struct mb_loc at, struct mb_box *box,
                    struct mb_err *err)
{
    struct mb_config *config = reading->lint->config;
    struct mb_arena *arena = config->arena;
    struct mb_box_input *input = &reading->input;
    struct mb_file *own, *common, *site;
    MB_TRY(mb_config_read_file(config, path, 0, at, &own, err));
    MB_TRY(mb_config_read_file(config, mb_path_join(arena, config->boxes, "common.box"), 0,
                               MB_NOWHERE, &common, err));
    MB_TRY(mb_config_read_file(config, mb_path_join(arena, config->dirs->site, "site.box"),
                               MB_MAY_BE_ABSENT, MB_NOWHERE, &site, err));
    MB_PUSH(arena, &input->texts, common->text);
    if (site->error == 0 && site != own)
        MB_PUSH(arena, &input->texts, site->text);
    MB_PUSH(arena, &reading->own, reading->amended != NULL ? *reading->amended : own->text);
    MB_PUSH(arena, &input->texts, reading->own.items[0]);
    input->home = config->dirs->home;
    input->include = include_box;
    input->context = reading;
    return mb_read_box(arena, input, box, err);
}

int mb_lint_read_box(struct mb_lint *lint, const char *path, const char *class_name,
                     mb_params params, struct mb_box *box, struct mb_err *err)
{
    struct reading reading = {lint, {.params = params, .class_name = class_name}};
    return read_box(&reading, path, MB_NOWHERE, box, err);
}

static bool uses(const char *line, const char *name)
{
    if (*mb_source_skip_blanks(line) == '#')
        return false;
    for (const char *sign = strchr(line, '$'); sign != NULL; sign = strchr(sign + 1, '$')) {
        const char *start = sign + 1 + (sign[1] == '{');
        if (mb_source_name_length(start) == strlen(name) && mb_starts_with(start, name))
            return true;
    }
    return false;
}

static void check_param(const struct reading *reading, const char *name)
{
    struct mb_lint *lint = reading->lint;
    struct mb_loc at = {reading->own.items[0].file};
    MB_EACH(text, &reading->own) {
        struct mb_source source;
        struct mb_err ignored;
        (void)mb_source_open(lint->arena, *text, &source, &ignored);
        while (mb_source_next(&source)) {
            const char *line = mb_source_skip_blanks(source.at.text);
            if (uses(line, name))
                return;
            const char *word = strncasecmp(line, "params", strlen("params")) == 0
                                   ? strstr(line + strlen("params"), name)
                                   : NULL;
            at = word != NULL ? mb_loc_of(source.at, word) : at;
        }
    }
    mb_lint_warn(lint, MB_FAULT_DEAD, at, "no rule uses the parameter '%s', so it grants nothing",
                 name);
}

/* What a parameter is given, in turn, until the box takes it. The first, as one of the program's
 * arguments, does for a path and is dropped where it is no host or port. */
static const char *const samples[] = {"(file)", "1", "1s", "filter", "filter.box"};
static const char a_sample[] = "a parameter";

static mb_params sample_params(struct mb_arena *arena, const size_t *tried)
{
    mb_params params = {0};
    for (int i = 0; i < MB_TYPE_ARGUMENTS_MAX; i++) {
        const char *text = samples[tried[i]];
        struct mb_loc at = {a_sample, .column = i + 1};
        struct mb_param param = {0};
        MB_PUSH(arena, &param.values,
                (struct mb_item){text, mb_loc_keep(arena, at), (uint32_t)strlen(text),
                                 tried[i] == 0 ? MB_ARGUMENT : MB_WRITTEN, true});
        MB_PUSH(arena, &params, param);
    }
    return params;
}

/* The parameter whose sample an error is about; -1 if there is none. */
static int blamed_param(const struct reading *reading, struct mb_loc at)
{
    if (at.file == a_sample)
        return at.column - 1;
    if (at.text == NULL || at.column == 0)
        return -1;
    const char *start = at.text + strnlen(at.text, (size_t)at.column - 1);
    const char *word = mb_arena_copy_bytes(reading->lint->arena, start, strcspn(start, " \t"));
    const mb_params *params = &reading->input.params;
    for (int i = 0; i < MB_TYPE_ARGUMENTS_MAX; i++)
        if (params->items[i].name != NULL && uses(word, params->items[i].name))
            return i;
    return -1;
}

static int read_with_samples(struct reading *reading, const char *path, struct mb_loc at,
                             struct mb_box *box, struct mb_err *err)
{
    struct mb_lint *lint = reading->lint;
    size_t tried[MB_TYPE_ARGUMENTS_MAX] = {0};
    for (;;) {
        /* With a class, the number of parameters need not agree with the box's. */
        struct mb_box_input input = {.params = sample_params(lint->arena, tried),
                                     .class_name = "any"};
        *reading = (struct reading){lint, input, reading->amended};
        int result = read_box(reading, path, at, box, err);
        int param = result < 0 ? blamed_param(reading, err->at) : -1;
        if (param < 0)
            return result;
        if (++tried[param] < MB_COUNT(samples))
            continue;
        if (err->at.file == a_sample)
            err->at = (struct mb_loc){path};
        if (strstr(err->what, samples[MB_COUNT(samples) - 1]) != NULL)
            (void)mb_hint(err, "that is a sample value for the parameter '%s'",
                          input.params.items[param].name);
        return result;
    }
}

/* The box less its faulty line, so that the next error can be found. NULL if later lines may rest
 * on that one, since their errors would then be false. */
static const struct mb_text *without_line(const struct reading *reading, struct mb_loc fault)
{
    struct mb_arena *arena = reading->lint->arena;
    if (reading->own.count == 0 || fault.text == NULL ||
        !mb_equal(fault.file, reading->own.items[0].file))
        return NULL;
    struct mb_text *text = MB_NEW(arena, struct mb_text);
    struct mb_source source;
    struct mb_err ignored;
    (void)mb_source_open(arena, reading->own.items[0], &source, &ignored);
    char *bytes = mb_arena_alloc(arena, reading->own.items[0].length + 2, 1), *out = bytes;
    for (bool continued = false; mb_source_next(&source);) {
        const char *line = mb_source_skip_blanks(source.at.text), *slash = strrchr(line, '\\');
        bool continues = slash != NULL && *mb_source_skip_blanks(slash + 1) == '\0';
        bool is_fault = source.at.line == fault.line;
        struct mb_guess guess = {
            mb_source_lower(arena, line, is_fault ? mb_source_name_length(line) : 0)};
        mb_guess_offer(&guess, "define");
        mb_guess_offer(&guess, "params");
        mb_guess_offer(&guess, "include");
        if (is_fault && (continued || continues || guess.best != NULL))
            return NULL;
        out = stpcpy(stpcpy(out, is_fault ? "" : source.at.text), "\n");
        continued = continues;
    }
    *text = (struct mb_text){fault.file, bytes, (size_t)(out - bytes)};
    return text;
}

static bool writes_files(const struct mb_box *box)
{
    MB_EACH(line, &box->paths)
        if (line->allow && line->rights & MB_WRITE && !mb_starts_with(line->name.path, "/dev/"))
            return true;
    return box->renames.count > 0;
}

static void check_features(struct mb_lint *lint, const struct mb_box *box)
{
    for (enum mb_feature feature = 0; feature < MB_FEATURE_COUNT; feature++) {
        const struct mb_loc *allow = box->features.allow[feature];
        const struct mb_loc *deny = box->features.deny[feature];
        if (allow != NULL && deny != NULL)
            mb_lint_warn(lint, MB_FAULT_DEAD, *allow,
                         "this allows nothing: the deny at %s wins, in any order",
                         mb_lint_place(lint, *deny));
        else if (allow != NULL && feature == MB_FEATURE_CONTEXT && !writes_files(box))
            mb_lint_warn(lint, MB_FAULT_DEAD, *allow,
                         "this allows nothing: only a box that may write a file has contexts");
    }
}

bool mb_lint_box(struct mb_lint *lint, const char *path, struct mb_loc at)
{
    enum { ERRORS_MAX = 20 };
    struct reading reading = {lint};
    struct mb_box box = {0};
    struct mb_err err;
    int errors = 0;
    while (!mb_lint_passes(lint, read_with_samples(&reading, path, at, &box, &err), &err)) {
        reading.amended = without_line(&reading, err.at);
        if (++errors == ERRORS_MAX || reading.amended == NULL)
            break;
    }
    if (errors > 0)
        return false;
    MB_EACH(param, &reading.input.params)
        if (param->name != NULL && strcasecmp(param->name, "homedir") != 0)
            check_param(&reading, param->name);
    mb_lint_dead_rules(lint, &box);
    check_features(lint, &box);
    mb_lint_wide_rules(lint, &box, NULL);
    return true;
}
