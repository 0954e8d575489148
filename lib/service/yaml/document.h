/* A YAML file as a tree that knows its lines. Every failure gives file, line and column. */
#ifndef MB_SERVICE_YAML_DOCUMENT_H
#define MB_SERVICE_YAML_DOCUMENT_H

#include "base/arena.h"
#include "core/policy/limits.h"

enum {
    MB_YAML_DEPTH_MAX = 32,
    MB_YAML_KEYS_MAX = 1000, /* in one mapping; and anchors in one file */
    /* In all, with each alias counted as what it stands for. */
    MB_YAML_NODES_MAX = 100000,
    MB_YAML_TEXT_MAX = 8 * 1024 * 1024,
};

struct mb_yaml {
    enum mb_yaml_kind { MB_SCALAR, MB_SEQUENCE, MB_MAPPING } kind;
    struct mb_loc at;
    const char *text; /* a scalar as it was written, less its quoting: 007 stays 007 */
    size_t length;
    bool is_null;              /* an unquoted scalar that is empty, ~ or null */
    const char *tag;           /* such as "!require"; NULL for none and for !!str */
    const struct mb_yaml *key; /* the scalar that names it, if it is a member of a mapping */
    MB_LIST(struct mb_yaml) members;
};

/* A key that comes twice in one mapping is an error. An empty file is a null scalar.
 * Aliases and `<<` are resolved. The file is UTF-8, within MB_FILE_BYTES_MAX. */
int mb_yaml_read(struct mb_arena *arena, const char *path, const struct mb_yaml **root,
                 struct mb_err *err);

/* NULL if `mapping` has no such key. */
const struct mb_yaml *mb_yaml_member(const struct mb_yaml *mapping, const char *key);

/* Fails unless the node is of this kind, and has no tag. */
int mb_yaml_expect(const struct mb_yaml *node, enum mb_yaml_kind kind, struct mb_err *err);
/* Fails unless it is a mapping whose keys are all among `keys`, which end with NULL. */
int mb_yaml_expect_keys(const struct mb_yaml *node, const char *const *keys, struct mb_err *err);

/* A scalar that is not null and holds no NUL. */
int mb_yaml_text(const struct mb_yaml *node, const char **text, struct mb_err *err);
/* One such scalar, or a sequence of them; added to `texts`. */
int mb_yaml_texts(struct mb_arena *arena, const struct mb_yaml *node, mb_strings *texts,
                  struct mb_err *err);
int mb_yaml_number(const struct mb_yaml *node, long least, long most, long *number,
                   struct mb_err *err);
/* A mapping such as {time: 2s, memory: 64M}. Each replaces the one of its kind in `limits`. */
int mb_yaml_limits(const struct mb_yaml *node, struct mb_limits *limits, struct mb_err *err);

#endif
