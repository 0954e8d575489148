/* The files of the configuration, each read once: boxes, mapcaps and usage files. */
#ifndef MB_CORE_CONFIG_LOOKUP_CONFIG_H
#define MB_CORE_CONFIG_LOOKUP_CONFIG_H

#include "core/config/lookup/label.h"
#include "core/config/parse/claim.h"
#include "core/config/parse/mapcap.h"

/* A file or directory as it was when it was first asked for. */
struct mb_file {
    const char *path;
    int error; /* 0 or an errno value; EISDIR for a directory */
    struct mb_text text;
    mb_strings members; /* a directory's *.mapcap files, in order */

    bool parsed; /* as a mapcap, without error */
    mb_mapcap_lines lines;
};

/* The lines of a mapcap and of all that it includes, in order. */
struct mb_mapcap {
    const char *path;
    bool exists;
    MB_LIST(const struct mb_mapcap_line *) lines;
};

struct mb_config {
    struct mb_arena *arena;
    const struct mb_dirs *dirs;
    const char *boxes, *shipped_labels, *site_labels; /* directories */
    const char *home_mapcap;                          /* NULL if there is no home */
    MB_LIST(struct mb_file *) files;
    MB_LIST(struct mb_mapcap *) mapcaps;
    mb_strings trusted;
};

/* files.c */

enum mb_read_flags {
    MB_MAY_BE_ABSENT = 1,    /* the reason is left in `error` */
    MB_MAY_BE_DIRECTORY = 2, /* so is EISDIR */
    MB_MAY_BE_STREAM = 4,    /* the user named it just now, so it may be a pipe or a device */
};
/* Reads the absolute `path`, or recalls it, and counts it as trusted. `at` is who asked. */
int mb_config_read_file(struct mb_config *config, const char *path, unsigned flags,
                        struct mb_loc at, struct mb_file **file, struct mb_err *err);
/* `name` as seen from the file `from`. */
const char *mb_config_beside(struct mb_arena *arena, const char *from, const char *name);

/* claims.c and choose.c */

/* 1 if the provider makes a claim, 0 if not. What is read here is never counted as trusted. */
int mb_claim_find(struct mb_arena *arena, const struct mb_dirs *dirs,
                  const struct mb_command *command, struct mb_claim *claim, struct mb_err *err);
/* As mb_box_select, for a program that has no label and makes this claim. */
int mb_box_select_claim(struct mb_arena *arena, struct mb_config *config,
                        const struct mb_command *command, const struct mb_type *claim,
                        struct mb_selected_box *selected, struct mb_err *err);

/* mapcaps.c */

/* `flags` are those of mb_config_read_file. */
int mb_mapcap_load(struct mb_config *config, const char *path, unsigned flags,
                   const struct mb_mapcap **mapcap, struct mb_err *err);
/* --mapcap's file, or else ~/.mapcap, or else the defaults. */
int mb_mapcap_of_user(struct mb_config *config, const struct mb_mapcap **mapcap,
                      struct mb_err *err);
const char *mb_mapcap_entry_box(struct mb_arena *arena, const struct mb_config *config,
                                const struct mb_mapcap_line *entry);

#endif
