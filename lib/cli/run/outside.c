#include "cli/run/outside.h"

#include "base/fd.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "cli/run/makefiles.h"
#include "cli/run/shorthands.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { WORDS_MAX = 500, ENTRIES_MAX = 2000, SEEN_MAX = 64 };

struct scan {
    const struct mb_run_spec *spec;
    const char *directory;
    int budget; /* how many more names may be looked up */
    const char *seen[SEEN_MAX];
    const char *link;
};

static bool is_hidden(const struct mb_run_spec *spec, const char *real)
{
    return !mb_path_is_root(real) && !mb_system_file(real) &&
           !(mb_decide(spec->grant.policy, real).rights & MB_READ);
}

static bool is_hidden_name(const struct scan *scan, const char *word)
{
    struct mb_arena *arena = scan->spec->arena;
    char real[PATH_MAX];
    const char *path = mb_path_join(arena, scan->directory, word);
    /* A name above the build that is not there yet may be an output. */
    if (realpath(path, real) == NULL &&
        (word[0] == '/' || realpath(mb_path_parent(arena, path), real) == NULL))
        return false;
    /* These are the scratch space, or only the end of a name such as ${prefix}/var. */
    bool usual = mb_equal(real, "/tmp") || mb_equal(real, "/var/tmp") || mb_equal(real, "/run") ||
                 mb_system_directory(real);
    return is_hidden(scan->spec, real) && (word[0] != '/' || !usual);
}

/* Generated makefiles repeat a few names thousands of times. */
static bool is_new(struct scan *scan, const char *word)
{
    const char **slot = &scan->seen[mb_text_hash(0, word, strlen(word)) % SEEN_MAX];
    if (*slot != NULL && mb_equal(*slot, word))
        return false;
    *slot = word;
    return true;
}

static bool is_hidden_program(const struct mb_run_spec *spec, const char *name)
{
    for (const char *rest = spec->dirs.search; *rest != '\0'; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        const char *path = mb_arena_format(spec->arena, "%.*s/%s", length, rest, name);
        rest += length;
        if (access(path, X_OK) == 0)
            return is_hidden(spec, path);
    }
    return false;
}

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words != NULL && !mb_equal(word, *words))
        words++;
    return *words != NULL;
}

/* The hidden program that a search of PATH for `name` would miss. If the name is not spelt out,
 * it may be any of a toolchain's. */
static const char *missed_program(const struct mb_run_spec *spec, const char *name)
{
    static const char *const usual[] = {"cc",      "gcc",   "c++",        "g++",     "clang",
                                        "clang++", "ld",    "as",         "ar",      "gfortran",
                                        "cmake",   "rustc", "pkg-config", "python3", "go"};
    if (isalnum((unsigned char)name[0]))
        return is_hidden_program(spec, name) ? name : NULL;
    for (size_t i = 0; i < MB_COUNT(usual); i++)
        if (is_hidden_program(spec, usual[i]))
            return usual[i];
    return NULL;
}

/* Any word counts, since `TOP = ..` may be lines away from `-include $(TOP)/config.mk`. */
static const char *scan_line(struct scan *scan, char *line)
{
    static const char *const finders[] = {"which", "command", "type", "hash", NULL};
    static const char *const configurers[] = {"cmake", "CMAKE", "meson", "configure", "PATH", NULL};
    struct mb_arena *arena = scan->spec->arena;
    bool sought = false; /* the next word is the name of a program */
    for (char *word;
         scan->budget > 0 && (word = strsep(&line, " \t\r=:,;(){}<>\"'`*@|&")) != NULL;) {
        const char *name = NULL;
        if (sought && word[0] != '\0' && word[0] != '-')
            name = word;
        else if (is_one_of(mb_path_base(word), configurers))
            name = "$";
        sought = (sought && name == NULL) || is_one_of(word, finders);
        if (name != NULL && is_new(scan, name) && scan->budget-- > 0 &&
            (name = missed_program(scan->spec, name)) != NULL)
            return mb_arena_format(arena, "may search PATH for %s, which is hidden", name);
        word += word[0] == '-' && isalpha((unsigned char)word[1]) ? 2 : 0; /* as in -I../include */
        /* A variable before it, as in $(CURDIR)/../x, is taken for the directory. */
        word += mb_starts_with(word, "/..");
        if ((word[0] == '/' ? !mb_system_file(word)
                            : mb_equal(word, "..") || strstr(word, "../")) &&
            is_new(scan, word) && scan->budget-- > 0 && is_hidden_name(scan, word))
            return mb_arena_format(arena, "names %s, which is hidden", word);
    }
    return NULL;
}

