/* Which types an entry accepts. The seeded tests compare matching with what the values admit. */
#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "core/config/parse/match.h"
#include "core/policy/glob.h"
#include "support.h"

static struct mb_err err;
static const struct mb_facts facts = {.cwd = "/work", .home = "/home/u", .own = "/app"};

static struct mb_type parsed(const char *text, enum mb_type_role role)
{
    struct mb_type type;
    assert_worked(
        mb_type_parse(&test_arena, (struct mb_loc){"test", text, 1}, role, &type, NULL, &err),
        &err);
    return type;
}

static int matches(const char *entry_text, const char *claim_text)
{
    struct mb_type entry = parsed(entry_text, MB_AS_ENTRY), claim = parsed(claim_text, MB_AS_LABEL);
    return mb_type_matches(&entry, &claim, &facts, &err);
}

static void each_entry_accepts_one_type_and_refuses_its_neighbour(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"filter()", "FILTER", "reader()"},
        {"reader()", "reader({})", "reader(a)"},
        {"reader(*)", "reader(/etc/hosts)", "reader()"},
        {"reader(*)", "reader(a/*.c)", "reader(%a)"},
        {"reader({\"\",%a})", "reader()", "reader(%a1)"},
        {"reader({%a1,%a2})", "reader(%a2)", "reader({%a2,%a3})"},
        {"reader(%a)", "reader(%a)", "reader(%a.gz)"},
        {"reader(%a~.gz)", "reader(%a~.gz)", "reader(%a~.xz)"},
        {"reader(%[-C])", "reader(%[-C])", "reader(%[-D])"},
        {"reader(%h)", "reader(%h/data)", "reader(%h/data/../..)"},
        {"reader(%h/data)", "reader(%h/data)", "reader(%h/database)"},
        {"reader(%c)", "reader(%c)", "reader(/work)"},
        {"reader(/srv/doc)", "reader(/srv//x/../doc/./a)", "reader(/srv/doc/../key)"},
        {"reader(/srv/doc/)", "reader(/srv/doc/**)", "reader(/srv/doc*)"},
        {"reader(/work/a)", "reader(a)", "reader(ab)"},
        {"reader(~/doc)", "reader(/home/u/doc)", "reader(~)"},
        {"reader(/a/*.c)", "reader(/a/x.c)", "reader(/a/*)"},
        {"reader(/a/*/c)", "reader(/a/b?/c)", "reader(/a/**/c)"},
        {"reader(/a/?)", "reader(\"/a/*\")", "reader(/a/*)"},
        {"reader(re:\"/d/[a-z]+\")", "reader(/d/./abc)", "reader(/d/abc1)"},
        {"reader(re:\"/d/a|/d/b\")", "reader(/d/b)", "reader(/x/d/b)"},
        {"reader(re:\"/d/.\")", "reader(/d/a)", "reader(/d/*)"},
        {"browser(%h,*,80)", "browser(%h,www.aol.com,80)", "browser(%h,*,*)"},
        {"browser(%h,*,80)", "browser(%h,,*,80)", "browser(%h,%a,*,80)"},
        {"netclient(*.a.org)", "netclient(*.B.a.org.)", "netclient(a.org)"},
        {"netclient(*.a.org)", "netclient(b.a.org)", "netclient(evil-a.org)"},
        {"netclient(10.1.*.*)", "netclient(10.1.2.0/24)", "netclient(10.0.0.0/8)"},
        {"netclient([fd00::]/8)", "netclient([fd12::1])", "netclient(127.0.0.1)"},
        {"netclient(re:\".*[.]org\")", "netclient(a.org)", "netclient(*.org)"},
        {"netclient(,[80-443])", "netclient(,{80,[100-443]})", "netclient(,[80-444])"},
        {"netclient(,NON_SYSTEM_PORT)", "netclient(,1024)", "netclient(,1023)"},
        {"netclient(,re:\"8.*\")", "netclient(,8080)", "netclient(,8-9000)"},
        {"mailer(,,*.a.org)", "mailer(,,m.a.org:25)", "mailer(,,m.a.org:22)"},
        {"shell(,,{filter,reader})", "shell(,,reader(%a))", "shell(,,editor)"},
        {"shell(,,reader(/a))", "shell(,,reader(/a/b))", "shell(,,reader)"},
        {"shell(,,filter)", "shell(,,filter)", "shell(,,)"},
        {"mine(/a,[1-9],*.org)", "mine(/a/b,5,a.org)", "mine(/a/b,5,a.org,more)"},
    };
    for (size_t i = 0; i < MB_COUNT(cases); i++)
        if (matches(cases[i][0], cases[i][1]) != 1 || matches(cases[i][0], cases[i][2]) != 0)
            fail_msg("%s: %s, %s", cases[i][0], cases[i][1], cases[i][2]);
}

