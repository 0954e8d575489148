/* What a box says once its macros and parameters are filled in. Its paths are still text:
 * nothing here has looked at the file system. Everything lives in the arena that parsed it. */
#ifndef MB_CORE_CONFIG_PARSE_BOX_H
#define MB_CORE_CONFIG_PARSE_BOX_H

#include "base/arena.h"
#include "core/config/parse/feature.h"
#include "core/policy/limits.h"
#include "core/policy/net.h"
#include "core/policy/rights.h"

#include <stdbool.h>
#include <stdint.h>

/* Where a path came from, which decides how far it is trusted. */
enum mb_origin {
    MB_WRITTEN,  /* spelt out in a box, a MAP-type, --rule or --param */
    MB_PLACE,    /* made from %c, %d or %h */
    MB_ARGUMENT, /* made from the program's arguments */
    MB_SCRATCH,  /* made from an empty homedir: it means the private scratch space */
};

struct mb_name {
    const char *path;    /* literal and not empty; a relative one starts at the current directory */
    const char *pattern; /* NULL, or a pattern (core/policy/glob.h) for what lies beneath `path` */
    uint32_t typed;      /* MB_PLACE, MB_ARGUMENT: how many leading bytes of `path` are as the user
                          * typed them, or as mapbox found them. 4 of "data.gz" from %a.gz. */
    enum mb_origin origin;
};

struct mb_path_line {
    struct mb_name name;
    const struct mb_loc *at;
    unsigned rights; /* exactly those that the line names */
    bool allow;
    const struct mb_path_line *except; /* of a deny: the names after `except` */
    size_t except_count;
};

struct mb_rename_line {
    struct mb_name from, to; /* without patterns */
    const struct mb_loc *at;
    unsigned modes; /* MB_READ and MB_WRITE, as named; 0 if the line names neither */
};

struct mb_unix_line {
    struct mb_name name;
    const struct mb_loc *at;
    bool allow;
};

struct mb_env_line {
    const char *name;
    const char *value; /* NULL: pass the caller's */
    const struct mb_loc *at;
};

struct mb_limit_line {
    enum mb_limit_kind kind;
    uint64_t value;
    const struct mb_loc *at;
};

/* What a label's usage says of this command line. All are false for a program with no usage. */
struct mb_traits {
    bool declared; /* the program has a usage */
    bool owners;   /* it reads, tests or copies owners, groups or access lists */
    bool view;     /* it may run where mapbox cannot see which hidden files it asks for */
    bool links;    /* its outputs may be symbolic links */
    bool nofollow; /* it makes, moves or removes the names that it writes, and follows none */
};

struct mb_box {
    struct mb_traits traits;

    MB_LIST(struct mb_path_line) paths;
    MB_LIST(struct mb_rename_line) renames;
    MB_LIST(struct mb_unix_line) sockets;
    MB_LIST(struct mb_env_line) environment; /* in order: a later line overrides */
    MB_LIST(struct mb_limit_line) limits;
    mb_net_rules network;
    MB_LIST(struct mb_loc) companions; /* each text is a name, where % is that of a single file */

    /* The line that allows each; NULL if none does, or one denies it. */
    const struct mb_loc *display, *clipboard;

    struct mb_feature_lines features; /* mb_grant.features has the outcome, as a bit set */

    const struct mb_loc *childbox; /* NULL: children keep this box */
    mb_strings child_classes;

    /* `childbox labelled`, a shell: every exec, forked or not, needs a label and changes box. */
    bool needs_labels;
    MB_LIST(struct mb_loc) maptypes; /* each text is a class or a type; none: no limit */
    const struct mb_name *mapfile;   /* `mapfile`: labels that come before all others; or NULL */
    MB_LIST(struct mb_name)
    keepbox_paths; /* `keepbox`: programs that keep this box, childbox or not */

    bool tolerates_metadata;
    /* An earlier run may have written the program, so it gets no right to its interpreters. */
    bool program_may_be_planted;

    bool sets_umask;
    unsigned umask;

    /* The first value of the parameter called "homedir", in any case; NULL if it is empty. */
    const struct mb_name *home;
};

#endif
