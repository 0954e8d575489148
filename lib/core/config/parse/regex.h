/* PCRE2 expressions, written re:"...", with a bound on the work that a match may take. */
#ifndef MB_CORE_CONFIG_PARSE_REGEX_H
#define MB_CORE_CONFIG_PARSE_REGEX_H

#include "base/arena.h"

struct mb_regex {
    const char *text;        /* as written between the quotes */
    const struct mb_loc *at; /* of its "re:" */
};

/* Takes the expression at `*cursor`, which is at `re:"` in `line`. It is not compiled yet. */
int mb_regex_take(struct mb_arena *arena, struct mb_loc line, const char **cursor,
                  struct mb_regex *regex, struct mb_err *err);

/* 1 if it matches the whole of `subject`, 0 if not or if `subject` is NULL. */
int mb_regex_matches(struct mb_regex regex, const char *subject, struct mb_err *err);

/* Adds what the first group captured in each match within `subject`. */
int mb_regex_captures(struct mb_arena *arena, struct mb_regex regex, const char *subject,
                      mb_strings *captures, struct mb_err *err);

#endif
