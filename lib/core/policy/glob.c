#include "core/policy/glob.h"

#include "base/text.h"

struct cursor {
    const char *at, *end;
};

/* One character as a number that sorts as its code point does; a stray byte stands for itself. */
static uint32_t take(struct cursor *text)
{
    size_t size = mb_utf8_length(text->at, (size_t)(text->end - text->at));
    uint32_t value = (unsigned char)*text->at++;
    for (; size > 1; size--)
        value = value << 8 | (unsigned char)*text->at++;
    return value;
}

static uint32_t take_literal(struct cursor *pattern)
{
    if (*pattern->at == '\\' && pattern->at + 1 < pattern->end)
        pattern->at++;
    return take(pattern);
}

/* Consumes a set and says whether it holds `wanted`. An unclosed bracket is an ordinary one. */
static bool take_set(struct cursor *pattern, uint32_t wanted)
{
    struct cursor set = {pattern->at + 1, pattern->end};
    bool negated = set.at < set.end && (*set.at == '!' || *set.at == '^');
    set.at += negated;
    bool found = false;
    for (const char *first = set.at; set.at < set.end;) {
        if (*set.at == ']' && set.at != first) {
            pattern->at = set.at + 1;
            return found != negated;
        }
        uint32_t low = take_literal(&set), high = low;
        if (set.end - set.at > 1 && set.at[0] == '-' && set.at[1] != ']') {
            set.at++;
            high = take_literal(&set);
        }
        found = found || (low <= wanted && wanted <= high);
    }
    return take(pattern) == wanted;
}

static bool take_match(struct cursor *pattern, struct cursor *name)
{
    uint32_t character = take(name);
    if (*pattern->at == '[')
        return take_set(pattern, character);
    if (*pattern->at == '?') {
        pattern->at++;
        return true;
    }
    return take_literal(pattern) == character;
}

bool mb_glob_part(struct mb_part pattern_part, struct mb_part name_part)
{
    struct cursor pattern = {pattern_part.name, pattern_part.name + pattern_part.length};
    struct cursor name = {name_part.name, name_part.name + name_part.length};
    /* Only the latest star ever needs to take more. */
    struct cursor star = {0}, starred = {0};
    while (name.at < name.end) {
        if (pattern.at < pattern.end && *pattern.at == '*') {
            pattern.at++;
            star = pattern;
            starred = name;
        } else if (pattern.at == pattern.end || !take_match(&pattern, &name)) {
            if (star.at == NULL)
                return false;
            take(&starred);
            pattern = star;
            name = starred;
        }
    }
    while (pattern.at < pattern.end && *pattern.at == '*')
        pattern.at++;
    return pattern.at == pattern.end;
}

/* Bit i of a state is set if the path so far matches the pattern's first i components. */
static uint64_t skip_empty(uint64_t state, uint64_t any_depth)
{
    for (uint64_t before = 0; state != before;) {
        before = state;
        state |= (state & any_depth) << 1;
    }
    return state;
}

static unsigned match(const char *pattern, const char *path, uint64_t *progress)
{
    struct mb_part parts[MB_GLOB_PARTS_MAX], name;
    size_t count = 0;
    uint64_t any_depth = 0;
    for (; count < MB_GLOB_PARTS_MAX && mb_path_next(&pattern, &parts[count]); count++)
        any_depth |= (uint64_t)mb_part_is(parts[count], "**") << count;

    const uint64_t whole = (uint64_t)1 << count;
    uint64_t state = skip_empty(1, any_depth);
    bool covered = state & whole;
    while (state != 0 && mb_path_next(&path, &name)) {
        uint64_t next = state & any_depth;
        for (size_t i = 0; i < count; i++)
            if ((state & ~any_depth) >> i & 1 && mb_glob_part(parts[i], name))
                next |= (uint64_t)2 << i;
        state = skip_empty(next, any_depth);
        covered = covered || state & whole;
    }
    *progress = state;
    return (covered ? MB_GLOB_COVERS : 0) | (state & whole ? MB_GLOB_EXACT : 0) |
           (state & ~whole ? MB_GLOB_DEEPER : 0);
}

unsigned mb_glob(const char *pattern, const char *path)
{
    uint64_t progress;
    return match(pattern, path, &progress);
}

uint64_t mb_glob_progress(const char *pattern, const char *path)
{
    uint64_t progress;
    (void)match(pattern, path, &progress);
    return progress;
}
