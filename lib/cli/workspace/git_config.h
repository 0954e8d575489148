/* git's configuration files, as git-config(1) defines them. Nothing here makes a system call but
 * to allocate, so the monitor can use it. */
#ifndef MB_CLI_WORKSPACE_GIT_CONFIG_H
#define MB_CLI_WORKSPACE_GIT_CONFIG_H

#include "base/arena.h"

#include <stdbool.h>

struct mb_git_entry {
    const char *key;   /* section.name or section.subsection.name; only a subsection keeps case */
    const char *value; /* NULL for a key with no = */
};
typedef MB_LIST(struct mb_git_entry) mb_git_entries;

/* Adds the entries in order. False at the first text that git could read in another way. */
bool mb_git_config_parse(struct mb_arena *arena, const char *text, mb_git_entries *entries);

/* The entry as a section of its own. */
const char *mb_git_config_format(struct mb_arena *arena, struct mb_git_entry entry);

/* Is it an entry that everyday commands write, and that makes git run nothing? */
bool mb_git_entry_is_routine(struct mb_git_entry entry);

/* Do the two texts differ in such entries only? */
bool mb_git_config_accepts(const char *before, const char *after);

/* Is it include.path, or includeIf.CONDITION.path? */
bool mb_git_entry_is_include(struct mb_git_entry entry);

#endif
