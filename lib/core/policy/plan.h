/* How a policy is enforced: by the view (a mount namespace that holds only the granted files), by
 * Landlock, and by trapping system calls for the monitor to decide. Pure. */
#ifndef MB_CORE_POLICY_PLAN_H
#define MB_CORE_POLICY_PLAN_H

#include "core/policy/policy.h"

/* The Landlock ABI that first offers each thing. */
enum {
    MB_ABI_REFER = 2,
    MB_ABI_TRUNCATE = 3,
    MB_ABI_TCP = 4,
    MB_ABI_SCOPES = 6,
    MB_ABI_UNIX = 9,
};

/* What the kernel offers, and what besides files the run involves. */
struct mb_host_features {
    int landlock;       /* its ABI; 0 if there is none */
    bool namespaces;    /* wanted, and not yet seen to fail */
    bool trace;         /* the user asked for the monitor to decide every file call */
    bool notifications; /* the kernel can send them, and the user has not asked for ptrace alone */
    bool cwd_lost;      /* the current directory cannot be reached from the root by name */
    bool inherits_directory;
    bool inherits_read_end;  /* of a pipe, or of anything else that Landlock does not judge */
    bool needs_fd_socket;    /* the monitor cannot take descriptors from a task */
    bool datagrams;          /* the program can have a socket that sends to any address */
    bool ipc;                /* it has that feature */
    bool child_boxes;        /* its children may have boxes of their own, in its Landlock domain */
    bool picks_peers;        /* its listeners must turn some peers away */
    bool loopback;           /* it has that feature */
    bool networked;          /* a rule lets it reach a host, or be reached */
    bool passes_descriptors; /* it has sockets or children that the monitor must reach */
    bool overlaid;           /* its files lie in a world, which renames no directory by itself */
    bool names_sockets;      /* a rename could bring a unix socket under a rule */
    const char *view_shows;  /* how the program could tell a view from the real files; or NULL */
};

struct mb_plan {
    bool view;
    bool net_namespace;   /* the run has a network of its own, with only a loopback */
    bool notify;          /* trapped calls come as seccomp notifications, and not as ptrace stops */
    bool shows_metadata;  /* names, sizes and times of files with no right may show */
    bool landlock_reads;  /* with no view, Landlock alone decides what is opened for reading */
    bool landlock_sends;  /* Landlock keeps what the program itself sends from leaving the box */
    int landlock;         /* the ABI to use; 0 for none */
    unsigned traps;       /* enum mb_family */
    const char *why_slow; /* why there is no view; NULL if there is one */
};

/* Invariant: under the plan, every call ends as mb_decide says, because each family of calls is
 * either trapped or decided exactly by the view and Landlock. Only under `shows_metadata` may a
 * file that mb_decide hides be found, and then opening it fails with EACCES instead of ENOENT. */
struct mb_plan mb_plan_make(const struct mb_policy *policy,
                            const struct mb_host_features *features);

/* Must the view hold this directory entry by entry, rather than bind it whole? A deny beneath it
 * that hides no name is no reason to: the plan traps the calls that it affects. */
bool mb_plan_mirrors(const struct mb_policy *policy, const struct mb_verdict *verdict);

/* Can the view make this MB_TEMPORARY directory a plain writable one of its own? */
bool mb_plan_has_plain_scratch(const struct mb_verdict *verdict);

#endif
