/* The options of `mapbox run`, which every command that takes a PROGRAM shares. */
#ifndef MB_CLI_RUN_OPTIONS_H
#define MB_CLI_RUN_OPTIONS_H

#include "cli/run/run.h"
#include "cli/run/shorthands.h"

/* Each is a bit, so that a command can name a set of them. */
enum mb_run_option {
    MB_OPT_TYPE = 1 << 0,
    MB_OPT_BOX = 1 << 1,
    MB_OPT_PARAM = 1 << 2,
    MB_OPT_RULE = 1 << 3,
    MB_OPT_MAPCAP = 1 << 4,
    MB_OPT_ENGINE = 1 << 5,
    MB_OPT_AUDIT = 1 << 6,
    MB_OPT_LIMIT = 1 << 7,
    MB_OPT_REPORT = 1 << 8,
    MB_OPT_USER = 1 << 9,
    MB_OPT_WORLD = 1 << 10,
    MB_OPT_RECORD = 1 << 11,
    MB_OPT_SIMULATE = 1 << 12,
    MB_OPT_JSON = 1 << 13,
    MB_OPT_EXACT = 1 << 14,
    MB_OPT_WASM = 1 << 15,
    MB_OPT_SAVE = 1 << 19,
    MB_OPT_SHORTHAND = 1 << 20,
    MB_OPTS_OF_WORLDS = MB_OPT_WORLD | MB_OPT_RECORD | MB_OPT_SIMULATE,
};

/* How one command takes them. */
struct mb_run_syntax {
    const char *name;
    const char *usage;   /* opens its help */
    const char *missing; /* the error if no PROGRAM is given; NULL if none is needed */
    unsigned ignored;    /* accepted with a warning, and left out of the help */
    bool has_json, has_save;
};
extern const struct mb_run_syntax mb_run_syntax;

struct mb_run_options {
    struct mb_request request; /* all that the core needs to know */
    mb_shorthands shorthands;  /* as typed; the request already has their lines */
    const char *world;         /* or NULL */
    const char *save;          /* the very word that is --save, or NULL */
    bool record, simulate, json;
    bool audit;
    const char *audit_file;  /* or NULL */
    const char *report_file; /* or NULL */
    FILE *report;            /* once mb_report_open has opened it */
};

/* What mb_run_options_read returns after printing the help that was asked for. */
enum { MB_HELP_PRINTED = 1 };

/* Reads options up to the first word that is not one, which is PROGRAM. */
int mb_run_options_read(struct mb_arena *arena, const struct mb_run_syntax *syntax,
                        const char *const *words, struct mb_run_options *options,
                        struct mb_err *err);

void mb_run_options_print_help(const struct mb_run_syntax *syntax);

#endif
