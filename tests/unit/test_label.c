/* From a command to its box, with the shipped files and a scratch home and site. */
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/label.h"
#include "core/config/parse/classes.h"
#include "support.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct mb_err err;
static struct mb_dirs dirs;
static struct mb_config *config;
static struct mb_selected_box choice;
static char root[PATH_MAX];

static const char *in_root(const char *name)
{
    return mb_path_join(&test_arena, root, name);
}

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(in_root(name), "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static int make_root(void **state)
{
    (void)state;
    static const char *const directories[] = {"home", "home/Downloads", "home/public_html",
                                              "site", "site/mapcap.d",  "work",
                                              "app",  "app/bin",        "tools"};
    char name[] = "/tmp/mapbox-unit-XXXXXX";
    if (mkdtemp(name) == NULL || realpath(name, root) == NULL)
        return -1;
    for (size_t i = 0; i < MB_COUNT(directories); i++)
        if (mkdir(in_root(directories[i]), 0700) < 0)
            return -1;
    dirs = (struct mb_dirs){SOURCE_DIR, in_root("site"), in_root("home"), "/data",
                            .search = mb_arena_format(&test_arena, ".:%s/", in_root("tools"))};
    return 0;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* A bare program is in /usr/bin, and any other beneath the scratch directory. */
static struct mb_command command_of(const char *line)
{
    const char *const *argv = split_words(line);
    const char *path =
        strchr(argv[0], '/') ? in_root(argv[0]) : mb_path_join(&test_arena, "/usr/bin", argv[0]);
    return (struct mb_command){argv, path, path, in_root("work")};
}

static int choose_command(struct mb_command command, struct mb_cli_options options)
{
    config = mb_config_new(&test_arena, &dirs);
    return mb_box_select(&test_arena, config, &command, &options, &choice, &err);
}

static const char *grants(const char *line, struct mb_cli_options options)
{
    assert_worked(choose_command(command_of(line), options), &err);
    return show_paths(&choice.box);
}

static const char *label(const char *line)
{
    grants(line, (struct mb_cli_options){0});
    return choice.type;
}

static const char *refusal(enum mb_status status, const char *line, struct mb_cli_options options)
{
    assert_true(choose_command(command_of(line), options) < 0);
    assert_int_equal(err.status, status);
    return show_error(&err);
}

/* The names that the command may write, but for scratch space. */
static const char *writes(const char *line)
{
    const char *all = "";
    label(line);
    MB_EACH(path, &choice.box.paths)
        if ((path->rights & MB_WRITE) && path->name.origin != MB_SCRATCH &&
            !mb_starts_with(path->name.path, "/dev/"))
            all = mb_arena_format(&test_arena, "%s<%s>", all, path->name.path);
    return all;
}

static bool is_trusted(const char *name)
{
    mb_strings trusted = mb_config_trusted(&test_arena, config);
    MB_EACH(path, &trusted)
        if (mb_equal(*path, in_root(name)))
            return true;
    return false;
}

static void shipped_labels_write_only_their_outputs(void **state)
{
    (void)state;
    assert_string_equal(writes("gzip in out"), "<in><out><in.gz><out.gz>");
    assert_contains(writes("gzip -d in.gz"), "<in>");
    assert_string_equal(writes("gzip -dc in.gz"), "");
    assert_string_equal(writes("cp in out"), "<out>");
    assert_string_equal(writes("cp in ../app"), "<../app/in>");
    assert_string_equal(writes("sed -n p in"), "");
    assert_contains(writes("sed -Ei p in"), "<in>");
    assert_string_equal(writes("sort -ro out in"), "<out>");
    assert_string_equal(writes("tar czf a.tgz x"), "<a.tgz>");
    assert_string_equal(writes("tar -tf a.tgz"), "");
    assert_string_equal(writes("tar -xf a.tgz -C d"), "<d><d>"); /* as %c and as %[-C] */
    assert_string_equal(writes("gcc -flto d/x.c -c"), "<x.o>");
    assert_string_equal(writes("curl -O https://a.org/f"), "<f>");
    assert_int_equal(choice.box.network.count, 1);
    assert_int_equal(choice.box.network.items[0].ports.low, 443);
}

static void every_class_has_a_box_with_its_parameters(void **state)
{
    (void)state;
    for (size_t i = 0; i < MB_CLASS_COUNT; i++) {
        struct mb_cli_options options = {
            .box = mb_arena_format(&test_arena, "%s.box", mb_classes[i].name)};
        for (size_t n = 0; n < mb_classes[i].count; n++)
            MB_PUSH(&test_arena, &options.params, "");
        grants("tool", options);
        for (size_t n = 0; n < mb_classes[i].count; n++)
            assert_string_equal(choice.params.items[n].name, mb_classes[i].params[n].name);
        assert_int_equal(choice.box.network.count, 0);
        MB_EACH(path, &choice.box.paths)
            if (path->rights & MB_WRITE)
                assert_true(path->name.origin == MB_SCRATCH ||
                            mb_starts_with(path->name.path, "/dev/"));
    }
}

static void labels_come_in_order(void **state)
{
    (void)state;
    assert_string_equal(label("cat"), "reader(%a)");
    write_file("site/mapcap.d/b.mapcap", "program cat reader(b)");
    write_file("site/mapcap.d/a.mapcap", "program cat reader(a)");
    write_file("site/mapcap.d/0.mapcap~", "program cat reader(backup)");
    assert_string_equal(label("cat"), "reader(a)");
    write_file("home/.mapcap", "include defaults\nprogram cat reader(mine)");
    assert_string_equal(label("cat"), "reader(mine)");
    assert_int_equal(choice.labelled.line, 2);
    assert_string_equal(grants("cat", (struct mb_cli_options){"reader(typed)"}), "+r:typed");
}

static void a_bare_name_needs_a_known_directory(void **state)
{
    (void)state;
    assert_string_equal(label("tools/cat"), "reader(%a)");
    const char *message = refusal(MB_EXIT_REFUSED, "work/cat x", (struct mb_cli_options){0});
    assert_contains(message, "--type");
    assert_contains(message, "include defaults");
    write_file("home/.mapcap", mb_arena_format(&test_arena, "%s\n%s", err.hints[2], err.hints[3]));
    assert_string_equal(label("work/cat x"), "filter()");

    struct mb_command link = command_of("work/link");
    link.real = "/usr/bin/true";
    assert_worked(choose_command(link, (struct mb_cli_options){0}), &err);
    assert_string_equal(choice.type, "filter()");
}

static void a_mapcap_is_the_whole_list(void **state)
{
    (void)state;
    write_file("home/own.box", "params f\npath deny read $f");
    write_file("home/.mapcap", "reader(%a1) ./own.box\nreader(%a1) reader.box\nmine(*) ~/own.box");
    assert_string_equal(grants("tool x", (struct mb_cli_options){"reader(%a1)"}), "-r:x");
    assert_string_equal(grants("tool", (struct mb_cli_options){"mine(y)"}), "-r:y");
    assert_contains(refusal(MB_EXIT_REFUSED, "cat", (struct mb_cli_options){0}),
                    "reader(%a) reader.box");
    assert_contains(refusal(MB_EXIT_ERROR, "cat", (struct mb_cli_options){"raeder()"}),
                    "'reader'?");
    dirs.mapcap = "/dev/null";
    assert_contains(refusal(MB_EXIT_REFUSED, "cat", (struct mb_cli_options){"reader(%a1)"}),
                    "no entry");
    assert_false(is_trusted("/dev/null"));
    assert_true(is_trusted("home/own.box"));
}

static void boxes_are_read_in_order(void **state)
{
    (void)state;
    write_file("site/site.box", "path deny read /site");
    write_file("work/my.box", "include reader.box\ninclude ../app/more");
    write_file("app/more", "path allow read /more");
    struct mb_cli_options options = {.box = "my.box"};
    assert_contains(refusal(MB_EXIT_ERROR, "tool", options), "'files' has no value");
    MB_PUSH(&test_arena, &options.params, "a, (b)");
    MB_PUSH(&test_arena, &options.rules, "path allow read rule");
    assert_string_equal(grants("tool", options), "-r:/site +r:a, (b) +r:/more +r:rule");
    assert_true(is_trusted("work/my.box") && is_trusted("work/../app/more"));
    MB_PUSH(&test_arena, &options.params, "c");
    assert_contains(refusal(MB_EXIT_ERROR, "tool", options), "1 parameter, and --param gives 2");
}

static void only_a_named_box_may_be_a_pipe(void **state)
{
    (void)state;
    int ends[2];
    const char text[] = "path allow read /piped";
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    const char *name = mb_arena_format(&test_arena, "/dev/fd/%d", ends[0]);
    assert_string_equal(grants("tool", (struct mb_cli_options){.box = name}), "+r:/piped");
    assert_false(is_trusted(name));
    close(ends[0]);

    assert_int_equal(mkfifo(in_root("home/.mapcap"), 0600), 0);
    assert_contains(refusal(MB_EXIT_ERROR, "cat", (struct mb_cli_options){0}),
                    "not a regular file");
    assert_contains(refusal(MB_EXIT_ERROR, "cat", (struct mb_cli_options){.box = "/dev/zero"}),
                    "larger");
}

static void an_unused_broken_mapcap_is_still_protected(void **state)
{
    (void)state;
    write_file("home/.mapcap",
               "oops\ninclude absent\ninclude more\ninclude .mapcap\ninclude .mapcap");
    write_file("home/more", "filter() ~/f.box");
    assert_contains(refusal(MB_EXIT_ERROR, "cat", (struct mb_cli_options){0}), ".mapcap:1:1:");
    grants("tool", (struct mb_cli_options){.box = "filter.box"});
    static const char *const names[] = {"home/.mapcap", "home/absent", "home/more", "home/f.box",
                                        "site"};
    for (size_t i = 0; i < MB_COUNT(names); i++)
        assert_true(is_trusted(names[i]));
    assert_false(is_trusted("home"));
}

static const char *own(const char *program, bool cgi)
{
    grants(program, (struct mb_cli_options){"maintainer(%h)", .cgi = cgi});
    return choice.own_state != NULL ? "state" : choice.box.home->path;
}

static void a_shared_place_is_no_programs_own(void **state)
{
    (void)state;
    assert_string_equal(own("app/bin/x", false), in_root("app"));
    assert_string_equal(own("home/public_html/x", true), in_root("home/public_html"));
    static const char *const shared[] = {"home/x", "home/Downloads/x", "home/public_html/x",
                                         "tools/x", "x"};
    for (size_t i = 0; i < MB_COUNT(shared); i++)
        assert_string_equal(own(shared[i], false), "state");
    assert_string_equal(choice.box.home->path, "/data/programs/usr/bin/x");
    assert_int_equal(chmod(in_root("app"), 0777), 0);
    assert_string_equal(own("app/bin/x", false), "state");
}

static int choose_child(const char *line, struct mb_selected_box *child)
{
    struct mb_command command = command_of(line);
    return mb_box_select_child(&test_arena, config, &command, &choice, child, &err);
}

static void an_editors_children(void **state)
{
    (void)state;
    struct mb_selected_box child;
    grants("ed text", (struct mb_cli_options){"editor(,%a)"});
    assert_worked(choose_child("cat x", &child), &err);
    assert_string_equal(show_paths(&child.box), "+r:x");
    assert_true(choose_child("gcc x.c", &child) < 0);
    assert_int_equal(err.status, MB_EXIT_REFUSED);
    assert_worked(choose_child("sh", &child), &err);
    assert_string_equal(child.class_name, "transformer");
    assert_contains(show_paths(&child.box),
                    mb_arena_format(&test_arena, "+rw:%s +rx:/usr", in_root("work/text")));
    assert_ptr_equal(child.box.childbox, choice.box.childbox);
}

static void a_shells_children(void **state)
{
    (void)state;
    struct mb_selected_box child;
    write_file("work/map", "program sort filter()\nprogram wide reader(/)");
    grants("sh", (struct mb_cli_options){"shell(/usr/bin,map,{filter,reader(%a)},)"});
    write_file("work/map", "program sh filter()");
    assert_worked(choose_child("sort", &child), &err);
    assert_string_equal(child.type, "filter()");
    assert_worked(choose_child("cat", &child), &err);
    assert_true(choose_child("wide", &child) < 0);
    assert_true(choose_child("cp", &child) < 0);
    assert_true(choose_child("sh", &child) < 0);
    assert_contains(err.what, "no label");
    assert_true(is_trusted("work/map"));
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(shipped_labels_write_only_their_outputs),
        IN_SCRATCH(every_class_has_a_box_with_its_parameters),
        IN_SCRATCH(labels_come_in_order),
        IN_SCRATCH(a_bare_name_needs_a_known_directory),
        IN_SCRATCH(a_mapcap_is_the_whole_list),
        IN_SCRATCH(boxes_are_read_in_order),
        IN_SCRATCH(only_a_named_box_may_be_a_pipe),
        IN_SCRATCH(an_unused_broken_mapcap_is_still_protected),
        IN_SCRATCH(a_shared_place_is_no_programs_own),
        IN_SCRATCH(an_editors_children),
        IN_SCRATCH(a_shells_children),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
