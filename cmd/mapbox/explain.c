/* mapbox explain */
#include "commands.h"

#include "base/text.h"
#include "inspect/explain/explain.h"

static const char usage[] =
    "usage: mapbox explain [OPTION]... [--json] [--] PROGRAM [ARG]...\n\n"
    "Shows what `mapbox run` would allow PROGRAM, which lines say so, and which wall\n"
    "enforces what. Runs nothing. See mapbox-explain(1).\n\n"
    "Output:\n"
    "      --json               print the same as JSON\n";

/* The words less any --json among the options. One after PROGRAM is the program's. */
static const char *const *take_json(struct mb_arena *arena, const char *const *words, bool *json)
{
    mb_strings others = {0};
    bool in_options = true, is_value = false;
    for (; *words != NULL; words++) {
        const char *word = *words;
        in_options &= is_value || (word[0] == '-' && word[1] != '\0' && !mb_equal(word, "--"));
        if (in_options && !is_value && mb_equal(word, "--json")) {
            *json = true;
            continue;
        }
        MB_PUSH(arena, &others, word);
        is_value = in_options && !is_value && precedes_its_value(word);
    }
    MB_PUSH(arena, &others, NULL);
    return others.items;
}

/* A run that has a listener is planned differently, even though none starts here. */
static void ignore_event(void *context, const struct mb_audit_event *event)
{
    (void)context;
    (void)event;
}

int explain_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_request request = {0};
    bool json = false;
    int result = read_options(arena, take_json(arena, words, &json), usage, &request, err);
    if (result != 0)
        return result == OPTIONS_HELPED ? 0 : result;
    if (request.argv[0] == NULL)
        return fail_usage(err, usage, "no program to explain");
    if (request.audit)
        request.on_audit_event = ignore_event;
    struct mb_run_spec spec;
    MB_TRY(mb_run_spec_make(arena, &request, &spec, err));
    struct mb_explanation explanation = mb_explain(&spec);
    if (json)
        return mb_explanation_print_json(&explanation, stdout, err);
    mb_explanation_print(&explanation, stdout);
    return 0;
}
