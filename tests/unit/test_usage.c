/* Usage files: how a declared command line is parsed, and what meta-values then stand for. */
#include "base/text.h"
#include "core/config/parse/expand.h"
#include "support.h"

#include <errno.h>
#include <getopt.h>

static const char USAGE[] = "program sort,grep\n"
                            "flag -u|--unique -r|--reverse --help\n"
                            "program sort\n"
                            "operands read...\n"
                            "text -k|--key --check[=]\n"
                            "read --random-source\n"
                            "write -o|--output\n"
                            "refuse --compress-program\n"
                            "variables TMPDIR\n"
                            "program grep\n"
                            "operands when -e|-f read...\n"
                            "operands text read...\n"
                            "text -e|--regexp\n"
                            "read -f|--file\n"
                            "flag -[0-9]*\n"
                            "view when !-u\n"
                            "owners when -u -r\n"
                            "program mv\n"
                            "style dash-file\n"
                            "operands when -t read...\n"
                            "operands read... target\n"
                            "target -t|--target-directory\n"
                            "suffix -S|--suffix\n"
                            "flag -v -T|--no-target-directory --parents\n"
                            "flag -n|--no-dereference\n"
                            "nofollow\n"
                            "program split\n"
                            "operands read target\n"
                            "default x\n"
                            "suffix -S\n"
                            "program tar\n"
                            "style dashless\n"
                            "operands read...\n"
                            "write -f|--file\n"
                            "text -b\n"
                            "directory -C\n"
                            "flag -c -v\n"
                            "program make\n"
                            "chdir -C\n"
                            "read -f\n"
                            "program cc\n"
                            "style words\n"
                            "operands read...\n"
                            "write -o|-o* -MF\n"
                            "read -isystem|-isystem* @*\n"
                            "flag -W* -c\n"
                            "write re:\"-Map[=,]([^,]+)\" -Wl,*\n"
                            "program ld\n"
                            "style long-only ordered\n"
                            "operands read...\n"
                            "write -o|--output -Map\n"
                            "flag -s -x --shared\n"
                            "text,read --slurp\n"
                            "text... -i\n"
                            "program ssl\n"
                            "text -in\n"
                            "command req,x509\n"
                            "read -in\n"
                            "command rand\n"
                            "write -out\n"
                            "program curl\n"
                            "operands url...\n";

static struct mb_err err;
static struct mb_command_line line;

static enum mb_presence look(const struct mb_facts *facts, const char *name)
{
    (void)facts;
    if (mb_equal(name, "link"))
        return MB_IS_DIRECTORY_LINK;
    return mb_equal(name, "dir") || mb_equal(name, "dir/a") ? MB_IS_DIRECTORY : MB_ABSENT;
}

static int read_usage(const char *text, const char *program, struct mb_usage *usage)
{
    return mb_usage_read(&test_arena, (struct mb_text){"test.usage", text, strlen(text)}, program,
                         usage, &err);
}

static int parse(const char *const *argv)
{
    struct mb_usage *usage = MB_NEW(&test_arena, struct mb_usage);
    assert_worked(read_usage(USAGE, argv[0], usage), &err);
    assert_true(usage->declared);
    return mb_command_line_parse(&test_arena, usage, argv, &line, &err);
}

/* What `argument` stands for in `command`, parted by spaces. */
static const char *names(const char *argument, const char *command)
{
    const char *const *argv = split_words(command);
    assert_worked(parse(argv), &err);
    struct mb_argument values;
    mb_items items = {0};
    struct mb_facts facts = {argv, "/work", "/home/u", "/app", look, &line};
    assert_worked(
        mb_argument_parse(&test_arena, (struct mb_loc){"--param", argument}, &values, &err), &err);
    assert_worked(mb_argument_expand(&test_arena, &values, &facts, &items, &err), &err);
    const char *all = "";
    MB_EACH(item, &items)
        all = mb_arena_format(&test_arena, "%s%s%s", all, *all ? " " : "",
                              mb_marked_to_text(&test_arena, item->text, strlen(item->text)));
    return all;
}

