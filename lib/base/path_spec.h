/* What the functions on paths mean, in ACSL. Only Frama-C reads this; tests/proofs proves it. */
#ifndef MB_BASE_PATH_SPEC_H
#define MB_BASE_PATH_SPEC_H
#ifdef __FRAMAC__

#include "base/path.h"

#include <stdint.h>
#include <string.h>

/*@ predicate is_root(char *path) = path[0] == '/' && path[1] == '\0';

    // `path` begins with all of `tree`, and a component of `path` ends where `tree` does.
    predicate leads(char *tree, char *path) =
        (\forall integer i; 0 <= i < strlen(tree) ==> path[i] == tree[i]) &&
        (path[strlen(tree)] == '/' || path[strlen(tree)] == '\0');

    logic char *past_slashes(char *text) = *text == '/' ? past_slashes(text + 1) : text;
    logic integer bytes_before(char *text, integer stop) =
        *text == stop || *text == '\0' ? 0 : 1 + bytes_before(text + 1, stop);

    // The first component of `rest` starts at past_slashes(rest). Its length, and what follows it:
    logic integer first_length(char *rest) = bytes_before(past_slashes(rest), '/');
    logic char *after_first(char *rest) = past_slashes(rest) + first_length(rest);
*/

#define READABLE_PART(part) (valid_read_string((part).name) && (part).length <= strlen((part).name))

/*@ requires valid_read_string(path);
    assigns \nothing;
    ensures \result != 0 <==> is_root(path); */
static inline bool mb_path_is_root(const char *path);

/*@ requires \valid(rest) && \valid(part) && valid_read_string(*rest);
    assigns *rest, *part;
    ensures part->name == past_slashes(\old(*rest)) && part->length == first_length(\old(*rest));
    ensures *rest == after_first(\old(*rest)) && (\result != 0 <==> part->length > 0);
    ensures valid_read_string(*rest);
    ensures READABLE_PART(*part); */
bool mb_path_next(const char **rest, struct mb_part *part);

/*@ requires valid_read_string(path) && valid_read_string(tree);
    assigns \nothing;
    ensures contained: \result != \null <==> is_root(tree) || leads(tree, path);
    ensures rest: \result != \null ==>
        (!is_root(tree) ? \result == path + strlen(tree) :
         !is_root(path) ? \result == path : *\result == '\0'); */
const char *mb_path_beneath(const char *path, const char *tree);

/* Trusted: Frama-C's own contract does not say where this stops. */
/*@ ensures \result == s + bytes_before(s, c);
    ensures 0 <= bytes_before(s, c) <= strlen(s) && bytes_before(s, c) <= PTRDIFF_MAX; */
char *strchrnul(const char *s, int c);

#endif
#endif
