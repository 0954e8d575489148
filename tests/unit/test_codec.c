/* A box on its way from the box chooser to the monitor. */
#include "support.h"

#include "core/config/lookup/codec.h"

#include <string.h>

static const char TEXT[] = "path allow read,write /data/*.txt /out\n"
                           "path deny read /data/keys except /data/keys/public\n"
                           "rename /etc/motd /data/motd\n"
                           "connect allow tcp example.com:443 10.0.0.0/8:80\n"
                           "connect allow unix /run/app\n"
                           "putenv TERM NAME=value\n"
                           "limit cpu 2s\n"
                           "companion %~\n"
                           "feature deny context\n"
                           "childbox filter\n"
                           "keepbox /bin/sh\n"
                           "umask 027\n";

static void write_sample(struct mb_arena *arena, struct mb_bytes *message)
{
    struct mb_err err;
    struct mb_box_input input = {0};
    struct mb_selected_box selected = {.type = "filter"};
    MB_PUSH(arena, &input.texts, (struct mb_text){"sample.box", TEXT, strlen(TEXT)});
    assert_int_equal(mb_read_box(arena, &input, &selected.box, &err), 0);
    mb_codec_selected_box(&(struct mb_codec){message}, &selected);
}

static bool read_back(struct mb_arena *arena, struct mb_bytes message,
                      struct mb_selected_box *selected)
{
    struct mb_codec codec = {&message, arena, .reading = true};
    *selected = (struct mb_selected_box){0};
    mb_codec_selected_box(&codec, selected);
    return !codec.failed;
}

static void a_box_arrives_whole(void **state)
{
    (void)state;
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(message);
    struct mb_selected_box selected;
    const struct mb_box *box = &selected.box;
    write_sample(&arena, &message);
    assert_true(read_back(&arena, message, &selected));
    assert_int_equal(box->paths.count, 3);
    assert_string_equal(box->paths.items[0].name.pattern, "*.txt");
    assert_int_equal(box->paths.items[1].rights, MB_READ | MB_WRITE);
    assert_false(box->paths.items[2].allow);
    assert_int_equal(box->paths.items[2].at->line, 2);
    assert_string_equal(box->paths.items[2].except[0].name.path, "/data/keys/public");
    assert_string_equal(box->renames.items[0].to.path, "/data/motd");
    assert_string_equal(box->network.items[0].host.name, "example.com");
    assert_int_equal(box->network.items[1].ports.low, 80);
    assert_null(box->environment.items[0].value);
    assert_int_equal(box->limits.items[0].value, 2000000000);
    assert_int_equal(box->features.deny[MB_FEATURE_CONTEXT]->line, 9);
    assert_string_equal(box->child_classes.items[0], "filter");
    assert_int_equal(box->umask, 027);
}

static void a_short_message_is_refused(void **state)
{
    (void)state;
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(message);
    struct mb_selected_box selected;
    write_sample(&arena, &message);
    for (struct mb_bytes part = {message.data}; part.size < message.size; part.size++)
        assert_false(read_back(&arena, part, &selected));
}

static void a_damaged_message_is_refused_or_sound(void **state)
{
    (void)state;
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(message);
    size_t refused = 0;
    write_sample(&arena, &message);
    for (size_t bit = 0; bit < 8 * message.size; bit++) {
        MB_SCOPED_ARENA(own);
        struct mb_selected_box selected;
        uint8_t *byte = (uint8_t *)message.data + bit / 8;
        *byte ^= 1U << bit % 8;
        bool accepted = read_back(&own, message, &selected);
        *byte ^= 1U << bit % 8;
        refused += !accepted;
        if (!accepted)
            continue;
        MB_EACH(line, &selected.box.paths)
            assert_true(line->name.path[0] && line->at->file && line->rights <= MB_ALL_RIGHTS);
        MB_EACH(line, &selected.box.limits)
            assert_true(line->kind < MB_LIMIT_COUNT);
        MB_EACH(line, &selected.box.companions)
            assert_non_null(strchr(line->text, '%'));
    }
    assert_true(refused > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_arrives_whole),
        cmocka_unit_test(a_short_message_is_refused),
        cmocka_unit_test(a_damaged_message_is_refused_or_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
