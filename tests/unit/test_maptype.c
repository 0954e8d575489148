/* MAP-types: their syntax, and what their meta-values stand for. */
#include "base/text.h"
#include "core/config/parse/expand.h"
#include "support.h"

static struct mb_err err;

static enum mb_presence look(const struct mb_facts *facts, const char *name)
{
    (void)facts;
    return mb_starts_with(name, "dir") ? MB_IS_DIRECTORY
           : mb_equal(name, "file")    ? MB_IS_FILE
                                       : MB_ABSENT;
}

static int parse(const char *text, struct mb_type *type)
{
    return mb_type_parse(&test_arena, (struct mb_loc){"--type", text}, MB_AS_LABEL, type, NULL,
                         &err);
}

static mb_items expand(const char *argument, const char *const *argv)
{
    struct mb_type type;
    mb_items items = {0};
    struct mb_facts facts = {argv, "/work", "/home/u", "/app", look};
    assert_worked(parse(mb_arena_format(&test_arena, "reader(%s)", argument), &type), &err);
    assert_worked(mb_argument_expand(&test_arena, &type.arguments.items[0], &facts, &items, &err),
                  &err);
    return items;
}

/* Each name in angle brackets, with a colon and the typed length unless it was written. */
static const char *names(const char *argument, const char *command)
{
    const char *all = "";
    mb_items items = expand(argument, command != NULL ? split_words(command) : NULL);
    MB_EACH(item, &items) {
        struct mb_name name;
        assert_worked(mb_item_name(&test_arena, *item, &name, &err), &err);
        const char *typed =
            name.origin == MB_WRITTEN ? "" : mb_arena_format(&test_arena, ":%u", name.typed);
        all = mb_arena_format(&test_arena, "%s<%s%s>", all, show_name(name), typed);
    }
    return all;
}

static void written_values(void **state)
{
    (void)state;
    assert_string_equal(names("", "p"), "");
    assert_string_equal(names(" { a , my file ,, } ", "p"), "<a><my file>");
    assert_string_equal(names("\"a, (b) [c]* \"", "p"), "<a, (b) [c]* >");
    assert_string_equal(names("{100%%,\"5% off\",a\\,b,\\xff}", "p"), "<100%><5% off><a,b><\xff>");
    assert_string_equal(names("{~,~/a,\"~/a b\",a~}", "p"),
                        "</home/u></home/u/a></home/u/a b><a~>");
    assert_string_equal(names("{*.c,/*,/a//b?/./c/}", "p"), "<.|*.c></|*></a|b?/c>");
}

static void arguments(void **state)
{
    (void)state;
    assert_string_equal(names("%a", "p -v a --in=b - -- -c"), "<a:1><b:1><-c:2>");
    assert_string_equal(names("{%a2,%a3.gz,%l}", "p -v one"), "<one:3><one:3>");
    assert_string_equal(names("{%a,%l,%o}", "p"), "");
    assert_string_equal(names("%a/x", "p "), "");
    assert_string_equal(names("%b", "p d/x.c dir/ .. /"), "<x.c:0><dir:0>");
}

static void derived_names(void **state)
{
    (void)state;
    assert_string_equal(names("%a.gz", "p data"), "<data.gz:4>");
    assert_string_equal(names("%a~.gz", "p d/x.gz y"), "<d/x:2>");
    assert_string_equal(names("%a~.*=.o", "p d/x.y.cc d.e/x .z .."),
                        "<d/x.y.o:2><d.e/x.o:4><.z.o:0>");
    assert_string_equal(names("{%a~.c=.o,%b~.c=.o}", "p d/x.c"), "<d/x.o:2><x.o:0>");
    assert_string_equal(names("{%c/out,%h,\"%c/a b\"}", "p"), "</work/out:5></app:4></work/a b:5>");
    assert_string_equal(names("%c/*.h", "p"), "</work|*.h:5>");
    assert_string_equal(names("out/%a", "p x ../y"), "<out/x:4>");
}

static void a_derived_name_is_never_a_directory_above(void **state)
{
    (void)state;
    assert_string_equal(names("%a~.gz", "p .gz d/.gz ..gz ...gz d/...gz ....gz"), "<...:0>");
    assert_string_equal(names("{%a.,%a/..,%c/..,%c/./}", "p ."), "");
    assert_string_equal(names("%a", "p . .."), "<.:1><..:2>");
}

static void option_values(void **state)
{
    (void)state;
    assert_string_equal(names("%o", "p -o a -ob --output c --output=d -- -o e"),
                        "<a:1><b:1><c:1><d:1>");
    assert_string_equal(names("%o", "p -ro out in"), "<out:3>");
    assert_string_equal(names("%o", "p -flto in -o out"), "<out:3>");
    assert_string_equal(names("%o", "p --outputs x -o - -o"), "");
    assert_string_equal(names("%[-o]", "p -flto in"), "");
    assert_string_equal(names("%[-I|-isystem]", "p -Ia -isystem b -isystemc"), "<a:1><b:1>");
    assert_string_equal(names("%[^f]", "p cfz a.tgz fff b"), "<a.tgz:5>");
}

