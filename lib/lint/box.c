/* Reading a box without a program to run in it. */
#include "lint/lint.h"

#include "base/path.h"
#include "base/text.h"
#include "label/config.h"

#include <unistd.h>

struct reading {
    struct mb_lint *lint;
    struct mb_box_input input;
    MB_LIST(struct mb_text) own; /* the box, and what it includes */
};

static int include_box(void *context, const char *name, struct mb_loc at, struct mb_text *text,
                       struct mb_err *err)
{
    struct reading *reading = context;
    struct mb_config *config = reading->lint->config;
    const char *path = mb_beside(config->arena, at.file, name);
    const char *shipped = mb_path_join(config->arena, config->boxes, name);
    if (strchr(name, '/') == NULL && access(path, F_OK) < 0 && access(shipped, F_OK) == 0)
        path = shipped;
    struct mb_file *file;
    MB_TRY(mb_read_file(config, path, 0, at, &file, err));
    *text = file->text;
    MB_PUSH(config->arena, &reading->own, *text);
    return 0;
}

/* A value from the program's arguments is dropped where it is no host or port, so one will do for
 * every kind of parameter. */
static mb_params placeholders(struct mb_arena *arena)
{
    static const struct mb_loc argument = {"an argument"};
    mb_params params = {0};
    for (int i = 0; i < MB_TYPE_ARGUMENTS_MAX; i++) {
        struct mb_param param = {0};
        MB_PUSH(arena, &param.values,
                (struct mb_item){"(file)", &argument, strlen("(file)"), MB_ARGUMENT, true});
        MB_PUSH(arena, &params, param);
    }
    return params;
}

static int read_box(struct reading *reading, const char *path, struct mb_loc at, struct mb_box *box,
                    struct mb_err *err)
{
    struct mb_config *config = reading->lint->config;
    struct mb_arena *arena = config->arena;
    struct mb_box_input *input = &reading->input;
    struct mb_file *own, *common, *site;
    MB_TRY(mb_read_file(config, path, 0, at, &own, err));
    MB_TRY(mb_read_file(config, mb_path_join(arena, config->boxes, "common.box"), 0, MB_NOWHERE,
                        &common, err));
    MB_TRY(mb_read_file(config, mb_path_join(arena, config->places->site, "site.box"),
                        MB_MAY_BE_ABSENT, MB_NOWHERE, &site, err));
    MB_PUSH(arena, &input->texts, common->text);
    if (site->error == 0 && site != own)
        MB_PUSH(arena, &input->texts, site->text);
    MB_PUSH(arena, &input->texts, own->text);
    MB_PUSH(arena, &reading->own, own->text);
    input->home = config->places->home;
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
    if (*mb_skip_blanks(line) == '#')
        return false;
    for (const char *sign = strchr(line, '$'); sign != NULL; sign = strchr(sign + 1, '$')) {
        const char *start = sign + 1 + (sign[1] == '{');
        if (mb_name_length(start) == strlen(name) && mb_starts_with(start, name))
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
            const char *line = mb_skip_blanks(source.at.text);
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

bool mb_lint_box(struct mb_lint *lint, const char *path, struct mb_loc at)
{
    /* With a class, the number of parameters need not agree with the box's. */
    struct reading reading = {lint, {.params = placeholders(lint->arena), .class_name = "any"}};
    struct mb_box box = {0};
    struct mb_err err;
    if (!mb_lint_passes(lint, read_box(&reading, path, at, &box, &err), &err))
        return false;
    MB_EACH(param, &reading.input.params)
        if (param->name != NULL && strcasecmp(param->name, "homedir") != 0)
            check_param(&reading, param->name);
    mb_lint_dead_rules(lint, &box);
    mb_lint_wide_rules(lint, &box, NULL);
    return true;
}
