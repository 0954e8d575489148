/* The behaviour classes and their parameters. What each may do is in its file in boxes/. */
#ifndef MB_CORE_CONFIG_PARSE_CLASSES_H
#define MB_CORE_CONFIG_PARSE_CLASSES_H

#include <stddef.h>

/* What a parameter's values are, which decides what "more general" means. */
enum mb_parameter_kind {
    MB_KIND_UNKNOWN, /* of a class that a user made up */
    MB_KIND_PATH,
    MB_KIND_HOST,
    MB_KIND_PORT,
    MB_KIND_GATEWAY, /* host or host:port */
    MB_KIND_TYPE,    /* a class, or a whole MAP-type */
};

enum { MB_CLASS_COUNT = 15, MB_CLASS_PARAMS_MAX = 4, MB_BROWSER_FILES = 1 };

struct mb_class {
    const char *name;
    const char *usage; /* "reader(files)" */
    size_t count;
    struct mb_class_param {
        const char *name;
        enum mb_parameter_kind kind;
    } params[MB_CLASS_PARAMS_MAX];
};

extern const struct mb_class mb_classes[MB_CLASS_COUNT];

/* `name` is in lower case. NULL if it is not a shipped class. */
const struct mb_class *mb_class_find(const char *name);
/* The shipped class that `name` may be a misspelling of, or NULL. */
const char *mb_class_guess(const char *name);

#endif
