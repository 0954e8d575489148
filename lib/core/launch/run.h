/* The launcher: from a request to the program's exit status. cli/run/run.h takes these steps in
 * order, and adds those that need no trust. */
#ifndef MB_CORE_LAUNCH_RUN_H
#define MB_CORE_LAUNCH_RUN_H

#include "core/config/compile/grant.h"
#include "core/launch/user.h"
#include "core/monitor/audit_event.h"
#include "core/monitor/loss.h"
#include "core/monitor/monitor.h"
#include "core/policy/plan.h"
#include "protocol/engine.h"
#include "protocol/wasm_compiler.h"

/* What becomes of a piece of the program's output. */
enum mb_tap {
    MB_TAP_PASS,
    MB_TAP_DROP,
    MB_TAP_END, /* the run ends as if at its output limit */
};

struct mb_request {
    const char *const *argv; /* PROGRAM and its arguments, with a final NULL */
    struct mb_cli_options options;
    const char *mapcap; /* --mapcap, or NULL */
    enum mb_engine engine;
    enum mb_wasm_compiler wasm;

    const char *user;                /* --user, or NULL */
    struct mb_limits default_limits; /* each holds unless the box has one of its kind */
    bool measured;                   /* measure the run even if it has no limit */

    bool takes_terminal; /* the program is a shell that will make itself the foreground job */

    bool overlaid; /* the caller has put a world over all that the box may write */

    /* If set, sees each piece of standard output (1) and error (2), in a thread for each. */
    enum mb_tap (*tap)(void *context, int stream, const char *bytes, size_t size);
    void *tap_context;

    /* If set, is told in the calling process of each denial, and with `audit_all` of what is
     * allowed too. The monitor then decides every file call, so there is no view. */
    void (*on_audit_event)(void *context, const struct mb_audit_event *event);
    void *audit_context;
    bool audit_all;

    mb_strings outputs; /* files that mapbox writes about the run, and the program may not */
};

/* All that is known of a run before anything starts. */
struct mb_run_spec {
    struct mb_arena *arena;
    const struct mb_request *request;
    struct mb_dirs dirs;
    struct mb_config *config;
    struct mb_command command; /* as the user gave it, which decides its box */
    struct mb_command start;   /* what is executed: the same, unless it is counted */
    bool counted;
    uint64_t memory_allowance; /* for the program that counts, beyond the memory limit */
    struct mb_module_host modules;
    struct mb_selected_box selected;
    struct mb_grant grant;
    struct mb_host_features features;
    struct mb_user user; /* for --user */
    /* If set, is called after the run. Returns NULL, or a text that names more files in the scratch
     * space that are outputs, and so must be rescued. */
    const char *(*find_copies)(const struct mb_run_spec *spec);
    /* Real files that the program may remove. If it does, any file in the scratch space may be the
     * only copy, and is rescued. */
    mb_strings originals;
    bool keeps_scratch; /* all that is left there is an output */
    bool state_made;
};

struct mb_result {
    int status;         /* the wait status with which mapbox should end */
    int program_status; /* the one with which the program did */
    bool limited;
    enum mb_limit_kind limit; /* that ended the program, and its amount */
    uint64_t limit_value;
    uint64_t wall_ns, cpu_ns, peak_bytes; /* 0 unless it was measured */
    bool counted;
    uint64_t instructions;
    bool compiler_out_of_memory;    /* so passing the memory limit is no verdict on the program */
    bool started_no_module;         /* under a limit on instructions */
    const char *mechanism;          /* "view", "notify" or "trace"; NULL if it never ran */
    const char *walls;              /* "view", "floor" (Landlock) or "none"; NULL if it never ran */
    bool printed;                   /* some output was counted */
    const struct mb_losses *losses; /* NULL if it never ran */
    size_t rescued;       /* files taken out of the scratch space, each of which has been named */
    bool leaks_unchecked; /* it started a sanitized program, whose leak check was turned off */
};

/* The box line that would have prevented a loss, or NULL if there is none. */
const char *mb_loss_rule(struct mb_arena *arena, const struct mb_loss *loss);
/* The three steps that make a run spec. None starts anything. The first finds the program, and
 * opens no box or mapcap. */
int mb_run_spec_locate(struct mb_arena *arena, const struct mb_request *request,
                       struct mb_run_spec *spec, struct mb_err *err);
/* Chooses the box, and then becomes the request's user. The caller may then change `start`. */
int mb_run_spec_select(struct mb_run_spec *spec, struct mb_err *err);
/* Makes the policy, and finds what the kernel offers. */
int mb_run_spec_compile(struct mb_run_spec *spec, struct mb_err *err);

/* Makes the program's state directory if it is missing, and then the policy again. mb_launch does
 * this unless a caller that inspects the policy has. */
int mb_run_make_own_state(struct mb_run_spec *spec, struct mb_err *err);

/* May the program start others? */
bool mb_run_may_exec(const struct mb_run_spec *spec);

/* The limits that a run would have. Fails if one cannot be enforced. */
int mb_limits_of(const struct mb_run_spec *spec, struct mb_limits *limits, struct mb_err *err);

/* The engine that a plan amounts to; never MB_ENGINE_AUTO. */
static inline enum mb_engine mb_plan_engine(const struct mb_plan *plan)
{
    return plan->view ? MB_ENGINE_VIEW : plan->notify ? MB_ENGINE_NOTIFY : MB_ENGINE_TRACE;
}

/* Fails, with the reason, if the plan is not of the engine that the request names. */
int mb_run_check_engine(const struct mb_run_spec *spec, const struct mb_plan *plan,
                        struct mb_err *err);

/* Runs the program. Files that it had to rescue are named on `log`. All signals are blocked on
 * return. */
int mb_launch(struct mb_run_spec *spec, FILE *log, struct mb_result *result, struct mb_err *err);

/* Ends this process as a wait status says: by exiting, or by dying of the signal. */
_Noreturn void mb_run_exit_as(int status);

#endif
