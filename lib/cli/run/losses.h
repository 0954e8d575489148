/* A run's losses (core/monitor/loss.h), in words. */
#ifndef MB_CLI_RUN_LOSSES_H
#define MB_CLI_RUN_LOSSES_H

#include "core/launch/run.h"

/* The cause's name in a report. */
const char *mb_cause_name(enum mb_cause cause);

/* Is this loss worth telling of, after a run that ended with this wait status? */
static inline bool mb_loss_matters(const struct mb_loss *loss, int status)
{
    return loss->cause != MB_LOSS_IF_FAILED || status != 0;
}

/* Names each loss that matters, with the rule that would prevent it. */
void mb_losses_say(const struct mb_run_spec *spec, const struct mb_result *result, FILE *log);

#endif
