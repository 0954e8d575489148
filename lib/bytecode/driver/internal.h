/* What the kinds of metered code share. Nothing outside lib/bytecode/driver includes this. */
#ifndef MB_BYTECODE_DRIVER_INTERNAL_H
#define MB_BYTECODE_DRIVER_INTERNAL_H

#include "cli/run/run.h"

struct mb_kind_of_code {
    /* Once the box is chosen, and before the policy is made; `explain` comes this far too. If the
     * command is of this kind, returns 1, and may change `spec->start` and add lines to the
     * box. Otherwise 0, or an error. */
    int (*choose)(struct mb_run_spec *spec, struct mb_err *err);
    /* Just before the start: completes `start.argv`, and sets `memory_allowance`. `limits` are as
     * the user gave them, and the program will inherit `ledger` (protocol/counter_page.h). */
    int (*begin)(struct mb_run_spec *spec, const struct mb_limits *limits, int ledger,
                 struct mb_err *err);
};
extern const struct mb_kind_of_code mb_webassembly, mb_java;

/* Lets the program inherit a descriptor, which is then the run's. Returns 0 or -errno. */
int mb_hand_down(struct mb_run_spec *spec, int fd);

#endif
