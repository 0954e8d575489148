#include "service/grade/match.h"

#include "service/grade/unicode.h"

#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The output is untrusted, and may be crafted to make a pattern backtrack without end. */
enum { MATCH_STEPS_MAX = 10000000, MATCH_KIB_MAX = 65536 };

static pcre2_code *compile(struct mb_span pattern, uint32_t options, int *error, size_t *offset)
{
    return pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size,
                         options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, error, offset, NULL);
}

static const char *message_of(struct mb_arena *arena, int error)
{
    PCRE2_UCHAR message[256] = {0};
    (void)pcre2_get_error_message(error, message, sizeof message);
    return mb_arena_copy(arena, (const char *)message);
}

int mb_grade_pattern_check(struct mb_span pattern, struct mb_loc at, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    int error;
    size_t offset;
    pcre2_code *code = compile(pattern, PCRE2_AUTO_CALLOUT, &error, &offset);
    if (code == NULL)
        return mb_fail(err, at, "bad pattern, at its byte %zu: %s", offset,
                       message_of(&arena, error));
    pcre2_code_free(code);
    return 0;
}

struct effort {
    size_t position, spent;
};

/* PCRE2's own limit starts afresh at each place where a match could begin, and does not count a
 * scan along the text. This counts both, with 32 bytes of scanning as a step. */
static int count_step(pcre2_callout_block *block, void *context)
{
    struct effort *effort = context;
    size_t now = block->current_position;
    effort->spent += 1 + (now > effort->position ? now - effort->position : 0) / 32;
    effort->position = now;
    return effort->spent > MATCH_STEPS_MAX ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static void search(struct mb_arena *arena, struct mb_comparison *comparison)
{
    int result;
    size_t offset;
    struct effort effort = {0};
    pcre2_code *code = compile(comparison->expected, PCRE2_AUTO_CALLOUT, &result, &offset);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    if (code == NULL || context == NULL || data == NULL)
        abort();
    pcre2_set_match_limit(context, MATCH_STEPS_MAX);
    pcre2_set_heap_limit(context, MATCH_KIB_MAX);
    pcre2_set_callout(context, count_step, &effort);
    result = pcre2_match(code, (PCRE2_SPTR)comparison->actual.data, comparison->actual.size, 0, 0,
                         data, context);
    comparison->holds = result >= 0;
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        comparison->trouble = message_of(arena, result);
    pcre2_match_data_free(data);
    pcre2_match_context_free(context);
    pcre2_code_free(code);
}

static struct mb_span with_plain_line_ends(struct mb_arena *arena, struct mb_span text)
{
    char *plain = mb_arena_alloc(arena, text.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '\r' || i + 1 == text.size || text.data[i + 1] != '\n')
            plain[size++] = text.data[i];
    return (struct mb_span){plain, size};
}

static void drop_final_newline(struct mb_span *text)
{
    text->size -= text->size > 0 && text->data[text->size - 1] == '\n';
}

static bool is_same(struct mb_span a, struct mb_span b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static void judge(struct mb_arena *arena, enum mb_likeness how, struct mb_comparison *comparison)
{
    struct mb_span want = comparison->expected, got = comparison->actual;
    if (how == MB_MATCHES)
        search(arena, comparison);
    else if (how == MB_CONTAINS)
        comparison->holds = memmem(got.data, got.size, want.data, want.size) != NULL;
    else
        comparison->holds = is_same(want, got);
}

struct mb_comparison mb_grade_compare_bytes(struct mb_arena *arena, const struct mb_wanted *wanted,
                                            struct mb_span actual)
{
    struct mb_comparison result = {wanted->how == MB_ANYTHING, wanted->text, actual};
    struct mb_span *want = &result.expected, *got = &result.actual;
    if (result.holds)
        return result;
    if (wanted->how != MB_EXACTLY)
        *got = with_plain_line_ends(arena, *got);
    if (wanted->how == MB_AS_TEXT || wanted->how == MB_CONTAINS)
        *want = with_plain_line_ends(arena, *want);
    if (wanted->how == MB_AS_TEXT) {
        drop_final_newline(want);
        drop_final_newline(got);
    }
    judge(arena, wanted->how, &result);
    if (result.holds || result.trouble != NULL || wanted->how == MB_EXACTLY)
        return result;
    struct mb_comparison composed = {false, mb_grade_composed(arena, *want),
                                     mb_grade_composed(arena, *got)};
    struct mb_err ignored;
    /* Composing may make a pattern invalid, such as by turning a range around. */
    if ((is_same(composed.expected, *want) && is_same(composed.actual, *got)) ||
        (wanted->how == MB_MATCHES &&
         mb_grade_pattern_check(composed.expected, MB_NOWHERE, &ignored) < 0))
        return result;
    judge(arena, wanted->how, &composed);
    return composed;
}

size_t mb_grade_least_size(const struct mb_wanted *wanted)
{
    MB_SCOPED_ARENA(arena);
    if (wanted->how != MB_AS_TEXT && wanted->how != MB_CONTAINS)
        return wanted->how == MB_EXACTLY ? wanted->text.size : 0;
    struct mb_span text = with_plain_line_ends(&arena, wanted->text);
    if (wanted->how == MB_AS_TEXT)
        drop_final_newline(&text);
    return text.size;
}

static size_t character_start(struct mb_span text, size_t place)
{
    for (int i = 0; i < 3 && place > 0 && place < text.size; i++)
        place -= (text.data[place] & 0xc0) == 0x80;
    return place;
}

size_t mb_grade_common_start(struct mb_span a, struct mb_span b)
{
    size_t same = 0;
    while (same < a.size && same < b.size && a.data[same] == b.data[same])
        same++;
    return character_start(a, same);
}

struct mb_span mb_grade_excerpt(struct mb_arena *arena, struct mb_span text, size_t focus,
                                size_t most)
{
    /* The start depends on the focus alone, so that two texts that agree up to it stay level. */
    size_t start = focus > most * 3 / 4 ? character_start(text, focus - most / 2) : 0;
    size_t end = text.size - start > most ? character_start(text, start + most) : text.size;
    char *excerpt = mb_arena_alloc(arena, end - start + sizeof "......", 1);
    char *cursor = stpcpy(excerpt, start > 0 ? "..." : "");
    cursor = mempcpy(cursor, text.data + start, end - start);
    cursor = stpcpy(cursor, end < text.size ? "..." : "");
    return (struct mb_span){excerpt, (size_t)(cursor - excerpt)};
}
