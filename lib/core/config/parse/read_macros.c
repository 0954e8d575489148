/* The `define` and `params` lines. */
#include "base/text.h"
#include "core/config/parse/classes.h"
#include "core/config/parse/internal.h"

#include <strings.h>

int mb_read_define(struct mb_reader *reader)
{
    struct mb_item name;
    MB_TRY(mb_reader_next_word(reader, "a name", &name));
    struct mb_macro macro = {name.text};
    mb_items words = mb_reader_rest_of_list(reader);
    MB_EACH(word, &words)
        MB_TRY(mb_macro_expand_word(reader, *word, &macro.values));
    return mb_macro_set(reader, macro, *name.at);
}

static int set_homedir(struct mb_reader *reader, struct mb_macro *macro, const struct mb_loc *at)
{
    if (macro->values.count == 0) {
        macro->values = (mb_items){0};
        MB_PUSH(reader->arena, &macro->values,
                (struct mb_item){"/tmp", at, .origin = MB_SCRATCH, .given = true});
        return 0;
    }
    struct mb_name *home = MB_NEW(reader->arena, struct mb_name);
    MB_TRY(mb_item_name(reader->arena, macro->values.items[0], home, reader->err));
    reader->box->home = home->pattern == NULL ? home : NULL;
    return 0;
}

static int check_param_count(struct mb_reader *reader, mb_items names)
{
    size_t given = reader->input->params.count;
    if (reader->input->class_name != NULL || given == names.count)
        return 0;
    if (given > names.count)
        return mb_fail(reader->err, *reader->params_at,
                       "the box has %zu parameter%s, and --param gives %zu", names.count,
                       names.count == 1 ? "" : "s", given);
    mb_fail(reader->err, *names.items[given].at, "the parameter '%.80s' has no value",
            names.items[given].text);
    return mb_hint(reader->err, "give one --param for each, in order; --param '' grants nothing");
}

int mb_read_params(struct mb_reader *reader)
{
    const struct mb_loc *at = reader->words.items[0].at;
    if (reader->params_at != NULL)
        return mb_fail(reader->err, *at, "a box has only one params line, and %s:%d is the first",
                       reader->params_at->file, reader->params_at->line);
    reader->params_at = at;
    mb_items names = mb_reader_rest_of_list(reader);
    MB_TRY(check_param_count(reader, names));

    /* A browser's box may have three parameters, as in Figure 9 of the paper. */
    const struct mb_box_input *input = reader->input;
    bool skips_files =
        input->class_name != NULL && mb_equal(input->class_name, "browser") && names.count == 3;
    for (size_t i = 0; i < names.count; i++) {
        struct mb_macro macro = {names.items[i].text, .is_param = true};
        size_t index = i + (skips_files && i >= MB_BROWSER_FILES);
        if (index < input->params.count) {
            struct mb_param *param = &input->params.items[index];
            macro.values = param->values;
            param->name = param->name != NULL ? param->name : macro.name;
        }
        if (strcasecmp(macro.name, "homedir") == 0)
            MB_TRY(set_homedir(reader, &macro, names.items[i].at));
        MB_TRY(mb_macro_set(reader, macro, *names.items[i].at));
    }
    return 0;
}
