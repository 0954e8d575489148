#include "cli/run/copies.h"

#include "base/fd.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "cli/run/makefiles.h"

#include <fcntl.h>

enum { WORDS_MAX = 200, NAMES_MAX = 50000 };

/* The first word of the value that `text` first gives to the variable, or NULL. */
static const char *assigned(struct mb_arena *arena, const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)) != NULL; at++) {
        const char *value = at + strlen(name);
        value += strspn(value, " \t:?");
        if (*value != '=' || (at > text && strchr(" \t\n@;(", at[-1]) == NULL))
            continue;
        value += 1 + strspn(value + 1, " \t\"'");
        return mb_arena_copy_bytes(arena, value, strcspn(value, " \t\r\n;\"'"));
    }
    return NULL;
}

/* Expands a variable of make's or the shell's at the start of `word`, as far as it can. */
static const char *expand(const struct mb_run_spec *spec, const char *text, const char *word)
{
    for (int depth = 0; word[0] == '$' && depth < 4; depth++) {
        const char *start = word + strspn(word, "$({"), *value = NULL;
        size_t length = strcspn(start, ")}/.");
        const char *name = mb_arena_copy_bytes(spec->arena, start, length);
        for (const char *const *given = spec->command.argv + 1; *given && !value; given++)
            value = length > 0 ? assigned(spec->arena, *given, name) : NULL;
        if (length == 0 || (value == NULL && (value = assigned(spec->arena, text, name)) == NULL))
            break;
        word = mb_arena_format(spec->arena, "%s%s", value,
                               start + length + strspn(start + length, ")}"));
    }
    return word;
}

/* Adds where a line such as `cp a b /tmp; rm a` put each source that is now gone. */
static const char *add_only_copies(const struct mb_run_spec *spec, const char *directory,
                                   const char *text, char *command, const char *found)
{
    mb_strings words = {0};
    for (char *word; (word = strsep(&command, " \t@\"'")) != NULL;)
        if (word[0] != '\0' && word[0] != '-')
            MB_PUSH(spec->arena, &words, word);
    if (words.count < 3 || words.count > WORDS_MAX ||
        (!mb_equal(words.items[0], "cp") && !mb_equal(words.items[0], "install")))
        return found;
    const char *target = expand(spec, text, words.items[words.count - 1]);
    for (size_t i = 1; target[0] == '/' && i < words.count - 1; i++) {
        const char *source = expand(spec, text, words.items[i]);
        if (strlen(found) < PATH_MAX && strpbrk(source, "$*?") == NULL &&
            access(mb_path_join(spec->arena, directory, source), F_OK) < 0)
            found = mb_arena_format(spec->arena, "%s%s/%s\n", found, target, mb_path_base(source));
    }
    return found;
}

static const char *find_only_copies(const struct mb_run_spec *spec, const char *directory,
                                    char *text)
{
    const char *found = "";
    char *rest = mb_arena_copy(spec->arena, text);
    for (char *command; (command = strsep(&rest, "\n;&|")) != NULL;)
        found = add_only_copies(spec, directory, text, command, found);
    return found[0] != '\0' ? found : NULL;
}

/* This finds the copy of a file that the build itself made, and that is so not an original. */
static const char *only_copies(const struct mb_run_spec *spec)
{
    return mb_makefile_search(spec, find_only_copies);
}

static bool names_scratch(const char *text)
{
    return strstr(text, "/tmp") || strstr(text, "/dev/shm") || strstr(text, "TMPDIR") ||
           strstr(text, "mktemp");
}

static const char *find_scratch(const struct mb_run_spec *spec, const char *directory, char *text)
{
    (void)spec, (void)directory;
    return names_scratch(text) ? "" : NULL;
}

struct listing {
    struct mb_run_spec *spec;
    mb_strings directories;
    const char *directory;
};

static int note_entry(void *context, const struct dirent *entry)
{
    struct listing *listing = context;
    struct mb_run_spec *spec = listing->spec;
    if (spec->originals.count + listing->directories.count >= NAMES_MAX)
        return -E2BIG;
    const char *path = mb_path_join(spec->arena, listing->directory, entry->d_name);
    if (entry->d_type == DT_DIR && !mb_equal(entry->d_name, ".git"))
        MB_PUSH(spec->arena, &listing->directories, path);
    else if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
        MB_PUSH(spec->arena, &spec->originals, path);
    return 0;
}

/* Breadth first, so that the bound cuts off the deepest. */
static void list_originals(struct mb_run_spec *spec)
{
    struct listing listing = {spec};
    MB_EACH(line, &spec->selected.box.paths) {
        const char *path = mb_path_join(spec->arena, spec->command.cwd, line->name.path);
        struct stat status;
        if (line->allow && line->rights & MB_WRITE && !mb_system_file(path) &&
            stat(path, &status) == 0)
            MB_PUSH(spec->arena, S_ISDIR(status.st_mode) ? &listing.directories : &spec->originals,
                    path);
    }
    for (size_t i = 0; i < listing.directories.count; i++) {
        listing.directory = listing.directories.items[i];
        MB_OWNED_FD fd = open(listing.directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && mb_dir_list(fd, note_entry, &listing) == -E2BIG)
            return;
    }
}

void mb_copies_watch(struct mb_run_spec *spec)
{
    if (!mb_is_build(spec))
        return;
    bool named = false;
    for (const char *const *word = spec->command.argv + 1; *word != NULL; word++)
        named = named || names_scratch(*word);
    if (!named && mb_makefile_search(spec, find_scratch) == NULL)
        return;
    spec->find_copies = only_copies;
    list_originals(spec);
}
