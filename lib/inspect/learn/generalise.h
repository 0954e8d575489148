/* Generalises the files, hosts and ports of one run into MAP-type values, so that the type also
 * fits other command lines. For example, a host taken from a URL argument becomes %H. */
#ifndef MB_INSPECT_LEARN_GENERALISE_H
#define MB_INSPECT_LEARN_GENERALISE_H

#include "base/arena.h"

#include <stdbool.h>

/* What meta-values stood for in the run. The directories are resolved, and may be NULL. */
struct mb_invocation {
    struct mb_arena *arena;
    const char *const *argv;
    const char *cwd, *home;
};

/* The resolved paths that the arguments, or parts of them, could mean. */
mb_strings mb_learn_named_paths(const struct mb_invocation *invocation);

/* Would a program have come to this path from its home, and not from its current directory? */
bool mb_learn_is_personal(const struct mb_invocation *invocation, const char *path);

/* A resolved path as a word of a box, which has no meta-values. */
const char *mb_learn_literal_path(const struct mb_invocation *invocation, const char *path);

/* One argument of a type that stands for `paths`. For the sake of a long list it may take in a few
 * other arguments. One for reading may take in those of `spare`, which is NULL in one for writing.
 * Paths are left out once the argument has as many values as a reader can take in. */
const char *mb_learn_generalise_paths(const struct mb_invocation *invocation,
                                      const mb_strings *paths, const mb_strings *spare);

/* The same for hosts or ports, as written in a box. `from_urls` is "%H" or "%P", or NULL. */
const char *mb_learn_generalise_words(const struct mb_invocation *invocation,
                                      const mb_strings *words, const char *from_urls);

#endif
