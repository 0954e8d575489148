#include "core/config/parse/limit.h"

#include "base/clock.h"
#include "core/config/parse/source.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define KIB UINT64_C(1024)

static const char *const names[] = {"time",         "cpu",      "memory", "processes",
                                    "files",        "filesize", "disk",   "output",
                                    "instructions", "stack",    NULL};

struct unit {
    const char *name;
    uint64_t scale;
};

static const struct measure {
    const char *examples;
    struct unit units[16];
} durations = {"2s, 500ms, 1.5m or 1h",
               {{"", MB_SECOND},
                {"s", MB_SECOND},
                {"ms", MB_SECOND / 1000},
                {"us", 1000},
                {"m", 60 * MB_SECOND},
                {"min", 60 * MB_SECOND},
                {"h", 3600 * MB_SECOND}}},
  sizes = {"4096, 512K, 64M or 1.5G",
           {{"", 1},
            {"b", 1},
            {"k", KIB},
            {"kb", KIB},
            {"kib", KIB},
            {"m", KIB << 10},
            {"mb", KIB << 10},
            {"mib", KIB << 10},
            {"g", KIB << 20},
            {"gb", KIB << 20},
            {"gib", KIB << 20},
            {"t", KIB << 30},
            {"tb", KIB << 30},
            {"tib", KIB << 30}}},
  counts = {"20, 5k or 100M", {{"", 1}, {"k", 1000}, {"m", 1000000}, {"g", 1000000000}}};

static const struct measure *measure_of(enum mb_limit_kind kind)
{
    switch (kind) {
    case MB_LIMIT_TIME:
    case MB_LIMIT_CPU:
        return &durations;
    case MB_LIMIT_PROCESSES:
    case MB_LIMIT_FILES:
    case MB_LIMIT_INSTRUCTIONS:
        return &counts;
    default:
        return &sizes;
    }
}

const char *mb_limit_name(enum mb_limit_kind kind)
{
    return names[kind];
}

int mb_limit_parse_kind(const char *name, struct mb_loc at, struct mb_limit_line *limit,
                        struct mb_err *err)
{
    int kind = mb_source_keyword(name, names, "limit", at, err);
    MB_TRY(kind);
    limit->kind = (enum mb_limit_kind)kind;
    return 0;
}

static bool parse_amount(const char *text, const struct unit *units, uint64_t *value)
{
    /* The number is digits / divisor; 18 digits times any scale fit in 128 bits. */
    unsigned __int128 digits = 0, divisor = 1;
    int count = 0;
    for (bool fraction = false; mb_is_digit(*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        if (++count > 18)
            return false;
        digits = digits * 10 + (unsigned)(*text - '0');
        divisor *= fraction ? 10 : 1;
    }
    for (; count > 0 && units->name != NULL; units++) {
        if (strcasecmp(mb_source_skip_blanks(text), units->name) != 0)
            continue;
        unsigned __int128 amount = digits * units->scale / divisor;
        *value = (uint64_t)amount;
        return amount <= INT64_MAX && (units->scale > 1 || digits % divisor == 0);
    }
    return false;
}

int mb_limit_parse_value(const char *text, struct mb_loc at, struct mb_limit_line *limit,
                         struct mb_err *err)
{
    const struct measure *measure = measure_of(limit->kind);
    if (parse_amount(text, measure->units, &limit->value))
        return 0;
    mb_fail(err, at, "'%.80s' is not an amount for the %s limit", text, names[limit->kind]);
    return mb_hint(err, "write it like %s", measure->examples);
}

int mb_limit_add_option(struct mb_arena *arena, const char *option, struct mb_box *box,
                        struct mb_err *err)
{
    struct mb_loc *at = MB_NEW(arena, struct mb_loc);
    *at = (struct mb_loc){"--limit", option};
    struct mb_limit_line line = {.at = at};
    size_t length = strcspn(option, "=");
    if (option[length] == '\0') {
        mb_fail(err, *at, "expected NAME=VALUE");
        return mb_hint(err, "for example: --limit time=2s --limit memory=64M");
    }
    MB_TRY(mb_limit_parse_kind(mb_arena_copy_bytes(arena, option, length), *at, &line, err));
    MB_TRY(mb_limit_parse_value(option + length + 1, *at, &line, err));
    MB_PUSH(arena, &box->limits, line);
    return 0;
}

const char *mb_limit_text(struct mb_arena *arena, enum mb_limit_kind kind, uint64_t amount)
{
    const struct measure *measure = measure_of(kind);
    if (measure == &durations)
        return mb_arena_format(arena, "%.9gs", (double)amount / MB_SECOND);
    size_t step = 0;
    for (; measure == &sizes && amount > 0 && amount % KIB == 0 && step < strlen("KMGT"); step++)
        amount /= KIB;
    return mb_arena_format(arena, "%" PRIu64 "%.*s", amount, step > 0, &" KMGT"[step]);
}
