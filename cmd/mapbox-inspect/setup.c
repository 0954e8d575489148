/* mapbox classes, mapbox init and mapbox doctor */
#include "commands.h"

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/args/option.h"
#include "inspect/doctor/doctor.h"
#include "output/print.h"

static int refuse_word(struct mb_arena *arena, const char *usage, const char *word,
                       struct mb_err *err)
{
    return mb_usage_fail(err, usage, mb_arena_format(arena, "unexpected argument \"%s\"", word));
}

int classes_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] = "usage: mapbox classes [CLASS]\n\n"
                                "Lists the classes, their parameters, and what each grants.\n";
    if (mb_asks_for_help(words[0]))
        return mb_usage_print(usage);
    if (words[0] != NULL && words[1] != NULL)
        return refuse_word(arena, usage, words[1], err);
    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    return mb_classes_print(arena, &dirs, words[0], stdout, err);
}

int init_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] =
        "usage: mapbox init\n\n"
        "Writes a commented ~/.mapcap that keeps the defaults. Never overwrites one.\n";
    if (words[0] != NULL)
        return mb_asks_for_help(words[0]) ? mb_usage_print(usage)
                                          : refuse_word(arena, usage, *words, err);
    struct mb_dirs dirs;
    MB_TRY(mb_dirs_find(arena, NULL, &dirs, err));
    if (dirs.home == NULL)
        return mb_fail(err, MB_NOWHERE, "there is no home directory to write in; set HOME");
    const char *path = mb_path_join(arena, dirs.home, ".mapcap");
    MB_TRY(mb_mapcap_create(path, err));
    mb_print(stdout, MB_PLAIN, "Wrote %s.\n", path);
    if (dirs.mapcap != NULL)
        mb_say(stderr, "while MAPBOX_MAPCAP is set, %s is read instead", dirs.mapcap);
    return 0;
}

int doctor_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] =
        "usage: mapbox doctor [--json]\n\n"
        "Says what this kernel offers, which engine that gives, and how to get the\n"
        "faster one. See mapbox-doctor(1).\n\n"
        "Options:\n"
        "      --json  print the same as JSON\n";
    static const struct mb_option table[] = {{'j', 0, "json"}, {0}};
    struct mb_option_reader reader = {table, words};
    bool json = false;
    for (int key; (key = mb_option_next(&reader)) != MB_OPTION_END; json = true)
        if (key < 0)
            return key == MB_OPTION_HELP ? mb_usage_print(usage)
                                         : refuse_word(arena, usage, reader.word, err);
    if (reader.words[0] != NULL)
        return refuse_word(arena, usage, reader.words[0], err);
    struct mb_checkup checkup = mb_checkup_make(arena);
    if (json)
        MB_TRY(mb_checkup_print_json(&checkup, stdout, err));
    else
        mb_checkup_print(&checkup, stdout);
    return checkup.engine != NULL ? 0 : MB_EXIT_ERROR;
}
