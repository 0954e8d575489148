/* From what one run did to what a box must grant for the next. */
#ifndef MB_INSPECT_LEARN_NEEDS_H
#define MB_INSPECT_LEARN_NEEDS_H

#include "inspect/learn/access_log.h"
#include "inspect/learn/generalise.h"

/* A file, or a directory with all that is beneath it. */
struct mb_need {
    const char *path;
    unsigned rights;             /* MB_STAT alone, or some of the others */
    enum mb_kind kind;           /* before the run */
    bool is_input;               /* it was there before the run, and was read */
    bool is_moved;               /* it is a directory whose own name was removed or replaced */
    const struct mb_use *helper; /* its use, if it is one of the helpers */
};
typedef MB_LIST(struct mb_need) mb_need_list;

/* A peer, with its host and port as a box would write them. */
struct mb_contact {
    enum mb_direction direction;
    unsigned protocol;
    struct mb_endpoint endpoint;
    const char *host, *port;
};
typedef MB_LIST(struct mb_contact) mb_contacts;

struct mb_needs {
    mb_need_list files;
    mb_need_list helpers; /* the programs that it ran and did not make */
    mb_need_list probes;  /* what it used, but programs mostly do without */
    mb_contacts contacts;
    mb_strings sockets;
    unsigned features; /* a set of mb_feature_bit */
    bool display;
    bool runs_scratch;
    bool uses_home; /* it found files by way of $HOME */
};

/* Call it once, after the run: it looks at what the run left. `basics` is the policy of a box that
 * has only what every program gets. */
void mb_learn_needs_find(const struct mb_invocation *invocation, struct mb_access_log *access_log,
                         const struct mb_policy *basics, struct mb_needs *needs);

/* The parts of that, in filter_needed.c, gather.c and contacts.c. */

/* Sets the `need` of each use, or passes it to the helpers or the probes, or drops it. */
void mb_learn_filter_needed(const struct mb_invocation *invocation,
                            struct mb_access_log *access_log, const struct mb_policy *basics,
                            struct mb_needs *needs);
/* Moves each `need` to the name that a rule should have, and lists those. */
void mb_learn_gather(const struct mb_invocation *invocation, struct mb_access_log *access_log,
                     struct mb_needs *needs);
void mb_learn_find_contacts(const struct mb_invocation *invocation,
                            const struct mb_access_log *access_log, struct mb_needs *needs);

/* Is it the socket of an X server, which a box reaches only through the display filter? */
bool mb_learn_is_display(const char *path);
/* Is it the home or above, or a place where the files of many programs meet? */
bool mb_learn_is_shared_place(const struct mb_invocation *invocation, const char *path);
/* The outermost name that the run made, of this one and those above it; or NULL. */
struct mb_use *mb_learn_outermost_made(struct mb_use *use);
/* Does the policy give what `need` asks? */
bool mb_learn_policy_meets(const struct mb_policy *policy, const struct mb_need *need);

#endif
