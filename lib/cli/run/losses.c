#include "cli/run/losses.h"

#include "base/path.h"
#include "cli/run/shorthands.h"

const char *mb_cause_name(enum mb_cause cause)
{
    static const char *const names[] = {
        [MB_LOSS_REFUSED] = "refused",         [MB_LOSS_DOT_FILE] = "dot-file",
        [MB_LOSS_UNMAPPED_ID] = "unmapped-id", [MB_LOSS_SCRATCH] = "scratch",
        [MB_LOSS_SET_ID] = "set-id",           [MB_LOSS_IF_FAILED] = "refused",
    };
    return names[cause];
}

static void say_loss(const struct mb_run_spec *spec, const char *program,
                     const struct mb_loss *loss, FILE *log)
{
    struct mb_arena *arena = spec->arena;
    const char *rule = mb_loss_rule(arena, loss);
    const char *cure =
        rule != NULL ? mb_arena_format(arena, "; to allow it: %s",
                                       mb_shortest_option(arena, rule, spec->selected.may_exec))
                     : "";
    switch (loss->cause) {
    case MB_LOSS_REFUSED:
    case MB_LOSS_IF_FAILED:
        if (loss->rights & MB_EXEC)
            mb_say(
                log,
                "%s was to run %s, which its box does not grant, and got no other in its place%s",
                program, loss->path, cure);
        else
            mb_say(log, "%s tried to %s %s, which its box does not grant%s", program,
                   loss->rights & MB_WRITE ? "write" : "read", loss->path, cure);
        break;
    case MB_LOSS_DOT_FILE:
        mb_say(log, "%s was not given %s: the home's dot files are granted only by name%s", program,
               loss->path, cure);
        break;
    case MB_LOSS_UNMAPPED_ID:
        mb_say(log,
               "%s could not see or keep the owner, group or access list of %s in its user "
               "namespace; to allow it: %s",
               program, loss->path,
               spec->request->overlaid ? "run it outside a world" : "--engine trace");
        break;
    case MB_LOSS_SET_ID:
        mb_say(log, "warning: %s did not get its setuid or setgid bit, which no box may set",
               loss->path);
        break;
    case MB_LOSS_SCRATCH: /* the rescue has named it */
        break;
    }
}

void mb_losses_say(const struct mb_run_spec *spec, const struct mb_result *result, FILE *log)
{
    const struct mb_losses *losses = result->losses;
    const char *program = mb_path_base(spec->command.argv[0]);
    int status = result->program_status;
    /* An audit has named each refusal, so only those that change the outcome are named again. */
    bool audited =
        spec->request->on_audit_event != NULL && status != 0 && !losses->halted && !losses->killed;
    for (const struct mb_loss *loss = losses->items; loss < losses->items + losses->count; loss++) {
        bool refusal = loss->cause == MB_LOSS_REFUSED || loss->cause == MB_LOSS_IF_FAILED;
        if (mb_loss_matters(loss, status) && !(audited && refusal))
            say_loss(spec, program, loss, log);
    }
    if (losses->more && result->rescued <= MB_LOSSES_MAX)
        mb_say(log, "there were more such files than these %d", MB_LOSSES_MAX);
    if (losses->children_killed)
        mb_say(log,
               "warning: %s left processes running, and they were ended with it; to let them "
               "finish, have it wait for them",
               program);
    if (losses->halted || losses->killed)
        mb_say(log, "so that nothing is lost, %s was %s", program,
               losses->killed ? "stopped" : "kept from changing anything more");
}