static void roles_decide_what_is_a_file(void **state)
{
    (void)state;
    assert_string_equal(names("%a", "sort -k 2 a -uo/tmp/x --random-source=r"), "/tmp/x r a");
    assert_string_equal(names("%o", "sort -k 2 a -uo/tmp/x --random-source=r"), "/tmp/x");
    assert_string_equal(names("%i", "sort --check a - -o b -- -k"), "a -k");
    assert_string_equal(names("%a", "grep -r / docs"), "docs");
    assert_string_equal(names("%a", "grep docs -3 -e /"), "docs");
    assert_string_equal(names("%d", "grep -r dir"), "/work");
    assert_string_equal(names("%d", "grep -r x missing"), "");
    assert_string_equal(names("%d", "grep -r x -"), "");
    assert_string_equal(names("%[-f]", "grep --fi=p -rfq"), "p q");
    assert_string_equal(names("{%H,%P}", "curl example.org/x"), "example.org 80");
}

static void targets_and_suffixes(void **state)
{
    (void)state;
    assert_string_equal(names("%t", "mv -vtdir x/a -"), "dir/a dir/-");
    assert_string_equal(names("%a", "mv a dir"), "a");
    assert_string_equal(names("%t", "mv a new"), "new");
    assert_string_equal(names("%t", "mv -T a dir"), "dir");
    assert_string_equal(names("%t", "mv --parents a/b/c dir"), "dir/a/b");
    assert_string_equal(names("%m", "mv a dir/x/y"), "dir/x");
    assert_string_equal(names("%e-1", "mv a dir"), "dir-1");
    assert_string_equal(names("{%t%s,%i~%s}", "mv -S .* a.* b"), "b.* a");
    assert_string_equal(names("%t%s", "mv -S /../x a b"), "");
    assert_string_equal(names("%t%s", "mv a b"), "");
    assert_string_equal(names("%t", "mv a link"), "link/a");
    assert_string_equal(names("%t", "mv -n a link"), "link");
    assert_string_equal(names("%t", "mv -n a dir"), "dir/a");
    assert_string_equal(names("%e-1", "split a"), "x-1");
    assert_string_equal(names("{%e-1%s,%e%s-1}", "split -S.txt a out"), "out-1.txt out.txt-1");
}

static void directories_move_the_names(void **state)
{
    (void)state;
    assert_string_equal(names("%a", "tar cbf 20 o a -C x b -C y c /d"), "o a x/b x/y/c /d");
    assert_string_equal(names("%c", "tar -C x -C y"), "x/y");
    assert_string_equal(names("{%c,%a}", "make -f m -Cx"), "x x/m");
    assert_string_equal(names("%c", "make all"), "/work");
}

static void other_styles(void **state)
{
    (void)state;
    assert_string_equal(names("%a", "cc -Wall -isystem i -isystemj @r -oo m.c"), "i j r o m.c");
    assert_string_equal(names("%o", "cc -Wl,-s,-Map,map -MF d -Wl,-z"), "map d");
    assert_string_equal(names("%o", "ld -outp a --Map=m -sxob c -o d"), "a m b");
    assert_string_equal(names("%a", "ld --slurp k f -i p q -sh g"), "f g");
    assert_string_equal(names("%a", "ssl -in a req -in b"), "b");
    assert_true(mb_command_line_meets(&line, "=x509|=req"));
    assert_false(mb_command_line_meets(&line, "=rand"));
}

static void conditions_and_traits(void **state)
{
    (void)state;
    assert_worked(parse(split_words("grep --uniq -e -r a")), &err);
    assert_true(mb_command_line_meets(&line, "-u") && mb_command_line_meets(&line, "!+r"));
    assert_true(mb_command_line_meets(&line, "1+") && !mb_command_line_meets(&line, "2+"));
    assert_true(line.traits.declared && !line.traits.view && !line.traits.owners);
    assert_worked(parse(split_words("grep -ur a")), &err);
    assert_true(line.traits.owners && !line.traits.nofollow);
    assert_worked(parse(split_words("grep a")), &err);
    assert_true(line.traits.view);
}

