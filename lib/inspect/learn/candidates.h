/* The MAP-types that might fit what a program needs. */
#ifndef MB_INSPECT_LEARN_CANDIDATES_H
#define MB_INSPECT_LEARN_CANDIDATES_H

#include "inspect/learn/needs.h"

struct mb_candidate {
    const char *class_name;
    mb_strings arguments;
};
typedef MB_LIST(struct mb_candidate) mb_candidates;

/* One for each class that is worth a try, those that allow least first. `program` is resolved. */
mb_candidates mb_learn_candidates(const struct mb_invocation *invocation,
                                  const struct mb_needs *needs, const char *program);

/* `name` with the arguments in parentheses. */
const char *mb_learn_type_text(struct mb_arena *arena, const char *name,
                               const mb_strings *arguments);

#endif
