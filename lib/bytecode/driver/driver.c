#include "bytecode/driver/driver.h"

#include "bytecode/driver/internal.h"
#include "cli/run/modules.h"

/* A process makes one run at a time. */
static const struct mb_kind_of_code *chosen;

static int choose(struct mb_run_spec *spec, struct mb_err *err)
{
    const struct mb_kind_of_code *const kinds[] = {&mb_webassembly, &mb_java};
    for (size_t i = 0; i < MB_COUNT(kinds) && !spec->counted; i++) {
        chosen = kinds[i];
        int result = chosen->choose(spec, err);
        MB_TRY(result);
        spec->counted = result > 0;
    }
    return 0;
}

static int begin(struct mb_run_spec *spec, const struct mb_limits *limits, struct mb_err *err)
{
    MB_TRY(mb_counter_page_make(spec, err));
    /* The run lets go of the descriptor that it hands down. */
    int theirs = spec->modules.page_fd;
    MB_TRY(chosen->begin(spec, limits, theirs, err));
    int result = mb_hand_down(spec, theirs);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot pass the ledger on") : 0;
}

static void conclude(const struct mb_run_spec *spec, struct mb_result *result)
{
    uint64_t state = spec->modules.page->state, instructions = spec->modules.page->instructions;
    if (state == MB_COUNTER_BLANK || instructions > INT64_MAX)
        return;
    result->counted = true;
    result->instructions = instructions;
    if (state == MB_COUNTER_OUT_OF_INSTRUCTIONS || state == MB_COUNTER_OUT_OF_MEMORY) {
        result->limited = true;
        result->limit = state == MB_COUNTER_OUT_OF_MEMORY ? MB_LIMIT_MEMORY : MB_LIMIT_INSTRUCTIONS;
    }
}

const struct mb_driver mb_bytecode_driver = {choose, begin, conclude};
