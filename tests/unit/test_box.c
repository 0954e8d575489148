/* The box language. paper/ holds figures of "MAPbox" (Acharya and Raje, USENIX Security 2000). */
#include "base/text.h"
#include "core/config/parse/expand.h"
#include "support.h"

#include <arpa/inet.h>

static struct mb_err err;
static struct mb_box box;

static struct mb_text text_of(const char *file, const char *text)
{
    return (struct mb_text){file, text, strlen(text)};
}

static int include(void *context, const char *name, struct mb_loc at, struct mb_text *text,
                   struct mb_err *error)
{
    (void)context;
    *text = text_of(name, mb_equal(name, "loop") ? "include loop" : "define INNER /inner\n");
    return mb_equal(name, "none") ? mb_fail(error, at, "no such box") : 0;
}

/* An input with the parameters of `type`, as `command` fills them in. */
static struct mb_box_input input_for(const char *type_text, const char *command)
{
    struct mb_type type;
    struct mb_facts facts = {split_words(command), "/work", "/home/u", "/app"};
    assert_worked(mb_type_parse(&test_arena, (struct mb_loc){"--type", type_text}, MB_AS_LABEL,
                                &type, NULL, &err),
                  &err);
    struct mb_box_input input = {.class_name = type.name, .home = facts.home, .include = include};
    MB_EACH(argument, &type.arguments) {
        struct mb_param param = {0};
        assert_worked(mb_argument_expand(&test_arena, argument, &facts, &param.values, &err), &err);
        MB_PUSH(&test_arena, &input.params, param);
    }
    return input;
}

static int read_with(struct mb_box_input input, struct mb_text text)
{
    MB_PUSH(&test_arena, &input.texts, text);
    return mb_read_box(&test_arena, &input, &box, &err);
}

static void read_as(const char *type, const char *command, const char *text)
{
    assert_worked(read_with(input_for(type, command), text_of("t.box", text)), &err);
}

static const char *paths(const char *text)
{
    read_as("mine()", "p", text);
    return show_paths(&box);
}

static const char *failure(struct mb_text text)
{
    assert_true(read_with(input_for("mine()", "p"), text) < 0);
    assert_int_equal(err.status, MB_EXIT_ERROR);
    return show_error(&err);
}

static const char *show_address(struct mb_address address)
{
    char text[INET6_ADDRSTRLEN];
    assert_non_null(inet_ntop(AF_INET6, address.bytes, text, sizeof text));
    return mb_arena_copy(&test_arena,
                         text + (mb_starts_with(text, "::ffff:") ? strlen("::ffff:") : 0));
}

static const char *network(void)
{
    const char *all = "";
    MB_EACH(rule, &box.network) {
        const char *host = rule->host.kind == MB_HOST_ANY ? "*" : rule->host.name;
        all = mb_arena_format(&test_arena, "%s<%s%s %u-%u>", all,
                              rule->host.kind == MB_HOST_DOMAIN ? "." : "",
                              host != NULL ? host : show_address(rule->host.address),
                              rule->ports.low, rule->ports.high);
    }
    return all;
}

static void path_lines(void **state)
{
    (void)state;
    assert_string_equal(paths("path allow read,write /a ~/b\npath deny exec, stat /c/*.k $HOME"),
                        "+rw:/a +rw:/home/u/b -xs:/c|*.k -xs:/home/u");
    assert_string_equal(paths("path allow read \"/a b*\" /c\\ d/\\$e \"~/f g\"/* /h#i # j"),
                        "+r:/a b* +r:/c d/$e +r:/home/u/f g|* +r:/h#i");
    assert_string_equal(paths("path allow read /a, /b,/c /f,v"), "+r:/a +r:/b +r:/c +r:/f,v");
    assert_string_equal(paths("\npath allow read /a \\\n   /b"), "+r:/a +r:/b");
    assert_int_equal(box.paths.items[1].at->line, 3);
    assert_int_equal(box.paths.items[1].at->column, 4);
}

