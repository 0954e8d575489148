#include "cli/run/variables.h"

#include "base/bytes.h"
#include "base/fd.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>

enum { MAKEFILE_BYTES_MAX = 4 << 20, RECIPE_BYTES_MAX = 2048 };

static const char name_letters[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

static bool is_set_in(const char *const *words, const char *name)
{
    for (; *words != NULL; words++)
        if (mb_starts_with(*words, name) && (*words)[strlen(name)] == '=')
            return true;
    return false;
}

/* Shells set these for themselves, and the rest are addressed to mapbox. */
static bool is_routine(const char *name)
{
    static const char *const names[] = {"_", "PWD", "OLDPWD", "SHLVL", "SHELL"};
    for (size_t i = 0; i < MB_COUNT(names); i++)
        if (mb_equal(name, names[i]))
            return true;
    return mb_starts_with(name, "MAPBOX_");
}

static mb_strings dropped_names(const struct mb_run_spec *spec)
{
    mb_strings names = {0};
    for (char **entry = environ; spec->grant.environment.count > 0 && *entry != NULL; entry++) {
        size_t length = strspn(*entry, name_letters);
        const char *name = mb_arena_copy_bytes(spec->arena, *entry, length);
        if (length > 0 && (*entry)[length] == '=' && (*entry)[length + 1] != '\0' &&
            !is_routine(name) && !is_set_in(spec->grant.environment.items, name))
            MB_PUSH(spec->arena, &names, name);
    }
    if (names.count > 0)
        mb_text_sort(names.items, names.count);
    return names;
}

void mb_variables_list_dropped(const struct mb_run_spec *spec)
{
    mb_strings names = dropped_names(spec);
    MB_SCOPED_BYTES(list);
    MB_EACH(name, &names) {
        mb_bytes_add(&list, " ", 1);
        mb_bytes_add(&list, *name, strlen(*name));
    }
    if (names.count > 0)
        mb_say(stderr, "variables not passed:%s; to pass one: --env NAME", mb_bytes_text(&list));
}

/* The value of an option such as -C, or --directory, if `*word` is that option; else NULL. */
static const char *option_value(const char *const *word, const char *letter, const char *name)
{
    if (mb_equal(*word, letter) || mb_equal(*word, name))
        return word[1];
    if (mb_starts_with(*word, name) && (*word)[strlen(name)] == '=')
        return *word + strlen(name) + 1;
    return mb_starts_with(*word, letter) ? *word + strlen(letter) : NULL;
}

static bool add_file(struct mb_bytes *text, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    MB_OWNED_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    mb_bytes_add(text, "\n", 1);
    return fd >= 0 && mb_bytes_read(text, fd, MAKEFILE_BYTES_MAX) == 0;
}

/* Adds make's arguments and its makefiles, each on a new line. */
static void read_make_input(struct mb_arena *arena, const char *const *argv, struct mb_bytes *text)
{
    static const char *const defaults[] = {"GNUmakefile", "makefile", "Makefile"};
    const char *directory = ".", *value;
    mb_strings files = {0};
    for (const char *const *word = argv + 1; *word != NULL; word++) {
        mb_bytes_add(text, "\n", 1);
        mb_bytes_add(text, *word, strlen(*word));
        if ((value = option_value(word, "-C", "--directory")) != NULL)
            directory = mb_path_join(arena, directory, value);
        else if ((value = option_value(word, "-f", "--file")) != NULL)
            MB_PUSH(arena, &files, value);
    }
    MB_EACH(file, &files)
        (void)add_file(text, mb_path_join(arena, directory, *file));
    for (size_t i = 0; files.count == 0 && i < MB_COUNT(defaults); i++)
        if (add_file(text, mb_path_join(arena, directory, defaults[i])))
            return;
}

static bool comes_after(const char *text, const char *place, const char *opening)
{
    size_t length = strlen(opening);
    return (size_t)(place - text) >= length && memcmp(place - length, opening, length) == 0;
}

/* Is `place` a shell's $$NAME, which an earlier command of that recipe line has set? */
static bool is_shell_local(const char *text, const char *place, const char *name)
{
    static const char *const setters[] = {"for ", "read ", "read -r "};
    if (!comes_after(text, place, "$$") && !comes_after(text, place, "$${"))
        return false;
    bool separated = false;
    for (const char *at = place - 1;
         at > text && (*at != '\n' || at[-1] == '\\') && place - at < RECIPE_BYTES_MAX; at--) {
        separated = separated || *at == ';' || *at == '&';
        if (!separated || !mb_starts_with(at, name) || strchr(" \t@;(", at[-1]) == NULL)
            continue;
        char next = at[strlen(name)];
        if (next == '=')
            return true;
        for (size_t i = 0; (next == ' ' || next == ';') && i < MB_COUNT(setters); i++)
            if (comes_after(text, at, setters[i]))
                return true;
    }
    return false;
}

/* Does the text expand or test the variable, and not give it a value of its own? */
static bool takes_from_environment(const char *text, const char *name)
{
    static const char *const openings[] = {"$(", "${", "$$", "ifdef ", "ifndef "};
    bool used = false;
    for (const char *place = text; (place = strstr(place, name)) != NULL; place++) {
        const char *after = place + strlen(name);
        if (isalnum((unsigned char)*after) || *after == '_' || is_shell_local(text, place, name))
            continue;
        after += strspn(after, " \t");
        if (comes_after(text, place, "\n") && after[strspn(after, ":")] == '=')
            return false;
        for (size_t i = 0; i < MB_COUNT(openings); i++)
            used = used || comes_after(text, place, openings[i]);
    }
    return used;
}

bool mb_variables_warn_used(const struct mb_run_spec *spec)
{
    const char *program = mb_path_base(spec->command.argv[0]);
    if (!mb_equal(program, "make") && !mb_equal(program, "gmake"))
        return false;
    MB_SCOPED_BYTES(text);
    read_make_input(spec->arena, spec->command.argv, &text);
    mb_strings names = dropped_names(spec);
    bool any = false;
    MB_EACH(name, &names) {
        if (!takes_from_environment(mb_bytes_text(&text), *name))
            continue;
        mb_say(stderr,
               "the makefile uses %s, which its box does not pass; to pass it: --env %s; "
               "to do without: --env %s=",
               *name, *name, *name);
        any = true;
    }
    return any;
}
