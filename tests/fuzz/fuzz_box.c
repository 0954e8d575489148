/* Any bytes as a box, which every include names again. */
#include "core/config/parse/read_box.h"
#include "fuzz.h"

static int include(void *context, const char *name, struct mb_loc at, struct mb_text *text,
                   struct mb_err *err)
{
    *text = *(const struct mb_text *)context;
    return name[0] == '/' ? mb_fail(err, at, "cannot read %s", name) : 0;
}

static void add_params(struct mb_arena *arena, struct mb_box_input *input)
{
    static const char *const arguments[] = {"", "%a", "{a.org,%H}", "{80,%P}"};
    struct mb_facts facts = fixed_facts();
    for (size_t i = 0; i < MB_COUNT(arguments); i++) {
        struct mb_err err;
        struct mb_argument argument;
        struct mb_param param = {0};
        struct mb_loc at = {"--param", arguments[i]};
        require(mb_argument_parse(arena, at, &argument, &err) == 0);
        require(mb_argument_expand(arena, &argument, &facts, &param.values, &err) == 0);
        MB_PUSH(arena, &input->params, param);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MB_SCOPED_ARENA(arena);
    static const char common[] = "define a /a /b\ndefine b\ndefine c a.org:80\n";
    struct mb_text text = {"box", (const char *)data, size};
    struct mb_box_input input = {
        .class_name = "browser", .home = "/home/u", .include = include, .context = &text};
    MB_PUSH(&arena, &input.texts, (struct mb_text){"common", common, strlen(common)});
    MB_PUSH(&arena, &input.texts, text);
    add_params(&arena, &input);

    struct mb_err err;
    struct mb_box box;
    if (failed(mb_read_box(&arena, &input, &box, &err), &err))
        return 0;
    MB_EACH(line, &box.paths) {
        check_name(line->name);
        require(line->rights != 0 && line->at->line > 0);
    }
    MB_EACH(line, &box.renames)
        require(line->from.pattern == NULL && line->to.pattern == NULL);
    MB_EACH(rule, &box.network)
        require(rule->host.kind != 0 && rule->ports.low <= rule->ports.high);
    return 0;
}
