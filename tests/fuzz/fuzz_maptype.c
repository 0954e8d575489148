/* Any text as a provider's claim: parsed, checked, matched and expanded. */
#include "core/config/parse/match.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MB_SCOPED_ARENA(arena);
    struct mb_err err;
    struct mb_type type;
    struct mb_argument alone;
    struct mb_facts facts = fixed_facts();
    struct mb_loc at = {"claim", mb_arena_copy_bytes(&arena, (const char *)data, size), 1};
    failed(mb_argument_parse(&arena, at, &alone, &err), &err);
    if (failed(mb_type_parse(&arena, at, MB_AS_LABEL, &type, NULL, &err), &err))
        return 0;
    failed(mb_claim_check(&type, &facts, &err), &err);

    /* The line that a refusal prints, which is the type itself, must accept it. */
    int matches = mb_type_matches(&type, &type, &facts, &err);
    require(failed(matches, &err) || matches == 1);

    mb_items items = {0};
    MB_EACH(argument, &type.arguments)
        require(mb_argument_expand(&arena, argument, &facts, &items, &err) == 0);
    MB_EACH(item, &items) {
        struct mb_name name;
        if (!failed(mb_item_name(&arena, *item, &name, &err), &err))
            check_name(name);
    }
    return 0;
}