static void the_default_directory_and_copy_targets(void **state)
{
    (void)state;
    assert_string_equal(names("%d", "p -l word"), "</work:5>");
    assert_string_equal(names("%d", "p word file"), "");
    assert_string_equal(names("%t", "p a b -v"), "<b:1>");
    assert_string_equal(names("%t", "p x/a b/ dir"), "<dir/a:3><dir/b:3>");
    assert_string_equal(names("%t", "p -t dir a"), "<dir/a:3>");
    assert_string_equal(names("%t", "p -r a/. dir"), "<dir:3>");
    assert_string_equal(names("%t", "p -rT a dir"), "<dir:3>");
    assert_string_equal(names("%t", "p a"), "");
}

static void urls(void **state)
{
    (void)state;
    const char *command = "p http://A.org/x?y/z https://u:pw@b.org/.profile --url=http://[::1]:81 "
                          "http://a.org#@c.org d.org";
    assert_string_equal(names("%H", command), "<[::1]:0><a.org:0><b.org:0>");
    assert_string_equal(names("%P", command), "<443:0><80:0><81:0>");
    assert_string_equal(names("%u", command), "<x:0>");
}

static void under_cgi_arguments_stand_for_nothing(void **state)
{
    (void)state;
    assert_string_equal(names("{%a,%a1,%b,%d,%l,%o,%t,%u,%H,%P,%[-x],%h}", NULL), "</app:4>");
}

static void any_argument_stays_literal(void **state)
{
    (void)state;
    static const char *const pieces[] = {"*",    "?", "[", "]", "\\",   "$A", "${A}",
                                         "%a",   "~", ",", "{", "\"",   " ",  "\n",
                                         "\xff", "/", "x", "#", "\\x41"};
    for (int round = 0; round < 2000; round++) {
        const char *word = "";
        for (unsigned count = 1 + random_below(6); count > 0; count--)
            word = mb_arena_format(&test_arena, "%s%s", word, RANDOM_OF(pieces));
        mb_items items = expand("%a.gz", (const char *[]){"p", word, NULL});
        struct mb_name name;
        assert_int_equal(items.count, 1);
        assert_worked(mb_item_name(&test_arena, items.items[0], &name, &err), &err);
        assert_string_equal(name.path, mb_arena_format(&test_arena, "%s.gz", word));
        assert_null(name.pattern);
        assert_int_equal(name.typed, strlen(word));
    }
}

static void arguments_are_filled_out(void **state)
{
    (void)state;
    struct mb_type type;
    assert_worked(parse("  Compiler (a) # why", &type), &err);
    assert_string_equal(type.name, "compiler");
    assert_string_equal(type.text, "Compiler (a)");
    assert_int_equal(type.arguments.count, 4);
    assert_worked(parse("browser(%h,a.org,80)", &type), &err);
    assert_int_equal(type.arguments.items[1].values.count, 0);
    assert_string_equal(type.arguments.items[3].values.items[0].text, "80");
}

static void errors_point_at_their_cause(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int column;
        const char *words;
    } cases[] = {
        {"", 1, "expected a MAP-type"},
        {"reader(a", 9, "')'"},
        {"reader({a,b)", 12, "'}'"},
        {"reader({a,{b}})", 11, "do not nest"},
        {"reader(a,b)", 10, "too many arguments for reader(files)"},
        {"filter(a)", 8, "too many"},
        {"browser(a,b)", 1, "three or four"},
        {"reader(%z)", 8, "unknown meta-value '%z'"},
        {"reader(%a0)", 8, "numbered"},
        {"reader(%a99999999999)", 8, "numbered"},
        {"reader(%c/%a)", 11, "only one meta-value"},
        {"reader(%[C])", 10, "spellings"},
        {"reader(\"a)", 8, "never closed"},
        {"reader('a')", 8, "double quote"},
        {"reader(\\x00)", 8, "NUL"},
        {"reader(re:\"a\")", 8, "only a .mapcap entry"},
        {"reader(a) b", 11, "unexpected text"},
    };
    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        struct mb_type type;
        assert_true(parse(cases[i].text, &type) < 0);
        assert_contains(show_error(&err), cases[i].words);
        assert_int_equal(err.at.column, cases[i].column);
    }
}

static void size_has_a_limit(void **state)
{
    (void)state;
    struct mb_type type;
    assert_worked(
        parse(mb_arena_format(&test_arena, "reader(%0*d)", MB_TYPE_BYTES_MAX - 8, 0), &type), &err);
    assert_true(
        parse(mb_arena_format(&test_arena, "reader(%0*d)", MB_TYPE_BYTES_MAX - 7, 0), &type) < 0);
    assert_contains(err.what, "at most");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_values),
        cmocka_unit_test(arguments),
        cmocka_unit_test(derived_names),
        cmocka_unit_test(a_derived_name_is_never_a_directory_above),
        cmocka_unit_test(option_values),
        cmocka_unit_test(the_default_directory_and_copy_targets),
        cmocka_unit_test(urls),
        cmocka_unit_test(under_cgi_arguments_stand_for_nothing),
        cmocka_unit_test(any_argument_stays_literal),
        cmocka_unit_test(arguments_are_filled_out),
        cmocka_unit_test(errors_point_at_their_cause),
        cmocka_unit_test(size_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
