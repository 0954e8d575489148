#include "core/config/parse/regex.h"

#include "base/text.h"
#include "core/config/parse/item.h"
#include "core/config/parse/source.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { STEPS_MAX = 100000, HEAP_KIB_MAX = 1024 };

struct matcher {
    struct mb_regex regex;
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *limits;
};

static void matcher_free(struct matcher *matcher)
{
    pcre2_match_context_free(matcher->limits);
    pcre2_match_data_free(matcher->data);
    pcre2_code_free(matcher->code);
}

int mb_regex_take(struct mb_arena *arena, struct mb_loc line, const char **cursor,
                  struct mb_regex *regex, struct mb_err *err)
{
    const char *opening = *cursor + strlen("re:"), *closing = mb_marked_find(opening + 1, "\"");
    if (*closing == '\0')
        return mb_fail(err, mb_loc_of(line, opening), "this quote is never closed");
    regex->at = mb_loc_keep(arena, mb_loc_of(line, *cursor));
    regex->text = mb_arena_copy_bytes(arena, opening + 1, (size_t)(closing - opening - 1));
    *cursor = closing + 1;
    return 0;
}

static int compile(struct matcher *matcher, uint32_t options, struct mb_err *err)
{
    int result;
    PCRE2_SIZE offset;
    matcher->code = pcre2_compile((PCRE2_SPTR)matcher->regex.text, PCRE2_ZERO_TERMINATED, options,
                                  &result, &offset, NULL);
    matcher->data = pcre2_match_data_create(2, NULL);
    matcher->limits = pcre2_match_context_create(NULL);
    if (matcher->code != NULL)
        return 0;
    PCRE2_UCHAR reason[128];
    struct mb_loc at = *matcher->regex.at;
    pcre2_get_error_message(result, reason, sizeof reason);
    at.column += (int)(strlen("re:\"") + offset);
    return mb_fail(err, at, "bad regular expression: %s", (const char *)reason);
}

/* 1 for a match at or after `offset`, 0 for none. */
static int search(const struct matcher *matcher, const char *subject, size_t offset,
                  struct mb_err *err)
{
    int result = PCRE2_ERROR_NOMEMORY;
    if (matcher->data != NULL && matcher->limits != NULL) {
        pcre2_set_match_limit(matcher->limits, STEPS_MAX);
        pcre2_set_heap_limit(matcher->limits, HEAP_KIB_MAX);
        result = pcre2_match(matcher->code, (PCRE2_SPTR)subject, strlen(subject), offset, 0,
                             matcher->data, matcher->limits);
    }
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        return result >= 0;
    /* Taking this for "no match" could lead to a later line, and so to a wider box. */
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(result, reason, sizeof reason);
    return mb_refuse(err, *matcher->regex.at, "cannot tell whether this accepts '%.200s': %s",
                     subject, (const char *)reason);
}

int mb_regex_matches(struct mb_regex regex, const char *subject, struct mb_err *err)
{
    __attribute__((cleanup(matcher_free))) struct matcher matcher = {regex};
    MB_TRY(compile(&matcher, PCRE2_ANCHORED | PCRE2_ENDANCHORED, err));
    return subject != NULL ? search(&matcher, subject, 0, err) : 0;
}

int mb_regex_captures(struct mb_arena *arena, struct mb_regex regex, const char *subject,
                      mb_strings *captures, struct mb_err *err)
{
    __attribute__((cleanup(matcher_free))) struct matcher matcher = {regex};
    MB_TRY(compile(&matcher, PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY, err));
    for (size_t offset = 0, length = strlen(subject); offset < length;) {
        int found = search(&matcher, subject, offset, err);
        if (found <= 0)
            return found;
        const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(matcher.data);
        uint32_t groups = 0;
        (void)pcre2_pattern_info(matcher.code, PCRE2_INFO_CAPTURECOUNT, &groups);
        if (groups > 0 && spans[2] != PCRE2_UNSET && spans[3] > spans[2])
            MB_PUSH(arena, captures,
                    mb_arena_copy_bytes(arena, subject + spans[2], spans[3] - spans[2]));
        offset = spans[1] > offset ? spans[1] : offset + 1;
    }
    return 0;
}
