/* The MAP-types that might fit what a program needs. */
#ifndef MB_LEARN_DRAFTS_H
#define MB_LEARN_DRAFTS_H

#include "learn/needs.h"

struct mb_draft {
    const char *class_name;
    mb_strings arguments;
};
typedef MB_LIST(struct mb_draft) mb_drafts;

/* One for each class that is worth a try, those that allow least first. `program` is resolved. */
mb_drafts mb_draft_types(const struct mb_scene *scene, const struct mb_needs *needs,
                         const char *program);

/* `name` with the arguments in parentheses. */
const char *mb_type_text(struct mb_arena *arena, const char *name, const mb_strings *arguments);

#endif
