/* Comparison writing: keeping one run, and holding a later one against it. */
#ifndef MB_WORLD_RECORD_H
#define MB_WORLD_RECORD_H

#include "world/enter.h"

/* mb_world_run, keeping the world before and after, the input, the output and the time. */
int mb_world_record(struct mb_world *world, struct mb_request *request, struct mb_run_spec *spec,
                    struct mb_result *result, mb_changes *changes, struct mb_err *err);

/* Runs the program in a copy of the world as the recorded run found it. Returns 0 if all is the
 * same, or 1 once it has told `out` where it is not. */
int mb_world_compare(struct mb_world *world, struct mb_request *request, FILE *out,
                     struct mb_err *err);

/* ---- What the two share ---- */

#define MB_RECORD "record"
extern const char *const mb_record_stream_names[3];

/* Makes standard input a pipe, which a child fills from `source`, and copies to `copy` unless that
 * is -1. Returns the child's id or -errno. */
pid_t mb_record_feed_input(int source, int copy);
/* False if the copy could not be written. */
bool mb_record_end_feeding(pid_t feeder);

#endif
