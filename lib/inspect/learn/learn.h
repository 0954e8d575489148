/* `mapbox learn`: from a watched run to the least MAP-type that covers it. */
#ifndef MB_INSPECT_LEARN_LEARN_H
#define MB_INSPECT_LEARN_LEARN_H

#include "cli/run/run.h"
#include "inspect/learn/access_log.h"

struct mb_learn_result {
    const char *class_name;
    mb_strings arguments; /* one for each of the class's parameters, as written */
    const char *type;
    mb_strings rules;    /* box lines that it needs besides */
    mb_strings optional; /* box lines for what it used, but will probably do without */
    const char *box_file;
    bool may_exec; /* that of its box, which decides what --ro and --rw grant */
    bool accepted; /* by the user's mapcap; if not, `box_file` is the class's shipped box */
};

/* Gives `request` a box that allows whatever a box can, and `access_log` as its witness, and makes
 * the run spec. The rules that it has already stay. */
int mb_learn_prepare(struct mb_arena *arena, struct mb_request *request, struct mb_run_spec *spec,
                     struct mb_access_log *access_log, struct mb_err *err);

/* Fails if the user's mapcap is bad, which would waste a run. mb_learn_prepare calls it. */
int mb_learn_check(const struct mb_run_spec *spec, struct mb_err *err);

/* After the run: finds the type, and checks it with the policy that a confined run would get.
 * `given` are the user's own rules, which become the first of the result's. */
int mb_learn(const struct mb_run_spec *spec, struct mb_access_log *access_log, mb_strings given,
             struct mb_learn_result *learned, struct mb_err *err);

/* Writes why the result may fall short, if it may. `status` is the program's wait status. */
void mb_learn_print_doubts(const struct mb_run_spec *spec, const struct mb_access_log *access_log,
                           int status, FILE *out);

/* Writes what to type and what to save. Each line to be copied starts with four spaces. */
void mb_learn_print_result(const struct mb_run_spec *spec, const struct mb_learn_result *result,
                           FILE *out);

#endif
