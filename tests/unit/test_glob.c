/* Patterns on paths, against the C library's fnmatch and a matcher that tries everything. */
#include "core/policy/glob.h"
#include "support.h"

#include <fnmatch.h>
#include <string.h>

enum { ROUNDS = 50000, PARTS = 5 };

struct parts {
    const char *items[PARTS];
    unsigned count;
};

static bool part_matches(const char *pattern, const char *name)
{
    return mb_glob_part((struct mb_part){pattern, strlen(pattern)},
                        (struct mb_part){name, strlen(name)});
}

static const char *random_text(struct mb_arena *arena, const char *const *pieces, unsigned choices)
{
    const char *text = "";
    for (unsigned left = 1 + random_below(5); left > 0; left--)
        text = mb_arena_format(arena, "%s%s", text, pieces[random_below(choices)]);
    return text;
}

static void a_component_matches_as_fnmatch_says(void **state)
{
    (void)state;
    static const char *const wild[] = {"a",    "b",     ".",    "*",    "*",     "?",   "[ab]",
                                       "[!a]", "[a-c]", "[]a]", "[a-]", "[\\]]", "\\*", "\\\\"};
    static const char *const plain[] = {"a", "a", "b", "b", "c", ".", "*", "]", "-", "\\"};
    unsigned matches = 0;
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        const char *pattern = random_text(&arena, wild, MB_COUNT(wild));
        const char *name = random_text(&arena, plain, MB_COUNT(plain));
        bool right = fnmatch(pattern, name, 0) == 0;
        if (part_matches(pattern, name) != right)
            fail_msg("%s on %s should give %d", pattern, name, right);
        matches += right;
    }
    assert_true(matches > ROUNDS / 50);
}

static void a_character_is_a_code_point_or_a_stray_byte(void **state)
{
    (void)state;
    assert_true(part_matches("?", "é"));
    assert_false(part_matches("??", "é"));
    assert_false(part_matches("*??", "€"));
    assert_true(part_matches("[à-ü]", "é"));
    assert_false(part_matches("[!é]", "é"));
    assert_true(part_matches("??", "\xff\xc3"));
    assert_true(part_matches("[a", "[a"));
}

/* Does the pattern match the whole path or, with `longer`, some path beneath it? */
static bool naive(const char *const *pattern, unsigned parts, const char *const *path,
                  unsigned names, bool longer)
{
    if (names == 0 && longer)
        return parts > 0;
    if (parts == 0)
        return names == 0;
    if (strcmp(*pattern, "**") == 0)
        return naive(pattern + 1, parts - 1, path, names, longer) ||
               (names > 0 && naive(pattern, parts, path + 1, names - 1, longer));
    return names > 0 && fnmatch(*pattern, *path, 0) == 0 &&
           naive(pattern + 1, parts - 1, path + 1, names - 1, longer);
}

static const char *random_path(struct mb_arena *arena, struct parts *parts, unsigned least,
                               const char *const *pieces, unsigned choices)
{
    const char *text = "";
    parts->count = least + random_below(PARTS - least + 1);
    for (unsigned i = 0; i < parts->count; i++) {
        parts->items[i] = pieces[random_below(choices)];
        text = mb_arena_format(arena, "%s/%s", text, parts->items[i]);
    }
    return text;
}

static void a_path_matches_by_whole_components(void **state)
{
    (void)state;
    static const char *const wild[] = {"a", "b", "*", "a*", "?", "**", "**", "a**"};
    static const char *const plain[] = {"a", "b", "ab", "**"};
    for (int round = 0; round < ROUNDS; round++) {
        MB_SCOPED_ARENA(arena);
        struct parts parts = {0}, names = {0};
        const char *pattern = random_path(&arena, &parts, 1, wild, MB_COUNT(wild));
        const char *path = random_path(&arena, &names, 0, plain, MB_COUNT(plain));
        unsigned right = 0;
        for (unsigned above = 0; above <= names.count; above++)
            if (naive(parts.items, parts.count, names.items, above, false))
                right |= MB_GLOB_COVERS | (above == names.count ? MB_GLOB_EXACT : 0);
        if (naive(parts.items, parts.count, names.items, names.count, true))
            right |= MB_GLOB_DEEPER;
        if (mb_glob(pattern + 1, path) != right)
            fail_msg("%s on %s gives %u, not %u", pattern, path, mb_glob(pattern + 1, path), right);
    }
}

/* A matcher that backtracks would never finish these. */
static void the_longest_patterns_are_quick(void **state)
{
    (void)state;
    const char *stars = "", *name = "", *depths = "", *path = "";
    for (int i = 0; i < MB_GLOB_PARTS_MAX / 2 - 1; i++) {
        stars = mb_arena_format(&test_arena, "%s*a", stars);
        name = mb_arena_format(&test_arena, "%saaaaaaaa", name);
        depths = mb_arena_format(&test_arena, "%s**/a/", depths);
        path = mb_arena_format(&test_arena, "%s/a/a/a/a/a/a/a/a", path);
    }
    assert_false(part_matches(mb_arena_format(&test_arena, "%sb", stars), name));
    const char *longest = mb_arena_format(&test_arena, "%s**/b", depths);
    assert_int_equal(mb_glob(longest, path), MB_GLOB_DEEPER);
    assert_true(mb_glob(longest, mb_arena_format(&test_arena, "%s/b", path)) & MB_GLOB_EXACT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_component_matches_as_fnmatch_says),
        cmocka_unit_test(a_character_is_a_code_point_or_a_stray_byte),
        cmocka_unit_test(a_path_matches_by_whole_components),
        cmocka_unit_test(the_longest_patterns_are_quick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
