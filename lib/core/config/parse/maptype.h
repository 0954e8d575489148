/* MAP-types as written: class(argument,...), with meta-values not yet filled in. */
#ifndef MB_CORE_CONFIG_PARSE_MAPTYPE_H
#define MB_CORE_CONFIG_PARSE_MAPTYPE_H

#include "core/config/parse/classes.h"
#include "core/config/parse/item.h"

enum {
    MB_TYPE_BYTES_MAX = 64 * 1024,
    MB_TYPE_ARGUMENTS_MAX = 16,
    MB_TYPE_VALUES_MAX = 1024,
    MB_TYPE_METAS_MAX = 128,
};

/* Each is the letter that follows the `%`. */
enum mb_meta {
    MB_META_NONE = 0,
    MB_META_ARGUMENTS = 'a',
    MB_META_BASE_NAMES = 'b',
    MB_META_CWD = 'c',
    MB_META_DEFAULT = 'd',
    MB_META_END = 'e',
    MB_META_FIRST = 'f',
    MB_META_ROOT = 'g',
    MB_META_OWN = 'h',
    MB_META_FILE_OPERANDS = 'i',
    MB_META_LAST = 'l',
    MB_META_MISSING = 'm',
    MB_META_NOT_DIRECTORIES = 'n',
    MB_META_OUTPUT = 'o',
    MB_META_TARGETS = 't',
    MB_META_URL_FILES = 'u',
    MB_META_LAST_WORDS = 'w',
    MB_META_HOSTS = 'H',
    MB_META_PORTS = 'P',
    MB_META_OPTION = '[',
};

/* What %s, the value of a program's `suffix` option, does to the meta-value that it follows. */
enum mb_suffix_use {
    MB_SUFFIX_UNUSED,
    MB_SUFFIX_ADDED,   /* %o%s */
    MB_SUFFIX_REMOVED, /* %i~%s */
    MB_SUFFIX_LAST,    /* %e[0-9]%s */
};

/* `text`, or, with a meta-value, `text` META `after`, or `text` META ~`ending`=`after`. */
struct mb_value {
    const char *text;   /* marked, but a regular expression is as written */
    const char *after;  /* marked; NULL without a meta-value */
    const char *ending; /* unmarked; NULL if none is taken off */
    const char *option; /* MB_META_OPTION: its spelling (options.h) */
    const struct mb_loc *at;
    enum mb_meta meta;
    enum mb_suffix_use suffix;
    int index; /* the N of %aN or %bN; else 0 */
    bool regex;
};

struct mb_argument {
    MB_LIST(struct mb_value) values;
    bool may_be_empty; /* it is empty, or a list that holds "" */
};

struct mb_type {
    const char *name;                      /* in lower case */
    const struct mb_class *shipped;        /* NULL for a class that a user made up */
    MB_LIST(struct mb_argument) arguments; /* a shipped class has all of its own */
    bool bare;                             /* it was written without parentheses */
    const char *text;                      /* as written */
    struct mb_loc at;
};

/* A .mapcap entry may hold regular expressions; a label may not. */
enum mb_type_role { MB_AS_LABEL, MB_AS_ENTRY };

/* Parses the type at `at`, and sets `*end` to what follows. If `end` is NULL, only blanks and a
 * comment may follow. */
int mb_type_parse(struct mb_arena *arena, struct mb_loc at, enum mb_type_role role,
                  struct mb_type *type, const char **end, struct mb_err *err);

/* Parses all that follows `at` as one argument: a list if it opens with a brace, or else one
 * value in which commas and parentheses are ordinary. */
int mb_argument_parse(struct mb_arena *arena, struct mb_loc at, struct mb_argument *argument,
                      struct mb_err *err);

/* What follows the type at `text`, found without parsing it. */
const char *mb_type_skip(const char *text);

enum mb_parameter_kind mb_type_kind(const struct mb_type *type, size_t index);

#endif
