/* What a check wants of some bytes, and whether it has got it. */
#ifndef MB_SERVICE_GRADE_MATCH_H
#define MB_SERVICE_GRADE_MATCH_H

#include "base/arena.h"

#include <stdbool.h>

/* Bytes that someone else owns. */
struct mb_span {
    const char *data;
    size_t size;
};

struct mb_wanted {
    /* All but MB_EXACTLY take CRLF for LF, and a decomposed accent for a composed one.
     * MB_AS_TEXT also overlooks one final newline. */
    enum mb_likeness {
        MB_ANYTHING,
        MB_AS_TEXT,
        MB_EXACTLY,
        MB_CONTAINS,
        MB_MATCHES,
        MB_TOKENS,
        MB_VALIDATED
    } how;
    struct mb_span text; /* for MB_MATCHES, a pattern that mb_grade_pattern_check accepts */
    /* For the last two, which mb_grade_judge_output alone takes. `text` is their answer. */
    mb_strings flags;
    const struct mb_validator *validator;
};

struct mb_comparison {
    bool holds;
    struct mb_span expected, actual; /* as they were compared */
    const char *trouble;             /* why a pattern gave no answer, or NULL */
};

int mb_grade_pattern_check(struct mb_span pattern, struct mb_loc at, struct mb_err *err);

/* The result borrows from all three. */
struct mb_comparison mb_grade_compare_bytes(struct mb_arena *arena, const struct mb_wanted *wanted,
                                            struct mb_span actual);

/* The size of the shortest bytes that are as wanted; 0 for a pattern. */
size_t mb_grade_least_size(const struct mb_wanted *wanted);

/* How many bytes both start with, in whole characters. */
size_t mb_grade_common_start(struct mb_span a, struct mb_span b);

/* At most `most` bytes, in whole characters, that show the place `focus`; "..." marks each cut. */
struct mb_span mb_grade_excerpt(struct mb_arena *arena, struct mb_span text, size_t focus,
                                size_t most);

#endif