static void macros(void **state)
{
    (void)state;
    assert_string_equal(
        paths("define D /a /b\ndefine D $D /c\ndefine E x y\npath allow read $D/${E}z"),
        "+r:/a/xz +r:/a/yz +r:/b/xz +r:/b/yz +r:/c/xz +r:/c/yz");
    assert_string_equal(paths("define NONE\npath allow read $NONE/etc"), "");
    assert_string_equal(paths("include other\npath allow read $INNER"), "+r:/inner");
}

static void parameters_are_never_read_again(void **state)
{
    (void)state;
    read_as("reader(%a)", "p $HOME * a,/b ~ x\npath", "params f\ndefine G $f\npath allow read $G");
    assert_string_equal(show_paths(&box), "+r:$HOME +r:* +r:a,/b +r:~ +r:x\npath");
    read_as("reader(%a)", "p a ../b", "params f\npath allow read /srv/$f $f/..");
    assert_string_equal(show_paths(&box), "+r:/srv/a");
    assert_int_equal(box.paths.items[0].name.origin, MB_ARGUMENT);
    read_as("netclient(%a,%a)", "p * *.org 10.0.0.0/8 a.org,b.org c.org:22 [1-9] d.org 80",
            "params h p\nconnect allow tcp $h:$p");
    assert_string_equal(network(), "<d.org 80-80>");
}

static void an_empty_homedir_is_scratch(void **state)
{
    (void)state;
    read_as("game(%a1)", "p", "params HomeDir\npath allow write $HomeDir");
    assert_string_equal(show_paths(&box), "+w:/tmp");
    assert_int_equal(box.paths.items[0].name.origin, MB_SCRATCH);
    assert_null(box.home);
    read_as("game(%a1)", "p saves", "params homedir");
    assert_string_equal(box.home->path, "saves");
}

static void network_lines(void **state)
{
    (void)state;
    paths("connect allow tcp 128.111.*.*:80/128.32.*.*:8080");
    assert_string_equal(network(), "<128.111.0.0 80-80><128.32.0.0 8080-8080>");
    paths("define H A.org,[::1]\naccept deny * $H, *.b.org:[1-9] "
          "10.1.2.3/8:6000/0xfff0,NON_SYSTEM_PORT");
    assert_string_equal(
        network(), "<a.org 1-9><::1 1-9><.b.org 1-9><10.0.0.0 6000-6015><10.0.0.0 1024-65535>");
    assert_false(box.network.items[0].allow);
    assert_int_equal(box.network.items[0].direction, MB_ACCEPT);
    assert_int_equal(box.network.items[0].protocols, MB_TCP | MB_UDP);
    read_as("mailer(,,{a.org,b.org:587,[::1]})", "p",
            "params h m g\nconnect allow tcp $g:default=25");
    assert_string_equal(network(), "<a.org 25-25><b.org 587-587><::1 25-25>");

    paths("connect deny display\nconnect allow display\nconnect allow clipboard\nconnect allow "
          "unix /s");
    assert_null(box.display);
    assert_non_null(box.clipboard);
    assert_string_equal(box.sockets.items[0].name.path, "/s");
}

static void other_lines(void **state)
{
    (void)state;
    paths(
        "define D /a /b\nputenv A B= C=\"x $D\" MANPATH=$D E=~/e\numask 027\nrename read,write /a "
        "/b\n"
        "rename /c /d\nlimit time 1.5s\nlimit memory=64M\nlimit files 2k\nchildbox Filter, reader");
    assert_null(box.environment.items[0].value);
    assert_string_equal(box.environment.items[1].value, "");
    assert_string_equal(box.environment.items[2].value, "x /a /b");
    assert_string_equal(box.environment.items[3].value, "/a:/b");
    assert_string_equal(box.environment.items[4].value, "/home/u/e");
    assert_int_equal(box.umask, 027);
    assert_int_equal(box.renames.items[0].modes, MB_READ | MB_WRITE);
    assert_int_equal(box.renames.items[1].modes, 0);
    assert_string_equal(box.renames.items[1].to.path, "/d");
    assert_int_equal(box.limits.items[0].value, 1500000000);
    assert_int_equal(box.limits.items[1].value, 64 << 20);
    assert_int_equal(box.limits.items[2].kind, MB_LIMIT_FILES);
    assert_int_equal(box.limits.items[2].value, 2000);
    assert_int_equal(box.child_classes.count, 2);
    assert_string_equal(box.child_classes.items[0], "filter");
}

