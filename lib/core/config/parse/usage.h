/* A program's usage: its options and operands, declared as data in a file that a mapcap names.
 * mapbox-usage(5) defines the syntax. */
#ifndef MB_CORE_CONFIG_PARSE_USAGE_H
#define MB_CORE_CONFIG_PARSE_USAGE_H

#include "core/config/parse/box.h"
#include "core/config/parse/regex.h"
#include "core/config/parse/source.h"

/* What a program does with an operand, or with an option's value. */
enum mb_role {
    MB_ROLE_TEXT,
    MB_ROLE_READ,
    MB_ROLE_WRITE,
    MB_ROLE_TARGET,     /* the label derives names from it: see %t and %e */
    MB_ROLE_SUFFIX,     /* %s */
    MB_ROLE_URL,        /* %H, %P and %u */
    MB_ROLE_DIRECTORY,  /* the operands that follow start there, as after tar's -C */
    MB_ROLE_CHDIR,      /* every name starts there, as with make's -C */
    MB_ROLE_URL_LIST,   /* a file with a URL on each line: see mb_usage_read_lists */
    MB_ROLE_REPOSITORY, /* a URL or a file that is read, after which the default target is named */
};

enum { MB_ROLES_MAX = 6 };

/* The roles of an option's values, or of the operands, in order. */
struct mb_roles {
    enum mb_role items[MB_ROLES_MAX];
    int count;
    int repeated;          /* the index of the one that is written with "..."; -1 if none is */
    struct mb_regex names; /* if it has text: only what its group captures in a word is a name */
};

struct mb_spelling {
    const char *text; /* marked if it is a pattern */
    size_t literal;   /* how many bytes of an argument come before its first wildcard */
    bool pattern;
};

struct mb_option {
    MB_LIST(struct mb_spelling) spellings;
    const struct mb_roles *values;
    const char *commands; /* marked: the subcommands that have it; NULL if all do */
    const struct mb_loc *at;
    bool optional; /* its value counts only if it is attached */
    bool refused;
};

/* A line that holds only for some command lines. */
struct mb_usage_line {
    enum mb_usage_line_kind {
        MB_USAGE_OPERANDS,
        MB_USAGE_OWNERS,
        MB_USAGE_VIEW,
        MB_USAGE_LINKS,
        MB_USAGE_NOFOLLOW,
        MB_USAGE_WRITES_CWD,
        MB_USAGE_REAL_HOME,
    } kind;
    mb_strings when; /* conditions (options.h), which must all hold */
    const char *commands;
    const struct mb_roles *operands;
};

/* An environment variable that the program takes as if it were on its command line. */
struct mb_preset {
    const char *variable;
    const char *option; /* the option whose default it holds; NULL if it holds whole options */
    const char *value;  /* NULL until the caller has looked it up, and if it is not set */
};

enum mb_style {
    MB_STYLE_LONG_ONLY = 1,  /* getopt_long_only(3): a long option may have one dash or two */
    MB_STYLE_WORDS = 2,      /* no bundles and no abbreviations */
    MB_STYLE_ORDERED = 4,    /* options end at the first operand */
    MB_STYLE_DASHLESS = 8,   /* a first argument with no dash is a bundle, as in `tar cf` */
    MB_STYLE_DASH_FILE = 16, /* "-" is a file's name, and not a standard stream */
    MB_STYLE_POSIX = 32,     /* ordered if POSIXLY_CORRECT is set, which the caller must see to */
};

typedef MB_LIST(struct mb_loc) mb_locs;

struct mb_usage {
    bool declared; /* some block names the program */
    unsigned style;
    MB_LIST(struct mb_option) options;
    MB_LIST(struct mb_usage_line) conditionals;
    const char *default_target; /* or NULL */
    mb_strings commands;        /* marked: the names on each `command` line */
    MB_LIST(struct mb_env_line) variables;
    MB_LIST(struct mb_preset) presets;
    mb_locs settings, inherited; /* each text is a relative name from a line of that kind */
};

/* Reads the blocks of `text` that name `program`, or, to check a file, all if that is NULL. */
int mb_usage_read(struct mb_arena *arena, struct mb_text text, const char *program,
                  struct mb_usage *usage, struct mb_err *err);

#endif
