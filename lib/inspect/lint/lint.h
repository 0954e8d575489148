/* `mapbox lint`: errors, rules that can never apply, and grants that are dangerously wide. */
#ifndef MB_INSPECT_LINT_LINT_H
#define MB_INSPECT_LINT_LINT_H

#include "core/config/lookup/label.h"

struct mb_policy;

enum { MB_FINDINGS_MAX = 200 };

struct mb_lint {
    struct mb_arena *arena;
    const struct mb_dirs *dirs;
    struct mb_config *config;
    FILE *out;
    const char *cwd; /* files beneath it are named from there; may be NULL */
    size_t errors, warnings, unshown;
    MB_LIST(struct mb_finding) findings; /* so that none is printed twice */
};

enum mb_fault { MB_FAULT_ERROR, MB_FAULT_DEAD, MB_FAULT_WIDE, MB_FAULT_UNCHECKED };

struct mb_finding {
    enum mb_fault fault;
    struct mb_loc at;
};

/* Prints what it finds in a box, a mapcap or a directory of mapcaps. `path` is absolute. */
void mb_lint_file(struct mb_lint *lint, const char *path);

/* ---- findings.c ---- */

/* A file, and FILE:LINE, as findings name them. */
const char *mb_lint_file_name(const struct mb_lint *lint, const char *path);
const char *mb_lint_place(const struct mb_lint *lint, struct mb_loc at);
bool mb_lint_has_found(const struct mb_lint *lint, enum mb_fault fault, struct mb_loc at);
/* Reports `err` if `result` is negative. Returns whether it is not. */
bool mb_lint_passes(struct mb_lint *lint, int result, const struct mb_err *err);
MB_PRINTF(4, 5)
void mb_lint_warn(struct mb_lint *lint, enum mb_fault fault, struct mb_loc at, const char *format,
                  ...);

/* ---- box.c ---- */

/* Reads a box as a run would, after common.box. */
int mb_lint_read_box(struct mb_lint *lint, const char *path, const char *class_name,
                     mb_params params, struct mb_box *box, struct mb_err *err);
/* `at` is the line that names it, if one does. Returns whether the box has no error. */
bool mb_lint_box(struct mb_lint *lint, const char *path, struct mb_loc at);

/* ---- mapcap.c ---- */

void mb_lint_mapcap(struct mb_lint *lint, const char *path);

/* ---- dead.c, wide.c and sketch.c ---- */

void mb_lint_dead_rules(struct mb_lint *lint, const struct mb_box *box);
/* With `blame`, the findings are about that line, whose arguments filled the box in. */
void mb_lint_wide_rules(struct mb_lint *lint, const struct mb_box *box, const struct mb_loc *blame);

/* The absolute `path`, with its links followed as far as it exists. */
const char *mb_lint_resolve(struct mb_arena *arena, const char *path);
/* The policy of the path lines that allow, of those that deny, or of both. Only absolute paths
 * count, since the others depend on a run. */
const struct mb_policy *mb_lint_sketch(struct mb_arena *arena, const struct mb_box *box,
                                       bool allows, bool denies);

/* Checks every block of a usage file. `at` is the line that names it. */
void mb_lint_usage(struct mb_lint *lint, const char *path, struct mb_loc at);

#endif
