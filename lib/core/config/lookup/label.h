/* From a program to its box: label, .mapcap entry, box file, parameters. */
#ifndef MB_CORE_CONFIG_LOOKUP_LABEL_H
#define MB_CORE_CONFIG_LOOKUP_LABEL_H

#include "base/dirs.h"
#include "core/config/parse/box.h"
#include "core/config/parse/read_box.h"

#include <errno.h>

/* One start of one program. */
struct mb_command {
    const char *const *argv; /* as typed, with a final NULL; argv[0] is PROGRAM */
    const char *found;       /* its absolute path as found, with links not yet followed */
    const char *real;        /* the same with every link followed */
    const char *cwd;         /* absolute and resolved; NULL if it was deleted */
};

/* What a workspace needs from outside the core (cli/workspace). Without these, a box of that class
 * or with %g is refused with -MB_NEEDS_WORKSPACE. */
struct mb_workspace_hooks {
    /* Finds what %g stands for. */
    int (*find_root)(void *context, const char **root, struct mb_err *err);
    /* Is told the root of an accepted workspace before its box is read, and may add rules. */
    int (*open_root)(void *context, const mb_items *roots, struct mb_err *err);
    void *context;
};
enum { MB_NEEDS_WORKSPACE = ENOPKG };

/* What the user said on the command line; all optional. */
struct mb_cli_options {
    const char *type;      /* --type */
    const char *box;       /* --box */
    mb_strings params;     /* --param */
    mb_strings rules;      /* --rule */
    mb_strings exec_rules; /* those of `rules` that --ro and --rw made */
    mb_strings limits;     /* --limit */
    bool exact;            /* --exact */
    bool cgi;              /* the arguments come from a request, so they stand for nothing */
    const struct mb_workspace_hooks *workspace;
};

struct mb_selected_box {
    struct mb_box box;
    const char *type;       /* the MAP-type as written; NULL under --box */
    struct mb_loc labelled; /* where that type came from */
    struct mb_loc accepted; /* the entry, or `trust own` line, that accepted it */
    const char *box_file;
    const char *own_state;  /* the state directory that %h stood for, to be made; else NULL */
    const char *class_name; /* in lower case; NULL under --box */
    mb_params params;       /* with meta-values filled in; relative names start at `cwd` */
    const char *cwd;
    const char *mapfile; /* the absolute path of box.mapfile, which has been read; else NULL */
    bool may_exec;       /* a line of the box itself, and not of an option, allows exec */
};

/* The configuration. It reads each file at most once, and remembers what it read. */
struct mb_config;

/* Reads nothing yet. `dirs` is borrowed. */
struct mb_config *mb_config_new(struct mb_arena *arena, const struct mb_dirs *dirs);

/* Finds the box for `command`. A refusal has status 126, and hints that say what to type. */
int mb_box_select(struct mb_arena *arena, struct mb_config *config,
                  const struct mb_command *command, const struct mb_cli_options *options,
                  struct mb_selected_box *selected, struct mb_err *err);

/* Finds the box for a program that a process under `parent` execs, where the parent's box has a
 * childbox line. The caller deals with box.keepers, and cuts the result down to the parent's.
 * A label's class must be listed. An unlabelled program gets the last listed class, with the
 * parent's parameters of the same names and the parent's childbox line; a shell refuses it. */
int mb_box_select_child(struct mb_arena *arena, struct mb_config *config,
                        const struct mb_command *command, const struct mb_selected_box *parent,
                        struct mb_selected_box *selected, struct mb_err *err);

/* Every file or directory that steers this run or could steer the user's next, whether or not it
 * exists: ~/.mapcap and any other mapcap in use, what they include, the boxes that their entries
 * name, the boxes that were read and their includes, and the shipped and the site's directories.
 * Absolute, with links not followed. Call it after mb_box_select. */
mb_strings mb_config_trusted(struct mb_arena *arena, struct mb_config *config);
/* Adds an absolute path to them. */
void mb_config_trust(struct mb_config *config, const char *path);

#endif
