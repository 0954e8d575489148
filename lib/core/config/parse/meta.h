/* What each meta-value stands for in a command line: by the program's usage, or by a guess. */
#ifndef MB_CORE_CONFIG_PARSE_META_H
#define MB_CORE_CONFIG_PARSE_META_H

#include "core/config/parse/command_line.h"
#include "core/config/parse/maptype.h"

#include <string.h>

enum mb_presence { MB_ABSENT, MB_IS_FILE, MB_IS_DIRECTORY, MB_IS_DIRECTORY_LINK };

/* What meta-values stand for. Where a string is NULL, they stand for nothing. */
struct mb_facts {
    const char *const *argv; /* the program's name, its arguments and NULL */
    const char *cwd;
    const char *home;
    const char *own; /* %h */
    /* What an argument names, for the meta-values that depend on it. */
    enum mb_presence (*look)(const struct mb_facts *facts, const char *name);
    const struct mb_command_line *parsed; /* `argv`, if the program has a usage; else NULL */
    const char *root;                     /* %g */
};

struct mb_meaning {
    const char *text; /* literal */
    size_t typed;     /* how many of its first bytes the user typed */
    enum mb_origin origin;
};
typedef MB_LIST(struct mb_meaning) mb_meanings;

/* What the meta-value in `value` stands for, without the text around it. */
mb_meanings mb_meta_meanings(struct mb_arena *arena, const struct mb_value *value,
                             const struct mb_facts *facts);

/* Is this component empty, "." or ".."? No name is derived from one. */
static inline bool mb_is_dots(const char *name, size_t length)
{
    return length <= 2 && strspn(name, ".") >= length;
}

#endif