static void a_bad_or_costly_regular_expression_is_an_error(void **state)
{
    (void)state;
    assert_true(matches("reader(re:\"/a(\")", "reader(/a)") < 0);
    assert_contains(show_error(&err), "test:1:15: bad regular expression");
    assert_int_equal(matches("reader(re:\"/a(\")", "filter()"), 0);
    assert_true(matches("reader(re:\"/(a+)+\")", "reader(/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab)") <
                0);
    assert_int_equal(err.status, MB_EXIT_REFUSED);
}

static void a_claim_may_not_climb_or_take_everything(void **state)
{
    (void)state;
    static const char *const greedy[] = {"/",   "//.",   "/home",   "~",      "~/*",
                                         "/**", "/h*/u", "%h/../x", "a/../b", "{a,/home/u/}"};
    static const char *const modest[] = {"%h", "~/doc", "/home/user", "a..b", "%c/*", ""};
    for (size_t i = 0; i < MB_COUNT(greedy); i++) {
        struct mb_type claim =
            parsed(mb_arena_format(&test_arena, "reader(%s)", greedy[i]), MB_AS_LABEL);
        assert_true(mb_claim_check(&claim, &facts, &err) < 0);
        assert_int_equal(err.status, MB_EXIT_REFUSED);
    }
    for (size_t i = 0; i < MB_COUNT(modest); i++) {
        struct mb_type claim =
            parsed(mb_arena_format(&test_arena, "applet(*,*,%s)", modest[i]), MB_AS_LABEL);
        assert_worked(mb_claim_check(&claim, &facts, &err), &err);
    }
}

static const char *random_path(const char *const *parts, unsigned choices, unsigned depth)
{
    const char *path = "";
    for (unsigned count = 1 + random_below(depth); count > 0; count--)
        path = mb_arena_format(&test_arena, "%s/%s", path, parts[random_below(choices)]);
    return path;
}

static void an_accepted_pattern_reaches_nothing_new(void **state)
{
    (void)state;
    static const char *const parts[] = {"a", "b", "ab", "*", "**", "a*", "?", "[!a]"};
    enum { LITERALS = 3 };
    int accepted = 0;
    for (int round = 0; round < 3000; round++) {
        const char *wide = random_path(parts, MB_COUNT(parts), 3);
        const char *narrow = random_path(parts, MB_COUNT(parts), 3);
        const char *literal = random_path(parts, LITERALS, 4);
        const char *entry = mb_arena_format(&test_arena, "reader(%s)", wide);
        assert_int_equal(matches(entry, entry), 1);
        assert_int_equal(matches(entry, mb_arena_format(&test_arena, "reader(%s)", literal)),
                         (mb_glob(wide, literal) & MB_GLOB_COVERS) != 0);
        if (matches(entry, mb_arena_format(&test_arena, "reader(%s)", narrow)) != 1)
            continue;
        accepted++;
        for (int probe = 0; probe < 30; probe++) {
            const char *path = random_path(parts, LITERALS, 4);
            if (mb_glob(narrow, path) & ~mb_glob(wide, path) & MB_GLOB_COVERS)
                fail_msg("%s accepts %s, which alone reaches %s", wide, narrow, path);
        }
    }
    assert_in_range(accepted, 300, 2700);
}

static struct mb_ports random_ports(void)
{
    unsigned low = random_below(32), other = random_below(32);
    const char *text = random_below(2)
                           ? mb_arena_format(&test_arena, "[%u-%u]", low, low + other)
                           : mb_arena_format(&test_arena, "%u/%#x", low, 0xffe0 | other);
    struct mb_ports ports;
    assert_true(mb_ports_parse(text, &ports));
    return ports;
}

static bool has_port(struct mb_ports ports, unsigned port)
{
    return ports.low <= port && port <= ports.high && (port & ports.mask) == ports.bits;
}

static void ports_match_exactly_when_they_are_a_subset(void **state)
{
    (void)state;
    for (int round = 0; round < 20000; round++) {
        struct mb_ports wide = random_ports(), narrow = random_ports();
        bool subset = true;
        for (unsigned port = 0; port < 64; port++)
            subset = subset && (!has_port(narrow, port) || has_port(wide, port));
        assert_int_equal(mb_ports_cover(wide, narrow), subset);
    }
}

static void networks_match_exactly_when_they_are_a_subset(void **state)
{
    (void)state;
    for (int round = 0; round < 3000; round++) {
        unsigned a = random_below(256), b = random_below(256);
        unsigned free_a = random_below(9), free_b = random_below(9);
        assert_int_equal(
            matches(mb_arena_format(&test_arena, "netclient(10.0.0.%u/%u)", a, 32 - free_a),
                    mb_arena_format(&test_arena, "netclient(10.0.0.%u/%u)", b, 32 - free_b)),
            free_b <= free_a && a >> free_a == b >> free_a);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_entry_accepts_one_type_and_refuses_its_neighbour),
        cmocka_unit_test(a_bad_or_costly_regular_expression_is_an_error),
        cmocka_unit_test(a_claim_may_not_climb_or_take_everything),
        cmocka_unit_test(an_accepted_pattern_reaches_nothing_new),
        cmocka_unit_test(ports_match_exactly_when_they_are_a_subset),
        cmocka_unit_test(networks_match_exactly_when_they_are_a_subset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
