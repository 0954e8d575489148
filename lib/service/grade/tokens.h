/* Comparing output with an answer token by token, as the default validator of ICPC packages does.
 */
#ifndef MB_SERVICE_GRADE_TOKENS_H
#define MB_SERVICE_GRADE_TOKENS_H

#include "service/grade/match.h"

#include <jansson.h>

/* Adds the words of `text`, which white space separates. */
void mb_grade_split_words(struct mb_arena *arena, const char *text, mb_strings *words);

/* Is all of `token` a finite decimal number, such as -1.5e3? */
bool mb_grade_parse_number(struct mb_span token, double *number);

/* Fails for a flag that the comparison does not have, or a tolerance that is no number. */
int mb_grade_token_flags_check(const mb_strings *flags, struct mb_loc at, struct mb_err *err);

/* Adds an entry of this type to the script, and tells whether `output` agrees with `answer`. The
 * flags have passed the check. */
bool mb_grade_script_compare_tokens(json_t *script, const char *type, const mb_strings *flags,
                                    struct mb_span answer, struct mb_span output);

#endif