static const char *scan_words(struct scan *scan, const char *const *words)
{
    const char *sign = NULL;
    for (; *words != NULL && sign == NULL; words++)
        if (!mb_starts_with(*words, "PATH=") && !mb_starts_with(*words, "HOME=") &&
            !mb_starts_with(*words, "PWD=") && !mb_starts_with(*words, "TMPDIR="))
            sign = scan_line(scan, mb_arena_copy(scan->spec->arena, *words));
    return sign;
}

static const char *find_in_settings(const struct mb_run_spec *spec, const char *directory)
{
    struct scan scan = {spec, directory, WORDS_MAX};
    const char *sign = scan_words(&scan, spec->grant.environment.items);
    /* The value of -C or -f is granted already, and does not start at `directory`. */
    for (const char *const *word = spec->command.argv + 1; *word != NULL && sign == NULL; word++)
        if (strchr(*word, '=') != NULL && !mb_starts_with(*word, "--directory"))
            sign = scan_line(&scan, mb_arena_copy(spec->arena, *word));
    return sign ? mb_arena_format(spec->arena, "an argument or a variable %s", sign) : NULL;
}

static int check_link(void *context, const struct dirent *entry)
{
    struct scan *scan = context;
    char real[PATH_MAX];
    if (scan->budget-- == 0)
        return -E2BIG;
    if (entry->d_type != DT_LNK ||
        realpath(mb_path_join(scan->spec->arena, scan->directory, entry->d_name), real) == NULL ||
        !is_hidden(scan->spec, real))
        return 0;
    scan->link = mb_arena_copy(scan->spec->arena, entry->d_name);
    return -EEXIST;
}

static const char *find_in_makefile(const struct mb_run_spec *spec, const char *directory,
                                    char *text)
{
    struct scan scan = {spec, directory, WORDS_MAX};
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        const char *sign = line[strspn(line, " \t")] != '#' ? scan_line(&scan, line) : NULL;
        if (sign != NULL)
            return sign;
    }
    MB_OWNED_FD fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    scan.budget = ENTRIES_MAX;
    return fd >= 0 && mb_dir_list(fd, check_link, &scan) == -EEXIST
               ? mb_arena_format(spec->arena, "lies beside %s, a link to a hidden file", scan.link)
               : NULL;
}

const char *mb_outside_find_sign(const struct mb_run_spec *spec)
{
    if (!mb_is_build(spec))
        return NULL;
    const char *sign = find_in_settings(spec, mb_build_directory(spec));
    return sign != NULL ? sign : mb_makefile_search(spec, find_in_makefile);
}

/* The first hidden file that `pattern` matches, if only its last component has wildcards. */
static const char *hidden_match(const struct mb_run_spec *spec, const char *directory,
                                const char *pattern)
{
    struct mb_arena *arena = spec->arena;
    const char *path = mb_path_join(arena, directory, pattern);
    char place[PATH_MAX];
    mb_strings names = {0};
    if (strpbrk(mb_path_base(path), "*?[") == NULL ||
        realpath(mb_path_parent(arena, path), place) == NULL || !is_hidden(spec, place))
        return NULL;
    MB_OWNED_FD fd = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || mb_dir_names(arena, fd, &names) < 0)
        return NULL;
    MB_EACH(name, &names) {
        const char *match = mb_path_join(arena, place, *name);
        if (fnmatch(mb_path_base(path), *name, FNM_PERIOD) == 0 && is_hidden(spec, match) &&
            !(mb_decide(spec->grant.policy, match).denied & MB_READ))
            return match;
    }
    return NULL;
}

static const char *find_hidden_match(const struct mb_run_spec *spec, const char *directory,
                                     char *text)
{
    int budget = WORDS_MAX;
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        /* A recipe may never have run. */
        if (line[0] == '\t' || line[strspn(line, " ")] == '#' ||
            (!strstr(line, "(wildcard") && !mb_starts_with(line, "-include")))
            continue;
        for (char *word; (word = strsep(&line, " \t\r,()")) != NULL;) {
            word += mb_starts_with(word, "/..");
            const char *match = mb_starts_with(word, "../") && budget-- > 0
                                    ? hidden_match(spec, directory, word)
                                    : NULL;
            if (match == NULL)
                continue;
            struct mb_loss loss = {MB_LOSS_REFUSED, MB_READ};
            snprintf(loss.path, sizeof loss.path, "%s", match);
            return mb_arena_format(
                spec->arena,
                "has %s, which matches %s, which its box does not grant; to allow it: %s", word,
                match,
                mb_shortest_option(spec->arena, mb_loss_rule(spec->arena, &loss),
                                   spec->selected.may_exec));
        }
    }
    return NULL;
}

bool mb_outside_warn_matched(const struct mb_run_spec *spec)
{
    const char *warning = mb_is_build(spec) ? mb_makefile_search(spec, find_hidden_match) : NULL;
    if (warning != NULL)
        mb_say(stderr, "%s", warning);
    return warning != NULL;
}
