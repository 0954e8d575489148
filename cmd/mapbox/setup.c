/* mapbox classes, mapbox init and mapbox doctor */
#include "commands.h"

#include "base/text.h"
#include "inspect/doctor/doctor.h"
#include "output/print.h"

static int refuse_word(struct mb_arena *arena, const char *usage, const char *word,
                       struct mb_err *err)
{
    return fail_usage(err, usage, mb_arena_format(arena, "unexpected argument \"%s\"", word));
}

int classes_main(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    static const char usage[] = "usage: mapbox classes [CLASS]\n\n"
                                "Lists the classes, their parameters, and what each grants.\n";
    if (asks_for_help(words[0]))
        return print_usage(usage);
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
        return asks_for_help(words[0]) ? print_usage(usage)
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
    bool json = words[0] != NULL && mb_equal(words[0], "--json");
    words += json;
    if (words[0] != NULL)
        return asks_for_help(words[0]) ? print_usage(usage)
                                       : refuse_word(arena, usage, *words, err);
    struct mb_checkup checkup = mb_checkup_make(arena);
    if (json)
        MB_TRY(mb_checkup_print_json(&checkup, stdout, err));
    else
        mb_checkup_print(&checkup, stdout);
    return checkup.engine != NULL ? 0 : MB_EXIT_ERROR;
}
