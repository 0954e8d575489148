/* Losses: the ways in which a box made a run's result differ from the unconfined one, where the
 * program might not say so. The monitor notes them in memory that it shares with the launcher,
 * which names each at the end. Every path in them came from the program. */
#ifndef MB_CORE_MONITOR_LOSS_H
#define MB_CORE_MONITOR_LOSS_H

#include "base/arena.h"

#include <limits.h>
#include <stdbool.h>

enum mb_cause {
    MB_LOSS_REFUSED,     /* the box refused `rights` on a file that the program was told to use */
    MB_LOSS_DOT_FILE,    /* a grant left out this dot file of the home, which needed `rights` */
    MB_LOSS_UNMAPPED_ID, /* the file was to get an owner or a group that the view cannot name */
    MB_LOSS_SCRATCH,     /* an output was left in the scratch space, and has been rescued */
    MB_LOSS_SET_ID,      /* a setuid or setgid bit was dropped; this alone leaves the status 0 */
    MB_LOSS_IF_FAILED,   /* a refused write that it may do without: a loss only if it fails */
};

struct mb_loss {
    enum mb_cause cause;
    unsigned rights; /* enum mb_right */
    char path[PATH_MAX];
};

/* A host that the box refused. It changes no status, and serves only for advice. */
struct mb_refused_peer {
    char host[256]; /* a name or an address */
    unsigned port;  /* 0 for a look-up */
};

enum { MB_LOSSES_MAX = 8, MB_REFUSED_PEERS_MAX = 8 };

struct mb_losses {
    unsigned count;
    bool more;    /* some did not fit */
    bool fails;   /* a status of 0 is to become 123 */
    bool updates; /* the program has opened a real file to read and write what it holds */
    bool frozen;  /* an input or an id is missing, so the program may change nothing more */
    bool halted;  /* and it has since been refused a change */
    bool killed;  /* or was killed, since it could change a file without asking, or would connect */
    bool children_killed; /* they were still running after the program had exited */
    struct mb_loss items[MB_LOSSES_MAX];
    unsigned peer_count;
    struct mb_refused_peer peers[MB_REFUSED_PEERS_MAX];
};

/* The names in the scratch space that files were moved to from outside it. */
enum { MB_MOVED_MAX = 1000 };
struct mb_moved {
    struct mb_arena arena;
    mb_strings paths;
    bool more; /* some did not fit */
};

/* Adds a loss, or adds `rights` to an earlier one of that cause and path. */
void mb_losses_add(struct mb_losses *losses, enum mb_cause cause, const char *path,
                   unsigned rights);

/* Is this process in a group besides its primary one? A user namespace cannot map that group. */
bool mb_loss_has_second_group(void);

#endif
