/* `mapbox run`: from a command line to the program's exit status. */
#ifndef MB_RUN_RUN_H
#define MB_RUN_RUN_H

#include "grant/grant.h"
#include "monitor/deed.h"
#include "plan/plan.h"

struct mb_request {
    const char *const *argv; /* PROGRAM and its arguments, with a final NULL */
    struct mb_wishes wishes;
    const char *mapcap; /* --mapcap, or NULL */
    bool trace;         /* --engine trace */

    /* If set, is told in the calling process of each denial, and with `witness_all` of what is
     * allowed too. The monitor then decides every call, as under --engine trace. */
    void (*witness)(void *context, const struct mb_deed *deed);
    void *witness_context;
    bool witness_all;

    mb_strings outputs; /* files that mapbox writes about the run, and the program may not */

    bool audit;             /* --audit, which the command turns into a witness */
    const char *audit_file; /* its FILE, or NULL */
};

/* All that is known of a run before anything starts. */
struct mb_prospect {
    struct mb_arena *arena;
    const struct mb_request *request;
    struct mb_places places;
    struct mb_config *config;
    struct mb_command command;
    struct mb_choice choice;
    struct mb_grant grant;
    struct mb_machine machine;
    bool state_made;
};

/* Finds where mapbox's files and the user's are. */
int mb_places_find(struct mb_arena *arena, const char *mapcap, struct mb_places *places,
                   struct mb_err *err);

/* Finds the program and its box, and makes the policy. Starts nothing. */
int mb_prospect_make(struct mb_arena *arena, const struct mb_request *request,
                     struct mb_prospect *prospect, struct mb_err *err);

/* Makes the program's state directory if it is missing, and then the policy again. mb_run does this
 * unless a caller that inspects the policy has. */
int mb_make_own_state(struct mb_prospect *prospect, struct mb_err *err);

/* Runs the program, and leaves in `*status` the wait status with which mapbox should end. Whatever
 * the user must hear of besides an error goes to `log`. All signals are blocked on return. */
int mb_run(struct mb_prospect *prospect, FILE *log, int *status, struct mb_err *err);

/* Ends this process as a wait status says: by exiting, or by dying of the signal. */
_Noreturn void mb_end_as(int status);

#endif
