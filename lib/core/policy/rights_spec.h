/* Shorthands for ACSL contracts about masks of rights. Only Frama-C reads this. */
#ifndef MB_CORE_POLICY_RIGHTS_SPEC_H
#define MB_CORE_POLICY_RIGHTS_SPEC_H
#ifdef __FRAMAC__

#include "core/policy/rights.h"

/* clang-format off */

/* A `claim` speaks of one right, called `right`. */
#define HAS(mask, right) (((mask) & (right)) != 0)
#define OF(which, claim) (\let right = (which); (claim))
#define EACH_USE(claim) (OF(MB_READ, claim) && OF(MB_WRITE, claim) && OF(MB_EXEC, claim))
#define SOME_USE(claim) (!EACH_USE(!(claim)))
#define EACH_RIGHT(claim) (EACH_USE(claim) && OF(MB_STAT, claim))
#define RIGHTS_ARE(mask, claim) EACH_RIGHT(HAS(mask, right) <==> (claim))

/*@ // `mask` has the right. It is spelled out, since provers need constant masks.
    predicate holds(integer mask, integer right) =
        (right == MB_READ && (mask & MB_READ) != 0) ||
        (right == MB_WRITE && (mask & MB_WRITE) != 0) ||
        (right == MB_EXEC && (mask & MB_EXEC) != 0) ||
        (right == MB_STAT && (mask & MB_STAT) != 0);
*/

/* WP knows the bits of a constant and its provers do not. A ghost call hands them over. */
/*@ ghost
    /@ assigns \nothing;
       ensures EACH_RIGHT(holds(mask, right) <==> HAS(mask, right)); @/
    static void spell_out(unsigned mask) {}
*/

/* clang-format on */
#endif
#endif
