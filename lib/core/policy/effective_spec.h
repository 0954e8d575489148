/* The terms of effective.c's contracts, in ACSL. Only Frama-C reads this. */
#ifndef MB_CORE_POLICY_EFFECTIVE_SPEC_H
#define MB_CORE_POLICY_EFFECTIVE_SPEC_H
#ifdef __FRAMAC__

#include "core/policy/effective.h"
#include "core/policy/rights_spec.h"

/* clang-format off */

#define VISIBLE(verdict, kind) \
    ((verdict).rights != 0 || ((verdict).traversable && (kind) == MB_DIRECTORY) || \
     ((verdict).link && (kind) == MB_SYMLINK))
#define OPENS(verdict) ((verdict).openable || HAS((verdict).rights, MB_READ))
#define READABLE_MARKS(verdict) ((verdict).node == \null || \valid_read(&(verdict).node->marks))
#define MARKED(verdict, mark) ((verdict).node != \null && HAS((verdict).node->marks, mark))
#define CREATES_PRIVATE(verdict) \
    (MARKED(verdict, MB_PRIVATE_DIR) && !HAS((verdict).denied, MB_WRITE))

/* These speak of `chain[from]` and of every box above it. */
#define EACH_BOX(from, claim) (\forall integer box; (from) <= box < count ==> (claim))
#define ALL_GIVE(from, right) EACH_BOX(from, HAS(chain[box].verdict.rights, right))
#define NONE_DENIES(from, right) EACH_BOX(from, !HAS(chain[box].verdict.denied, right))
#define NO_SHELL(from) EACH_BOX(from, !chain[box].own_exec)

#define READABLE_BOX(box) \
    (\valid_read(&chain[box].verdict.rights) && \valid_read(&chain[box].verdict.denied) && \
     \valid_read(&chain[box].own_exec))
#define READABLE_CHAIN (0 < count && EACH_BOX(0, READABLE_BOX(box)))

/*@ // A box may run a file if its own rules allow that, and it has no parent, or its parent may run
    // the file, or its parent is a shell and every box above may read the file and none denies
    // running it.
    predicate runs(struct mb_box_verdict *chain, integer own, integer count) =
        HAS(chain[own].verdict.rights, MB_EXEC) &&
        (own + 1 >= count || runs(chain, own + 1, count) ||
         (chain[own].own_exec && ALL_GIVE(own + 1, MB_READ) && NONE_DENIES(own + 1, MB_EXEC)));
*/

/* clang-format on */
#endif
#endif
