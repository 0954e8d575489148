/* From a box, whose paths are text, to a policy about the files that they name now. */
#ifndef MB_CORE_CONFIG_COMPILE_GRANT_H
#define MB_CORE_CONFIG_COMPILE_GRANT_H

#include "core/config/lookup/label.h"
#include "core/net/rules.h"
#include "core/policy/policy.h"
#include "core/vfs/inherited_fds.h"

/* The files that start a program whatever its box says of exec: its own, then what `env` finds. */
struct mb_launch {
    struct stat files[3];
    int count;
};

/* The X display as the program knows it. It leads to the filter (protocol/display.h). */
struct mb_display {
    const char *name;   /* its DISPLAY; NULL if it has none, and then the rest means nothing */
    const char *socket; /* the address, abstract or not, that a client derives from that */
    int control_socket, denials; /* to the filter, once the run has started it */
};

struct mb_grant {
    struct mb_policy *policy;
    struct mb_policy *sockets; /* MB_READ here is the right to connect to a unix socket */
    struct mb_network network;
    struct mb_display display; /* a child uses that of the first box */
    mb_inherited_fds inherited;
    struct mb_launch launch;
    unsigned features;      /* mb_feature_bit of each that the box has */
    bool leaks_unchecked;   /* leak checking has been turned off, and the user not yet told */
    mb_strings environment; /* NAME=VALUE, with a final NULL */
    mb_strings dropped;     /* for each write grant that was unsafe, a sentence that says why */

    /* Files that cannot be written, but that rename(2) may replace if the function accepts the new
     * text. For each, the policy must also deny writing the name that has MB_DRAFT_ENDING added. */
    mb_strings replaceable;
    bool (*accepts_replacement)(const char *before, const char *after);
};
#define MB_DRAFT_ENDING ".mapbox-new"

/* Where the rules come from that let a program read its own file and its interpreters. */
extern const struct mb_loc mb_own_program;

/* Fails if the program cannot be run, or a rule cannot be honoured. */
int mb_grant_make(struct mb_arena *arena, const struct mb_dirs *dirs, struct mb_config *config,
                  const struct mb_command *command, const struct mb_box *box,
                  struct mb_grant *grant, struct mb_err *err);

/* The same for a program that a process under `outer` starts. It finds its parent's private files
 * and redirects where they are, and keeps its descriptors and environment. The caller fills in
 * `inherited`, and cuts every verdict down to the parent's (core/vfs/vfs.h). */
int mb_grant_child(struct mb_arena *arena, const struct mb_dirs *dirs,
                   const struct mb_command *command, const struct mb_box *box,
                   const struct mb_grant *outer, struct mb_grant *grant, struct mb_err *err);

/* The real directories whose entries the policy lets a program change. None lies beneath another.
 */
mb_strings mb_written_directories(struct mb_arena *arena, const struct mb_policy *policy);

#endif