static void rules_may_be_relative(void **state)
{
    (void)state;
    struct mb_box_input input = input_for("filter()", "p");
    MB_PUSH(&test_arena, &input.rules, "path allow read $A");
    MB_PUSH(&test_arena, &input.rules, "path deny read here");
    assert_worked(read_with(input, text_of("t.box", "define A /a")), &err);
    assert_string_equal(show_paths(&box), "+r:/a -r:here");
    assert_string_equal(box.paths.items[1].at->file, "--rule");
    assert_int_equal(box.paths.items[1].at->line, 2);
}

static void files_as_people_save_them(void **state)
{
    (void)state;
    const char *clean = "+r:/caf\xc3\xa9 -w:/b";
    assert_string_equal(
        paths("\xef\xbb\xbfPATH\tAllow READ /caf\xc3\xa9 \r\n\r\npath deny write \\ \r\n/b"),
        clean);
    assert_string_equal(paths("# caf\xe9\rpath allow read /caf\xc3\xa9\rpath deny write /b\r"),
                        clean);
    assert_contains(failure((struct mb_text){"t.box", "\xff\xfep\0a\0", 6}), "UTF-16");
    assert_contains(failure((struct mb_text){"t.box", "p\0a\0t\0", 6}), "UTF-16");
    assert_contains(failure((struct mb_text){"t.box", "#a\nb\0", 5}),
                    "t.box:2: the file holds a NUL");
}

static void errors_point_at_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"paht allow read /a", ":1:1:", "did you mean 'path'?"},
        {"path permit read /a", ":1:6:", "deny, allow"},
        {"path allow read,wirte /a", ":1:17:", "did you mean 'write'?"},
        {"path allow read", ":1:16:", "expected a path"},
        {"path allow read data", ":1:17:", "relative"},
        {"path deny read \"/a b/*\"", ":1:16:", "no wildcard"},
        {"path deny read /a[b", ":1:16:", "no ']'"},
        {"path deny read /*/../b", ":1:16:", "cannot follow"},
        {"path deny read /a\xc2\xa0/b", ":1:18:", "no-break"},
        {"path deny read /caf\xe9", ":1:20:", "not UTF-8"},
        {"path deny read \xe2\x80\x9c/a\xe2\x80\x9d", ":1:16:", "double quote"},
        {"path deny read \"/a", ":1:16:", "never closed"},
        {"path deny read /${a", ":1:17:", "'}'"},
        {"define $A b", ":1:8:", "cannot be a name"},
        {"params a\ndefine a b", ":2:8:", "already a parameter"},
        {"params a\nparams b", ":2:1:", "only one params"},
        {"rename /a/* /b", ":1:8:", "no wildcard"},
        {"rename exec /a /b", ":1:8:", "read, write or both"},
        {"rename /a /b /c", ":1:14:", "unexpected word"},
        {"connect allow tcp a.org", ":1:19:", "HOSTS:PORTS"},
        {"connect deny tcp :80", ":1:18:", "both hosts and ports"},
        {"connect allow tcp ::1:80", ":1:19:", "HOSTS:PORTS"},
        {"connect allow tcp 127.1:80", ":1:19:", "not a host"},
        {"connect allow tcp 1.2.3.256:80", ":1:19:", "not a host"},
        {"connect allow tcp *:65536", ":1:19:", "not a port"},
        {"connect allow tcp *:[9-1]", ":1:19:", "not a port"},
        {"accept allow unix /a", ":1:14:", "unknown protocol"},
        {"putenv A = b", ":1:10:", "NAME=VALUE"},
        {"umask 8", ":1:7:", "octal"},
        {"limit memroy 1", ":1:7:", "did you mean 'memory'?"},
        {"limit time 2M0", ":1:12:", "500ms"},
        {"limit memory 99999999999T", ":1:14:", "not an amount"},
        {"childbox veiwer", ":1:10:", "did you mean 'viewer'?"},
        {"childbox filter\nchildbox reader", ":2:1:", "only one childbox"},
        {"include none", ":1:9:", "no such box"},
        {"include loop", "loop:1:9:", "nest more than"},
    };
    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        const char *message = failure(text_of("t.box", cases[i][0]));
        assert_contains(message, cases[i][1]);
        assert_contains(message, cases[i][2]);
    }
}

