/* Patterns on paths.
 *
 * Within a component, `*` is any bytes, `?` one character, and `[...]` one of a set (`!` or `^`
 * negates; `a-z` is a range); a leading dot is not special. A component `**` is any number of
 * components, none included. A backslash makes the next byte literal. Matching takes time in
 * proportion to the pattern's length times the name's, whatever the name. */
#ifndef MB_CORE_POLICY_GLOB_H
#define MB_CORE_POLICY_GLOB_H

#include "base/path.h"

#include <stdint.h>

enum { MB_GLOB_PARTS_MAX = 62 }; /* components in one pattern */

enum mb_glob_result {
    MB_GLOB_COVERS = 1, /* the path, or a directory above it, matches */
    MB_GLOB_EXACT = 2,  /* the path itself matches */
    MB_GLOB_DEEPER = 4, /* something beneath the path could match */
};

/* Compares `path` with `pattern`, both relative to the same directory. Returns mb_glob_result bits.
 * Requires at most MB_GLOB_PARTS_MAX components in `pattern`. */
unsigned mb_glob(const char *pattern, const char *path);

/* Bit i of the result is set if, after `path`, matching can go on from component i of `pattern`. */
uint64_t mb_glob_progress(const char *pattern, const char *path);

/* Does one component match one component of a pattern? */
bool mb_glob_part(struct mb_part pattern, struct mb_part name);

#endif
