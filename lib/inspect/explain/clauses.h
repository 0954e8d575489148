/* What a box allows and denies, one target at a time. */
#ifndef MB_INSPECT_EXPLAIN_CLAUSES_H
#define MB_INSPECT_EXPLAIN_CLAUSES_H

#include "core/config/parse/box.h"

struct mb_run_spec;

struct mb_clause {
    const char *kind; /* as mapbox-explain(1) lists them */
    bool allow;
    unsigned rights;    /* of a path or a rename */
    unsigned protocols; /* of connect and accept */
    const char *words;  /* what it means, to be followed by the target */
    const char *target; /* NULL if the words say it all */
    const char *value;  /* what a rename leads to, or a variable or a limit is set to; or NULL */
    const struct mb_loc *at;
    mb_strings exceptions; /* patterns for what a path's clause does not cover */
};
typedef MB_LIST(struct mb_clause) mb_clauses;

/* The names of the rights, in the order read, write, exec, stat. */
mb_strings mb_right_names(struct mb_arena *arena, unsigned rights);
/* "may read and write", and the like. */
const char *mb_rights_words(struct mb_arena *arena, bool allow, unsigned rights);

/* Adds all that a box says, but for its path and rename lines. */
void mb_clauses_add_box(struct mb_arena *arena, const struct mb_box *box, mb_clauses *clauses);

/* Adds the rules about files as they will be enforced: on resolved paths, less what was dropped,
 * and with mapbox's own. */
void mb_clauses_add_files(const struct mb_run_spec *spec, mb_clauses *clauses);

#endif
