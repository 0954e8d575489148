/* From the verdict of a box's rules (mb_decide) to the rights that a program really has: under the
 * boxes above it, and in the few cases where it has a right that no rule gives. Other modules call
 * these functions and add no right themselves. All are pure, and tests/proofs proves them. */
#ifndef MB_CORE_POLICY_EFFECTIVE_H
#define MB_CORE_POLICY_EFFECTIVE_H

#include "core/policy/policy.h"

/* ---- Child boxes ---- */

/* What is left of a child's verdict under its parent's. It has no right that either lacks. */
struct mb_verdict mb_verdict_intersect(const struct mb_verdict *own,
                                       const struct mb_verdict *parent);

enum { MB_CHAIN_MAX = 257 }; /* the first box, and as many as the monitor lets nest in it */

/* What one box of a chain says of a file, by its own rules alone. */
struct mb_box_verdict {
    struct mb_verdict verdict;
    /* Its parent is a shell (`childbox labelled`), which cannot know the helpers that each program
     * runs, such as gcc's cc1. So a file that the boxes above may read counts as one that they may
     * run, unless one of them denies that. */
    bool own_exec;
};

/* The verdict for a task in the box `chain[0]`, whose parent is `chain[1]`, and so on. */
struct mb_verdict mb_verdict_of_chain(const struct mb_box_verdict *chain, int count);

/* May the program that a box was chosen for start, though no rule allows running it? `verdict` is
 * that of the whole chain. `parent_rights` are those of the parent box; MB_ALL_RIGHTS if none. */
bool mb_may_launch(const struct mb_verdict *verdict, unsigned parent_rights, bool own_exec);

/* ---- Descriptors ---- */

/* An inherited descriptor gives what it was opened for, even on a file that a rule denies. */
unsigned mb_descriptor_rights(bool readable, bool writable);

/* Has the program all of `rights`? `inherited` is what its inherited descriptors give. */
bool mb_may_use(const struct mb_verdict *verdict, unsigned inherited, unsigned rights);

/* May it read a file's extended attributes? `for_ls`: it asks only what `ls -l` does. That is
 * answered for the home's dot files too, so that a listing of the home is right. */
bool mb_may_read_xattrs(const struct mb_verdict *verdict, unsigned inherited, bool for_ls);

/* ---- Directories ---- */

/* Adds the right to list a temporary directory, which shows the program its own files. */
void mb_allow_listing_temporary(struct mb_verdict *verdict);

/* May open(2) succeed without the right to read? See mb_verdict.openable. */
bool mb_may_open_unread(const struct mb_verdict *verdict, enum mb_kind kind);

/* May the program make private files in this directory, as with O_TMPFILE? */
bool mb_may_create_private(const struct mb_verdict *verdict);

/* The rights that access(2) reports: all that the functions above would let it use. */
unsigned mb_access_rights(const struct mb_verdict *verdict, unsigned inherited);

/* ---- Files that no path leads to ---- */

/* An open file whose name is gone, or that never had one. */
struct mb_nameless {
    bool anonymous;         /* a pipe, a socket or a memfd */
    bool inherited;         /* the program was started with a descriptor for it */
    bool removed_directory; /* which is empty, so listing it shows nothing */
    bool private_name;      /* its last name is one of a private file */
    unsigned last_rights;   /* the rights on its last name; 0 if it had none */
};
struct mb_verdict mb_verdict_of_nameless(struct mb_nameless file);

/* For a file whose text mapbox supplies (mb_redirect.content). */
struct mb_verdict mb_verdict_of_synthetic(void);

#endif
