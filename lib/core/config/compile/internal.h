/* What the steps that make a grant share. */
#ifndef MB_CORE_CONFIG_COMPILE_INTERNAL_H
#define MB_CORE_CONFIG_COMPILE_INTERNAL_H

#include "core/config/compile/grant.h"

/* A symbolic link that a name led through. */
struct mb_followed_link {
    struct mb_node *link;
    const char *rest; /* what was still to be followed after it */
};

/* Where a name led. Following a name makes nodes, and changes no verdict. */
struct mb_link_chain {
    struct mb_node *end;    /* NULL if the name can never be a file */
    const char *in_process; /* if it led into the process's own /proc directory: the rest of it */
    bool doubtful;          /* a meta-value led through a link that may have been planted */
    bool typed_link;        /* that link is the very name that the user typed */
    struct mb_node *named_link; /* the link that a meta-value's whole name is, typed or not */
    MB_LIST(struct mb_followed_link) links;
    MB_LIST(struct mb_node *) left; /* the directories that it left by ".." */
};

/* A name that a rule lets the program write. */
struct mb_output {
    struct mb_node *node;
    bool from_argument;
};

struct mb_compiler {
    struct mb_arena *arena;
    const struct mb_dirs *dirs;
    const struct mb_command *command;
    const struct mb_box *box;
    struct mb_grant *grant;
    struct mb_policy *policy;
    const struct mb_grant *outer; /* NULL unless it is a child's */
    struct mb_node *cwd;          /* NULL if it was deleted */
    const char *real_home;        /* the user's, resolved; NULL if there is none */
    struct mb_link_chain chain;
    MB_LIST(struct mb_output) outputs;
    MB_LIST(struct mb_node *) unwritten; /* what dropped write grants would have named */
    const char *home, *scratch;          /* the program's HOME and TMPDIR */
};

/* ---- link_chain.c ---- */

/* Adds the current directory to the policy; the path to it is always traversable. */
void mb_link_chain_start(struct mb_compiler *compiler);
/* Each leaves its result in `compiler->chain`, and returns that link chain's end. */
struct mb_node *mb_link_chain_follow(struct mb_compiler *compiler, const struct mb_name *name);
struct mb_node *mb_link_chain_follow_path(struct mb_compiler *compiler, const char *path);
/* Makes the links and directories of the last chain visible, so that the program can follow it. */
void mb_link_chain_show(struct mb_compiler *compiler);
struct mb_verdict mb_decide_node(const struct mb_policy *policy, const struct mb_node *node);
const char *mb_node_name(struct mb_arena *arena, const struct mb_node *node);

/* ---- denies.c ---- */

void mb_grant_deny(struct mb_compiler *compiler, const struct mb_path_line *line);

/* ---- lines.c ---- */

void mb_grant_path(struct mb_compiler *compiler, const struct mb_path_line *line);
int mb_grant_rename(struct mb_compiler *compiler, const struct mb_rename_line *line,
                    struct mb_err *err);
/* Allows `rights` on `path` for a reason of mapbox's own. Returns the node, or NULL. */
struct mb_node *mb_grant_built_in(struct mb_compiler *compiler, const char *path, unsigned rights,
                                  const struct mb_loc *why);

/* ---- dot_files.c: the names in the user's home that start with a dot ---- */

/* Is the resolved `path` one, or beneath one? */
bool mb_dot_files_include(const struct mb_compiler *compiler, const char *path);
/* Adds an allow rule for `name` at `node`, short of the dot files that the user did not type. */
void mb_dot_files_spare(struct mb_compiler *compiler, const struct mb_name *name,
                        struct mb_node *node, struct mb_rule rule);

/* ---- basics.c: what every program gets ---- */

void mb_grant_processes(struct mb_compiler *compiler);
void mb_grant_descriptors(struct mb_compiler *compiler);
/* For a child, in place of the next two: its parent's terminal, scratch space and redirects. */
void mb_grant_inheritance(struct mb_compiler *compiler);
void mb_grant_scratch(struct mb_compiler *compiler);
/* The HOME of a box that has no homedir. */
const char *mb_grant_scratch_home(struct mb_compiler *compiler);
/* For a box that may run what it writes: the same in its scratch space, a private /var/tmp, and
 * listings of the directories above its grants. */
void mb_grant_build_needs(struct mb_compiler *compiler);
void mb_grant_accounts(struct mb_compiler *compiler);

/* ---- display.c ---- */

void mb_grant_display(struct mb_compiler *compiler);

/* ---- environment.c ---- */

void mb_grant_environment(struct mb_compiler *compiler);
/* The PATH that the program will have. */
const char *mb_grant_search_path(const struct mb_compiler *compiler);

/* ---- network.c ---- */

void mb_grant_network(struct mb_compiler *compiler);

/* ---- program.c ---- */

int mb_grant_program(struct mb_compiler *compiler, struct mb_err *err);

#endif
