/* What the parts of lib/core/config/lookup share. Nothing outside it includes this. */
#ifndef MB_CORE_CONFIG_LOOKUP_CONFIG_H
#define MB_CORE_CONFIG_LOOKUP_CONFIG_H

#include "core/config/lookup/label.h"
#include "core/config/parse/claim.h"
#include "core/config/parse/expand.h"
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

/* mapcaps.c */

/* `flags` are those of mb_config_read_file. */
int mb_mapcap_load(struct mb_config *config, const char *path, unsigned flags,
                   const struct mb_mapcap **mapcap, struct mb_err *err);
/* --mapcap's file, or else ~/.mapcap, or else the defaults. */
int mb_mapcap_of_user(struct mb_config *config, const struct mb_mapcap **mapcap,
                      struct mb_err *err);
const char *mb_mapcap_entry_box(struct mb_arena *arena, const struct mb_config *config,
                                const struct mb_mapcap_line *entry);

/* program.c */

struct mb_label {
    struct mb_type type;
    bool is_claim; /* it is the provider's word, and not the user's or the system's */
    const struct mb_command_line *parsed; /* the arguments, if the label has a usage */
    const char *remark; /* with no label: why something that looks like a claim is none; or NULL */
};
/* 1 if the program has a label or a claim, 0 if not. `mapfile` is a shell's, or NULL. */
int mb_label_find(struct mb_arena *arena, struct mb_config *config,
                  const struct mb_command *command, const char *mapfile, bool cgi,
                  struct mb_label *label, struct mb_err *err);
/* What %h stands for; NULL if nothing. `*is_state` says that it is a state directory. */
const char *mb_own_directory(struct mb_arena *arena, const struct mb_dirs *dirs,
                             const struct mb_command *command, bool cgi, bool *is_state);
/* The program as a `program` line would have to name it. */
const char *mb_label_name(struct mb_arena *arena, const struct mb_dirs *dirs,
                          const struct mb_command *command);

bool mb_is_system_directory(const char *directory);
/* Is it the home or above, or one that everyone may write? */
bool mb_is_shared_directory(const struct mb_dirs *dirs, const char *directory);

/* claims.c, note.c and planted.c */

/* 1 if the provider makes a claim, 0 if not. What is read here is never counted as trusted. */
int mb_claim_find(struct mb_arena *arena, const struct mb_dirs *dirs,
                  const struct mb_command *command, struct mb_claim *claim, struct mb_err *err);
/* Fills in the bytes of `text` if the file that `fd` holds has an ELF note with a claim. */
bool mb_claim_read_note(struct mb_arena *arena, int fd, struct mb_text *text);
/* Refuses a path that a claim spells out if it leads through a link, but in a system directory. */
int mb_claim_distrust_links(struct mb_arena *arena, const struct mb_facts *facts,
                            struct mb_item *item, struct mb_err *err);

/* refusals.c: each fills in `err` and returns its -errno. */

int mb_refuse_unlabelled(const struct mb_config *config, const struct mb_mapcap *mapcap,
                         const struct mb_command *command, const char *remark, struct mb_err *err);
/* Adds advice to a refusal that names an argument which the program's usage does not allow. */
int mb_refuse_undeclared(const struct mb_command *command, struct mb_err *err);
int mb_refuse_unaccepted(const struct mb_config *config, const struct mb_mapcap *mapcap,
                         const struct mb_command *command, const struct mb_label *label,
                         struct mb_err *err);

#endif
