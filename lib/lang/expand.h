/* Filling in meta-values. Whatever comes from an argument is literal. */
#ifndef MB_LANG_EXPAND_H
#define MB_LANG_EXPAND_H

#include "lang/command_line.h"
#include "lang/maptype.h"

enum mb_presence { MB_ABSENT, MB_IS_FILE, MB_IS_DIRECTORY };

/* What meta-values stand for. Where a string is NULL, they stand for nothing. */
struct mb_facts {
    const char *const *argv; /* the program's name, its arguments and NULL */
    const char *cwd;
    const char *home;
    const char *own; /* %h */
    /* What an argument names, for the meta-values that depend on it. */
    enum mb_presence (*look)(const struct mb_facts *facts, const char *name);
    const struct mb_command_line *parsed; /* `argv`, if the program has a usage; else NULL */
};

/* Adds the values of `argument` to `items`, in time linear in the program's arguments. */
int mb_expand(struct mb_arena *arena, const struct mb_argument *argument,
              const struct mb_facts *facts, mb_items *items, struct mb_err *err);

bool mb_argument_uses(const struct mb_argument *argument, enum mb_meta meta);

#endif
