/* Text that looks the same and is not. */
#ifndef MB_SERVICE_GRADE_UNICODE_H
#define MB_SERVICE_GRADE_UNICODE_H

#include "service/grade/match.h"

/* Its Normalization Form C, in which a letter and its accent are one character where Unicode has
 * one. Bytes that are not UTF-8 stay as they are. */
struct mb_span mb_grade_composed(struct mb_arena *arena, struct mb_span text);

/* Names what each text has at `place`, where they first differ, if a reader could overlook it or
 * take one for the other; otherwise NULL. */
const char *mb_grade_subtle_difference(struct mb_arena *arena, struct mb_span expected,
                                       struct mb_span actual, size_t place);

#endif
