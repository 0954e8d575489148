#include "service/grade/tokens.h"

#include "base/text.h"
#include "core/config/parse/source.h"
#include "service/grade/results.h"

#include <math.h>
#include <stdlib.h>

#define SPACES " \f\n\r\t\v"

struct rules {
    bool case_sensitive, space_sensitive;
    double absolute, relative; /* negative unless given */
};

void mb_grade_split_words(struct mb_arena *arena, const char *text, mb_strings *words)
{
    for (text += strspn(text, SPACES); *text != '\0'; text += strspn(text, SPACES)) {
        size_t length = strcspn(text, SPACES);
        MB_PUSH(arena, words, mb_arena_copy_bytes(arena, text, length));
        text += length;
    }
}

bool mb_grade_parse_number(struct mb_span token, double *number)
{
    MB_SCOPED_ARENA(arena);
    char brief[64] = "", *end;
    char *text = token.size < sizeof brief ? brief : mb_arena_alloc(&arena, token.size + 1, 1);
    memcpy(text, token.data, token.size);
    /* strtod(3) alone would also take hexadecimal, "inf" and "nan". */
    if (token.size == 0 || strspn(text, "0123456789+-.eE") < token.size)
        return false;
    *number = strtod(text, &end);
    return *end == '\0' && isfinite(*number);
}

static int read_rules(const mb_strings *flags, struct rules *rules, struct mb_loc at,
                      struct mb_err *err)
{
    enum { CASE, SPACE, RELATIVE, ABSOLUTE, BOTH };
    static const char *const names[] = {[CASE] = "case_sensitive",
                                        [SPACE] = "space_change_sensitive",
                                        [RELATIVE] = "float_relative_tolerance",
                                        [ABSOLUTE] = "float_absolute_tolerance",
                                        [BOTH] = "float_tolerance",
                                        NULL};
    *rules = (struct rules){.absolute = -1, .relative = -1};
    for (size_t i = 0; i < flags->count; i++) {
        int flag = mb_source_keyword(flags->items[i], names, "flag", at, err);
        MB_TRY(flag);
        rules->case_sensitive |= flag == CASE;
        rules->space_sensitive |= flag == SPACE;
        if (flag == CASE || flag == SPACE)
            continue;
        const char *value = ++i < flags->count ? flags->items[i] : "";
        double tolerance;
        if (!mb_grade_parse_number((struct mb_span){value, strlen(value)}, &tolerance) ||
            tolerance < 0)
            return mb_fail(err, at, "%s takes a number that is not negative, such as 1e-6",
                           names[flag]);
        if (flag != ABSOLUTE)
            rules->relative = tolerance;
        if (flag != RELATIVE)
            rules->absolute = tolerance;
    }
    return 0;
}

int mb_grade_token_flags_check(const mb_strings *flags, struct mb_loc at, struct mb_err *err)
{
    struct rules rules;
    return read_rules(flags, &rules, at, err);
}

/* Takes the white space, or else the token, with which `rest` starts. */
static struct mb_span take(struct mb_span *rest, bool space)
{
    struct mb_span run = {rest->data, 0};
    while (run.size < rest->size &&
           (run.data[run.size] == ' ' ||
            (run.data[run.size] >= '\t' && run.data[run.size] <= '\r')) == space)
        run.size++;
    *rest = (struct mb_span){rest->data + run.size, rest->size - run.size};
    return run;
}

static int folded(char c, bool fold)
{
    return fold && c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool same(struct mb_span a, struct mb_span b, bool fold)
{
    size_t i = 0;
    while (i < a.size && i < b.size && folded(a.data[i], fold) == folded(b.data[i], fold))
        i++;
    return i == a.size && i == b.size;
}

/* Why the tokens differ, or NULL. */
static const char *difference(const struct rules *rules, struct mb_span wanted, struct mb_span got)
{
    double answer, output;
    if (same(wanted, got, !rules->case_sensitive))
        return NULL;
    if (wanted.size == 0 || got.size == 0)
        return got.size == 0 ? "the output ends too soon" : "the output goes on after the answer";
    if ((rules->absolute < 0 && rules->relative < 0) || !mb_grade_parse_number(wanted, &answer))
        return "a token differs";
    if (!mb_grade_parse_number(got, &output))
        return "a token is not a number";
    double error = fabs(output - answer);
    return error <= rules->absolute ||
                   (rules->relative >= 0 && error <= rules->relative * fabs(answer))
               ? NULL
               : "a number is not within the tolerance";
}

bool mb_grade_script_compare_tokens(json_t *script, const char *type, const mb_strings *flags,
                                    struct mb_span answer, struct mb_span output)
{
    struct rules rules;
    struct mb_err unused;
    (void)read_rules(flags, &rules, MB_NOWHERE, &unused);
    struct mb_span answer_left = answer, output_left = output, wanted, got;
    const char *why;
    do {
        wanted = take(&answer_left, true);
        got = take(&output_left, true);
        why = "the white space differs";
        if (rules.space_sensitive && !same(wanted, got, false))
            break;
        wanted = take(&answer_left, false);
        got = take(&output_left, false);
        why = difference(&rules, wanted, got);
    } while (why == NULL && wanted.size > 0);
    mb_grade_script_add(script, type, mb_grade_script_value(why != NULL ? wanted : answer), type,
                        mb_grade_script_value(why != NULL ? got : output));
    if (why == NULL)
        return true;
    size_t line = 1;
    for (const char *c = output.data; c < got.data; c++)
        line += *c == '\n';
    mb_grade_script_annotate(script, "note", json_sprintf("on line %zu, %s", line, why));
    return false;
}
