/* mapbox run */
#include "audit.h"
#include "commands.h"
#include "report.h"

static const char usage[] =
    "usage: mapbox run [OPTION]... [--] PROGRAM [ARG]...\n\n"
    "Runs PROGRAM with the rights that its MAP-type calls for, and no others.\n";

int run_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    struct mb_request request = {0};
    int result = read_options(arena, words, usage, &request, err);
    if (result != 0)
        return result == OPTIONS_HELPED ? 0 : result;
    if (request.argv[0] == NULL) {
        (void)mb_fail(err, MB_NOWHERE, "no program to run");
        return mb_hint(err, "usage: mapbox run [OPTION]... [--] PROGRAM [ARG]...");
    }
    struct mb_prospect prospect = {0};
    struct mb_result outcome;
    MB_TRY(start_audit(arena, &request, err));
    MB_TRY(start_report(arena, &request, err));
    result = mb_prospect_make(arena, &request, &prospect, err);
    if (result == 0)
        result = mb_run(&prospect, stderr, &outcome, err);
    MB_TRY(write_report(&request, &prospect, result, &outcome, err));
    if (outcome.limited)
        mb_say_limit(stderr, &prospect, &outcome);
    point_to_audit(&request, outcome.status);
    mb_end_as(outcome.status);
}
