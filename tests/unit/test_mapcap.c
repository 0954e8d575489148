/* The lines of a .mapcap. paper/ holds figures of "MAPbox" (Acharya and Raje, USENIX Security
 * 2000). */
#include "core/config/parse/mapcap.h"
#include "core/config/parse/match.h"
#include "support.h"

#include <glob.h>
#include <string.h>

static struct mb_err err;
static mb_mapcap_lines lines;

static int parse_text(struct mb_text text)
{
    lines = (mb_mapcap_lines){0};
    MB_TRY(mb_mapcap_parse(&test_arena, text, "/home/u", &lines, &err));
    MB_EACH(line, &lines) {
        struct mb_type type;
        if (line->kind == MB_MAPCAP_ENTRY || line->kind == MB_MAPCAP_PROGRAM)
            MB_TRY(mb_mapcap_type(&test_arena, line, &type, &err));
    }
    return 0;
}

static int parse(const char *text)
{
    return parse_text((struct mb_text){"m", text, strlen(text)});
}

static void each_kind_of_line(void **state)
{
    (void)state;
    assert_worked(parse("\xef\xbb\xbf# mine\r\nReader ( re:\"[)\\\"]\" )\t\"~/my box\" # why\r\n"
                        "PROGRAM gzip filter()\nInclude Defaults\ninclude ./defaults\n Trust OWN "),
                  &err);
    assert_int_equal(lines.count, 5);
    assert_string_equal(lines.items[0].name, "reader");
    assert_string_equal(lines.items[0].file, "/home/u/my box");
    assert_string_equal(lines.items[1].name, "gzip");
    assert_int_equal(lines.items[2].kind, MB_MAPCAP_DEFAULTS);
    assert_int_equal(lines.items[3].kind, MB_MAPCAP_INCLUDE);
    assert_int_equal(lines.items[4].kind, MB_MAPCAP_TRUST);
}

static bool labels(const char *line, const char *name, const char *path, const char *command)
{
    assert_worked(parse(mb_arena_format(&test_arena, "program %s filter()", line)), &err);
    return mb_mapcap_labels(&lines.items[0],
                            &(struct mb_program){name, {path}, split_words(command)});
}

static void names_and_paths(void **state)
{
    (void)state;
    assert_true(labels("cc,gcc-*", "gcc-12", "/usr/bin/gcc-12", "p"));
    assert_false(labels("cc,gcc-*", "gcc", "/usr/bin/gcc", "p"));
    assert_false(labels("cc", NULL, "/tmp/cc", "p"));
    assert_true(labels("~/bin/*", NULL, "/home/u/bin/x", "p"));
    assert_false(labels("~/bin/*", NULL, "/home/u/bin/x/y", "p"));
    assert_true(labels("/opt/**/y", NULL, "/opt/a/b/y", "p"));
    assert_false(labels("/opt/**/y", NULL, "/opt/a/y/z", "p"));
}

static void conditions(void **state)
{
    (void)state;
    assert_true(labels("t when +i|--in-place", "t", NULL, "t -ni x"));
    assert_true(labels("t when +i|--in-place", "t", NULL, "t --in-place=.bak"));
    assert_false(labels("t when +i|--in-place", "t", NULL, "t -es/i// i --inner -- -i"));
    assert_false(labels("t when -i", "t", NULL, "t -ni"));
    assert_true(labels("t when ^x -C", "t", NULL, "t xf a -Cd"));
    assert_false(labels("t when ^x -C", "t", NULL, "t xf a"));
    assert_false(labels("t when ^x", "t", NULL, "t cf x"));
}

static void errors_point_at_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"porgram a filter()", "m:1:1:", "did you mean 'program'?"},
        {"fliter() filter.box", "m:1:1:", "did you mean 'filter'?"},
        {"\nfilter()", "m:2:9:", "filter() filter.box"},
        {"reader(a reader.box", "m:1:20:", "')'"},
        {"filter() my box", "m:1:13:", "quotes"},
        {"program gzip", "m:1:13:", "expected a MAP-type"},
        {"program bin/x filter()", "m:1:9:", "absolute"},
        {"program x when i filter()", "m:1:16:", "spellings"},
        {"program x filter() filter.box", "m:1:20:", "unexpected text"},
        {"trust all", "m:1:7:", "'own'"},
        {"include", "m:1:8:", "expected a file"},
    };
    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        assert_true(parse(cases[i][0]) < 0);
        assert_contains(show_error(&err), cases[i][1]);
        assert_contains(show_error(&err), cases[i][2]);
    }
}

/* The box of the first entry that accepts the type, or "". */
static const char *box_for(const char *text)
{
    struct mb_type entry, claim;
    assert_worked(
        mb_type_parse(&test_arena, (struct mb_loc){"claim", text}, MB_AS_LABEL, &claim, NULL, &err),
        &err);
    MB_EACH(line, &lines) {
        if (line->kind != MB_MAPCAP_ENTRY)
            continue;
        assert_worked(mb_mapcap_type(&test_arena, line, &entry, &err), &err);
        if (mb_type_matches(&entry, &claim, &(struct mb_facts){.cwd = "/work"}, &err) == 1)
            return line->file;
    }
    return "";
}

static void the_papers_figure_5(void **state)
{
    (void)state;
    assert_worked(parse_text(source_file("tests/unit/paper/figure5.mapcap")), &err);
    assert_int_equal(lines.count, 5);
    assert_string_equal(box_for("browser(%h,www.aol.com,80)"),
                        "/fs/play/~user/mapbox/sandboxes/browser.box");
    assert_string_equal(box_for("browser(%h,*,*)"), "");
    assert_contains(box_for("transformer(%a1,%a2)"), "transformer.box");
    assert_string_equal(box_for("transformer(%a2,%a1)"), "");
}

static void the_defaults_accept_only_modest_claims(void **state)
{
    (void)state;
    assert_worked(parse_text(source_file("mapcap.d/defaults")), &err);
    assert_string_equal(box_for("transformer(%a1,%a2)"), "transformer.box");
    assert_string_equal(box_for("compiler(,%a,,%o)"), "compiler.box");
    assert_string_equal(box_for("maintainer(%h/data)"), "maintainer.box");
    static const char *const refused[] = {
        "reader(%c)",        "reader(/etc)",      "reader(%d)",     "transformer(%a,%a.sh)",
        "netclient(%H,%P,)", "applet(a.org,80,)", "shell(/usr/bin)"};
    for (size_t i = 0; i < MB_COUNT(refused); i++)
        assert_string_equal(box_for(refused[i]), "");
}

/* Nothing else would notice a slip, since a shipped type is parsed only when it is used. */
static void every_shipped_label_has_a_shipped_class(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(SOURCE_DIR "/mapcap.d/*.mapcap", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        assert_worked(parse_text(source_file(found.gl_pathv[i] + sizeof SOURCE_DIR)), &err);
        MB_EACH(line, &lines) {
            struct mb_type type;
            if (line->kind == MB_MAPCAP_USAGE)
                continue;
            assert_int_equal(line->kind, MB_MAPCAP_PROGRAM);
            assert_worked(mb_mapcap_type(&test_arena, line, &type, &err), &err);
            assert_non_null(type.shipped);
        }
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_line),
        cmocka_unit_test(names_and_paths),
        cmocka_unit_test(conditions),
        cmocka_unit_test(errors_point_at_their_cause),
        cmocka_unit_test(the_papers_figure_5),
        cmocka_unit_test(the_defaults_accept_only_modest_claims),
        cmocka_unit_test(every_shipped_label_has_a_shipped_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