static void expansion_is_bounded_but_grows_with_the_arguments(void **state)
{
    (void)state;
    const char *doubling = "define M /a\n";
    for (int i = 0; i < 40; i++)
        doubling = mb_arena_format(&test_arena, "%sdefine M $M $M\n", doubling);
    assert_contains(failure(text_of("t.box", doubling)), "more than the limit");

    const size_t count = 50000;
    char *command = mb_arena_alloc(&test_arena, count + 1, 2);
    for (size_t i = 0; i <= 2 * count; i++)
        command[i] = i % 2 ? ' ' : 'a';
    read_as("reader({%a,%a.gz,%a.xz})", command, "params f\npath allow read $f");
    assert_int_equal(box.paths.count, 3 * count);
}

static void the_papers_figures(void **state)
{
    (void)state;
    static const char *const commons[] = {"boxes/common.box", "tests/unit/paper/figure8.box"};
    struct mb_text printed = source_file("tests/unit/paper/figure9.box");
    const char *slip = strstr(printed.bytes, "$NETWORK_LIBS");
    const char *mended = mb_arena_format(&test_arena, "%.*s$_%s", (int)(slip - printed.bytes),
                                         printed.bytes, slip + 1);
    for (size_t i = 0; i < MB_COUNT(commons); i++) {
        struct mb_box_input input = input_for("browser(%h,www.aol.com,80)", "p");
        MB_PUSH(&test_arena, &input.texts, source_file(commons[i]));
        assert_true(read_with(input, printed) < 0);
        assert_contains(show_error(&err), "figure9.box:10:49: $NETWORK_LIBS is not defined");
        assert_contains(show_error(&err), "did you mean $_NETWORK_LIBS?");

        assert_worked(read_with(input, text_of("figure9.box", mended)), &err);
        assert_string_equal(network(), "<www.aol.com 80-80>");
        assert_string_equal(box.home->path, "/app");
        assert_string_equal(box.child_classes.items[0], "viewer");
        assert_string_equal(box.renames.items[0].to.path, "/tmp/dummy");
        assert_non_null(box.display);
    }
    assert_contains(show_paths(&box), "+r:/usr/lib/libICE.so.6 +r:/usr/lib/libSM.so.6");
    assert_contains(show_paths(&box), "+w:/dev/ticlts +w:/dev/ticots");
    assert_contains(show_paths(&box), "+r:/usr/openwin/share|*");
}

static void companions(void **state)
{
    (void)state;
    read_as("mine()", "p", "companion %~ .%.swp");
    assert_int_equal(box.companions.count, 2);
    assert_string_equal(box.companions.items[1].text, ".%.swp");
    static const char *const faulty[] = {"companion %", "companion a", "companion %%a",
                                         "companion ../%"};
    for (size_t i = 0; i < MB_COUNT(faulty); i++)
        assert_non_null(strstr(failure(text_of("t.box", faulty[i])), "one % and no slash"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(companions),
        cmocka_unit_test(path_lines),
        cmocka_unit_test(macros),
        cmocka_unit_test(parameters_are_never_read_again),
        cmocka_unit_test(an_empty_homedir_is_scratch),
        cmocka_unit_test(network_lines),
        cmocka_unit_test(other_lines),
        cmocka_unit_test(rules_may_be_relative),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(errors_point_at_their_cause),
        cmocka_unit_test(expansion_is_bounded_but_grows_with_the_arguments),
        cmocka_unit_test(the_papers_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
