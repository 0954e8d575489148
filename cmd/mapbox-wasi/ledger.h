/* This module's part in the run's counter page (protocol/counter_page.h). */
#ifndef MAPBOX_WASI_LEDGER_H
#define MAPBOX_WASI_LEDGER_H

#include "protocol/counter_page.h"

#include <stdbool.h>

/* Maps the page and closes `fd`. With -1 the count is kept for nobody. False if it cannot. */
bool ledger_open(int fd, uint64_t budget);

/* The time between these two is not held against the run's limits. */
void ledger_begin_compiling(void);
void ledger_end_compiling(void);

/* The fuel that a module starts with: all that the others have left. */
uint64_t ledger_first_fuel(void);
/* The module's code is about to run. If it is killed there, the run has no count. */
void ledger_enter(void);
/* It has stopped with `fuel` left. False if the run's modules together are over the budget. */
bool ledger_leave(uint64_t fuel);

void ledger_conclude(enum mb_counter_state state);
/* For a module that a program started, at a limit. It waits to be killed with all the others. */
_Noreturn void ledger_end_run(enum mb_counter_state state);

#endif
