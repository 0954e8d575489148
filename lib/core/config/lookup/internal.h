/* Private to lib/core/config/lookup: the steps from a program to its label. */
#ifndef MB_CORE_CONFIG_LOOKUP_INTERNAL_H
#define MB_CORE_CONFIG_LOOKUP_INTERNAL_H

#include "core/config/lookup/config.h"
#include "core/config/parse/claim.h"
#include "core/config/parse/expand.h"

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

/* location.c */

/* The clean path by which the program was found, with a final link not followed. */
const char *mb_location_found_path(struct mb_arena *arena, const struct mb_command *command);
/* The base name of the clean `path` if a bare name may label it, or else NULL. */
const char *mb_location_bare_name(struct mb_arena *arena, const struct mb_dirs *dirs,
                                  const char *path);
/* What %h stands for; NULL if nothing. `*is_state` says that it is a state directory. */
const char *mb_location_own_directory(struct mb_arena *arena, const struct mb_dirs *dirs,
                                      const struct mb_command *command, bool cgi, bool *is_state);
/* The program as a `program` line would have to name it. */
const char *mb_location_label_name(struct mb_arena *arena, const struct mb_dirs *dirs,
                                   const struct mb_command *command);

/* Is it the home or above, or one that everyone may write? */
bool mb_location_is_shared(const struct mb_dirs *dirs, const char *directory);

/* claims.c, note.c and planted.c */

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
