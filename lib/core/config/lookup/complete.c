#include "core/config/lookup/complete.h"

#include "base/text.h"
#include "core/policy/glob.h"

#include <unistd.h>

static void add_exec(const struct mb_cli_options *options, struct mb_selected_box *selected)
{
    MB_EACH(line, &selected->box.paths)
        if (line->allow && line->rights & MB_EXEC && !mb_loc_is_option(*line->at))
            selected->may_exec = true;
    MB_EACH(rule, &options->exec_rules)
        MB_EACH(line, &selected->box.paths)
            if (selected->may_exec && mb_loc_is_option(*line->at) &&
                mb_equal(line->at->text, *rule))
                line->rights |= MB_EXEC;
}

/* The caller's values of these name places that the box hides, so only a full name passes them. */
static bool is_set_by_mapbox(struct mb_part name)
{
    return mb_part_is(name, "HOME") || mb_part_is(name, "TMPDIR") || mb_part_is(name, "DISPLAY");
}

static void expand_variables(struct mb_arena *arena, struct mb_box *box)
{
    __typeof__(box->environment) lines = {0};
    MB_EACH(line, &box->environment) {
        if (strpbrk(line->name, "*?[") == NULL) {
            MB_PUSH(arena, &lines, *line);
            continue;
        }
        for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
            struct mb_part name = {*entry, strcspn(*entry, "=")};
            if (name.length > 0 && !is_set_by_mapbox(name) &&
                mb_glob_part((struct mb_part){line->name, strlen(line->name)}, name))
                MB_PUSH(arena, &lines,
                        (struct mb_env_line){mb_arena_copy_bytes(arena, name.name, name.length),
                                             .at = line->at});
        }
    }
    box->environment = lines;
}

void mb_box_complete(struct mb_arena *arena, const struct mb_cli_options *options,
                     struct mb_selected_box *selected)
{
    add_exec(options, selected);
    expand_variables(arena, &selected->box);
}
