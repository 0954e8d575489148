/* Features: what a box may use that is neither a file nor a network peer. To add one, extend the
 * enum and mb_feature_names; the parser, lint and explain follow from those. */
#ifndef MB_CORE_CONFIG_PARSE_FEATURE_H
#define MB_CORE_CONFIG_PARSE_FEATURE_H

#include "base/error.h"

#include <stdbool.h>

enum mb_feature {
    MB_FEATURE_CONTEXT,
    MB_FEATURE_DEBUG,
    MB_FEATURE_IPC,
    MB_FEATURE_LOOPBACK,
    MB_FEATURE_PTY,
    MB_FEATURE_COUNT
};

/* With a final NULL. */
extern const char *const mb_feature_names[MB_FEATURE_COUNT + 1];

/* The last `feature allow` and the first `feature deny` line that names each; NULL if there is
 * none. */
struct mb_feature_lines {
    const struct mb_loc *allow[MB_FEATURE_COUNT], *deny[MB_FEATURE_COUNT];
};

static inline unsigned mb_feature_bit(enum mb_feature feature)
{
    return 1U << feature;
}

/* The bits of the features that a line allows or that are in `by_default`, less the denied ones. */
unsigned mb_features_granted(const struct mb_feature_lines *lines, unsigned by_default);

/* The line that decides a feature, or NULL. */
static inline const struct mb_loc *mb_feature_line(const struct mb_feature_lines *lines,
                                                   enum mb_feature feature)
{
    return lines->deny[feature] != NULL ? lines->deny[feature] : lines->allow[feature];
}

#endif
