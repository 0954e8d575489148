/* Which feature a program was after. Rules on files and ports cannot stand in for one. */
#ifndef MB_CLI_RUN_FEATURES_H
#define MB_CLI_RUN_FEATURES_H

#include "core/config/parse/feature.h"
#include "core/monitor/audit_event.h"

/* These two return MB_FEATURE_COUNT for none. `argv` is the program's, or NULL to pass over
 * listening. */
enum mb_feature mb_feature_of_file(const char *path);
enum mb_feature mb_feature_of_event(const struct mb_audit_event *event, const char *const *argv);

/* Does it look like a port that the kernel picked, and would not pick again? It lies in the
 * kernel's range, and no argument holds it. */
bool mb_port_is_ephemeral(unsigned port, const char *const *argv);

/* The box line that allows it. */
const char *mb_feature_rule(struct mb_arena *arena, enum mb_feature feature);

/* Is it the name that /proc gives a file from memfd_create(2)? No path rule covers one. */
bool mb_is_memory_file(const char *path);
#define MB_MEMORY_FILE_REASON \
    "only a class that may run what it builds, such as compiler, runs a memory file"

#endif