static void what_is_not_declared_is_refused(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"sort --stable", "--stable, an option that mapbox does not know"},
        {"sort -uz", "-z, an option"},
        {"sort --r", "--r, which could be short for several"},
        {"sort --comp=sh", "--comp=sh, which may need more"},
        {"cc -cW", "-cW, an option"},
        {"ssl req -out x", "-out, an option"},
        {"ssl enc", "enc, a command"},
    };
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        assert_int_equal(parse(split_words(rows[i][0])), -EPERM);
        assert_int_equal(err.status, MB_EXIT_REFUSED);
        assert_contains(err.what, rows[i][1]);
    }
}

static void slips_in_a_file_are_named(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"flag -x", "expected a program line first"},
        {"program x\nflga -x", "did you mean 'flag'"},
        {"program x\noperands reed...", "did you mean 'read'"},
        {"program x\noperands read... text...", "only one role"},
        {"program x\nflag -x[=]", "one value"},
        {"program x\nread -f|", "expected spellings"},
        {"program x\nview always", "unexpected text"},
        {"program x\nvariables A=b", "the name of a variable"},
    };
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        struct mb_usage usage;
        assert_int_equal(read_usage(rows[i][0], "x", &usage), -EINVAL);
        assert_contains(show_error(&err), rows[i][1]);
    }
}

/* The outputs, and then all files, as the C library finds them. NULL if it finds an error. */
static const char *as_getopt_long(int count, char **argv)
{
    static const struct option options[] = {{"unique", no_argument, NULL, 'u'},
                                            {"reverse", no_argument, NULL, 'r'},
                                            {"key", required_argument, NULL, 'k'},
                                            {"check", optional_argument, NULL, 'c'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"random-source", required_argument, NULL, 's'},
                                            {0}};
    const char *outputs = "", *files = "";
    optind = opterr = 0;
    for (int option; (option = getopt_long(count, argv, "urk:o:", options, NULL)) != -1;) {
        if (option == '?')
            return NULL;
        if (option == 'o' && *optarg && !mb_equal(optarg, "-"))
            outputs = mb_arena_format(&test_arena, "%s %s", outputs, optarg);
        if (strchr("os", option) && *optarg && !mb_equal(optarg, "-"))
            files = mb_arena_format(&test_arena, "%s %s", files, optarg);
    }
    for (; optind < count; optind++)
        if (!mb_equal(argv[optind], "-"))
            files = mb_arena_format(&test_arena, "%s %s", files, argv[optind]);
    return mb_arena_format(&test_arena, "%s;%s", outputs + (*outputs != '\0'),
                           files + (*files != '\0'));
}

static void random_lines_parse_as_getopt_long_has_them(void **state)
{
    (void)state;
    static const char *const words[] = {
        "a",  "b",     "-",         "--",    "-u",    "-uo",       "-ok",  "-rko", "-o=x",
        "-k", "--out", "--output=", "--o=y", "--che", "--check=o", "--ra", "--re", "--k=-o"};
    enum { LINES = 5000, WORDS_MAX = 6 };
    int compared = 0;
    for (int i = 0; i < LINES; i++) {
        char *argv[WORDS_MAX + 2] = {mb_arena_copy(&test_arena, "sort")};
        const char *command = "sort";
        int count = 1 + (int)random_below(WORDS_MAX + 1);
        for (int n = 1; n < count; n++) {
            argv[n] = mb_arena_copy(&test_arena, RANDOM_OF(words));
            command = mb_arena_format(&test_arena, "%s %s", command, argv[n]);
        }
        const char *expected = as_getopt_long(count, argv);
        if (expected == NULL)
            continue;
        compared++;
        assert_string_equal(
            mb_arena_format(&test_arena, "%s;%s", names("%o", command), names("%a", command)),
            expected);
    }
    assert_true(compared > LINES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_decide_what_is_a_file),
        cmocka_unit_test(targets_and_suffixes),
        cmocka_unit_test(directories_move_the_names),
        cmocka_unit_test(other_styles),
        cmocka_unit_test(conditions_and_traits),
        cmocka_unit_test(what_is_not_declared_is_refused),
        cmocka_unit_test(slips_in_a_file_are_named),
        cmocka_unit_test(random_lines_parse_as_getopt_long_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
