/* Does a .mapcap entry accept a MAP-type? Section 4 of the MAPbox paper. */
#ifndef MB_CORE_CONFIG_PARSE_MATCH_H
#define MB_CORE_CONFIG_PARSE_MATCH_H

#include "core/config/parse/expand.h"

/* 1 if `type` is no more general than `entry`, 0 if it is or might be, or -errno if a regular
 * expression is wrong or too costly. Of `facts`, only the directories are used. */
int mb_type_matches(const struct mb_type *entry, const struct mb_type *type,
                    const struct mb_facts *facts, struct mb_err *err);

/* The same, but `limit` is the text of one of a shell's maptypes, where a class without
 * parentheses admits any arguments. */
int mb_maptype_admits(struct mb_loc limit, const struct mb_type *type, const struct mb_facts *facts,
                      struct mb_err *err);

/* Refuses a provider's claim that holds "..", or would grant all of / or of the home. */
int mb_claim_check(const struct mb_type *claim, const struct mb_facts *facts, struct mb_err *err);

#endif
