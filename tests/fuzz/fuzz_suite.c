/* Any bytes as a checks file, and then as the output that its steps judge. */
#include "fuzz.h"

#include "base/fd.h"
#include "service/grade/grade.h"
#include "service/grade/results.h"
#include "service/grade/suite.h"

#include <sys/mman.h>

static void judge(const struct mb_wanted *wanted, struct mb_span output)
{
    json_t *script = json_array();
    bool holds = mb_grade_script_compare(script, "stdout", wanted, output);
    require(wanted->how == MB_ANYTHING ? holds : json_array_size(script) == 1);
    require(wanted->how == MB_MATCHES ||
            mb_grade_script_compare(script, "stdout", wanted, wanted->text));
    json_decref(script);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MB_SCOPED_ARENA(arena);
    struct mb_err err;
    const struct mb_suite *suite;
    struct mb_span bytes = {mb_arena_copy_bytes(&arena, (const char *)data, size), size};
    MB_OWNED_FD file = memfd_create("suite", MFD_CLOEXEC);
    require(file >= 0 && mb_fd_write_all(file, data, size) == 0);
    if (failed(mb_grade_suite_read(&arena, mb_fd_name(file).path, &suite, &err), &err))
        return 0;

    bool *placed = mb_arena_alloc(&arena, suite->checks.count, sizeof *placed);
    require(suite->checks.count > 0 && suite->order.count == suite->checks.count);
    MB_EACH(index, &suite->order) {
        const struct mb_check *check = &suite->checks.items[*index];
        MB_EACH(need, &check->needs)
            require(placed[*need]);
        require(!placed[*index] && check->steps.count > 0);
        placed[*index] = true;
        MB_EACH(step, &check->steps) {
            judge(&step->run.out, bytes);
            judge(&step->run.err, bytes);
            judge(&step->content, bytes);
        }
    }
    return 0;
}
