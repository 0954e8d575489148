/* The lines of one .mapcap file. Types are found but not parsed, since a start needs only a few
 * of several hundred; the caller follows includes. */
#ifndef MB_CORE_CONFIG_PARSE_MAPCAP_H
#define MB_CORE_CONFIG_PARSE_MAPCAP_H

#include "core/config/parse/command_line.h"
#include "core/config/parse/maptype.h"
#include "core/config/parse/source.h"

enum mb_mapcap_kind {
    MB_MAPCAP_ENTRY,    /* TYPE BOX */
    MB_MAPCAP_PROGRAM,  /* program NAME[,NAME]... [when OPTION...] TYPE */
    MB_MAPCAP_INCLUDE,  /* include FILE */
    MB_MAPCAP_DEFAULTS, /* include defaults */
    MB_MAPCAP_TRUST,    /* trust own */
    MB_MAPCAP_USAGE,    /* usage FILE */
};

struct mb_mapcap_line {
    struct mb_loc at; /* of the type if there is one, or else of the last word */
    enum mb_mapcap_kind kind;
    const char *name;  /* an entry's class, or a program line's marked names and patterns */
    const char *file;  /* an entry's box, or the FILE of the line; `~` is filled in */
    mb_strings when;   /* spellings (options.h) of the options that must all be given */
    const char *usage; /* the FILE of the last usage line above this one; or NULL */
};
typedef MB_LIST(struct mb_mapcap_line) mb_mapcap_lines;

/* Adds the good lines of `text` to `lines`, even after a bad one, and reports the first bad one. */
int mb_mapcap_parse(struct mb_arena *arena, struct mb_text text, const char *home,
                    mb_mapcap_lines *lines, struct mb_err *err);

/* Parses the type of an entry or a program line. */
int mb_mapcap_type(struct mb_arena *arena, const struct mb_mapcap_line *line, struct mb_type *type,
                   struct mb_err *err);

/* What a program line is compared with; any may be NULL. */
struct mb_program {
    const char *name;     /* its base name, if a bare name may label it */
    const char *paths[2]; /* clean: as found, and with links followed */
    const char *const *argv;
    const struct mb_command_line *parsed; /* `argv`, as the line's usage file declares it */
};
/* Is it a program line for that program, whatever its conditions? */
bool mb_mapcap_names(const struct mb_mapcap_line *line, const struct mb_program *program);
/* The same, and its conditions hold. */
bool mb_mapcap_labels(const struct mb_mapcap_line *line, const struct mb_program *program);

#endif
