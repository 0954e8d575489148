#include "bytecode/driver/driver.h"

#include "base/fd.h"
#include "bytecode/driver/internal.h"
#include "protocol/counter_page.h"

#include <fcntl.h>
#include <sys/mman.h>

/* A process makes one run at a time. */
static const struct mb_kind_of_code *chosen;
static int ledger = -1;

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
    mb_fd_replace(&ledger, memfd_create("ledger", MFD_CLOEXEC));
    /* The run lets go of the descriptor that it hands down. */
    int theirs = ledger < 0 || ftruncate(ledger, sizeof(struct mb_counter_page)) < 0
                     ? -1
                     : fcntl(ledger, F_DUPFD_CLOEXEC, 0);
    if (theirs < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot prepare to count instructions");
    MB_TRY(chosen->begin(spec, limits, theirs, err));
    int result = mb_hand_down(spec, theirs);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot pass the ledger on") : 0;
}

static void conclude(struct mb_result *result)
{
    struct mb_counter_page entry;
    if (pread(ledger, &entry, sizeof entry, 0) != sizeof entry || entry.state == MB_COUNTER_BLANK ||
        entry.instructions > INT64_MAX)
        return;
    result->counted = true;
    result->instructions = entry.instructions;
    if (entry.state == MB_COUNTER_OUT_OF_INSTRUCTIONS || entry.state == MB_COUNTER_OUT_OF_MEMORY) {
        result->limited = true;
        result->limit =
            entry.state == MB_COUNTER_OUT_OF_MEMORY ? MB_LIMIT_MEMORY : MB_LIMIT_INSTRUCTIONS;
    }
}

const struct mb_driver mb_bytecode_driver = {choose, begin, conclude};
