/* What a watched program did, with each file and each peer noted once. */
#ifndef MB_INSPECT_LEARN_ACCESS_LOG_H
#define MB_INSPECT_LEARN_ACCESS_LOG_H

#include "core/config/compile/grant.h"
#include "core/monitor/audit_event.h"

enum { MB_USES_MAX = 500000, MB_PEERS_MAX = 256 };

/* A file that was used, or a directory above one. */
struct mb_use {
    struct mb_use *parent, *first_child, *last_child, *next_sibling, *same_hash;
    const char *path;
    unsigned rights;                /* none, for a directory that only leads somewhere */
    enum mb_kind kind;              /* at its first use; MB_MISSING if the program made it */
    bool entry;                     /* the name itself was made, replaced or removed */
    struct mb_use *reader, *writer; /* the helper program that did so last, or NULL */

    /* Filled in by mb_learn_needs_find. */
    enum mb_kind left; /* what it is after the run; MB_UNSEEN if it was not written */
    bool named;        /* by an argument */
    bool holds_named, holds_unnamed, holds_output; /* of its own children */
    unsigned need;
    unsigned own_needs; /* of a helper program: the rights that its own processes needed */
};

struct mb_peer {
    enum mb_act act; /* MB_ACT_CONNECT, MB_ACT_ACCEPT or MB_ACT_LISTEN */
    unsigned protocol;
    struct mb_endpoint endpoint;
    const char *name; /* one that resolved to it, or NULL */
};
typedef MB_LIST(struct mb_peer) mb_peers;

enum { MB_RUNNERS = 1024 };

struct mb_access_log {
    struct mb_arena *arena;
    const struct mb_launch *launch;
    int launched; /* how many of those files have been run */

    struct mb_use *root, **buckets;
    MB_LIST(struct mb_use *) uses; /* parents before their children */
    struct mb_helper_process {
        pid_t process;
        struct mb_use *helper;
    } runners[MB_RUNNERS]; /* the latest to have run a helper, by their numbers' remainders */
    mb_peers peers;
    mb_strings sockets;
    mb_strings refused; /* what no box allows, each as a phrase */
    unsigned features;  /* the bits of those that it tried to use */
    bool runs_scratch;  /* it ran a program in its scratch space */
    bool overflowed;    /* a limit above was reached, and audit events were left out */
};

/* `launch` is borrowed, and is not read before the first audit event. */
void mb_learn_log_start(struct mb_arena *arena, const struct mb_launch *launch,
                        struct mb_access_log *access_log);
/* A witness for mb_request; `context` is the access log. */
void mb_learn_log_event(void *context, const struct mb_audit_event *event);
/* NULL if neither the clean `path` nor anything beneath it was used. */
struct mb_use *mb_learn_log_find(const struct mb_access_log *access_log, const char *path);

#endif
