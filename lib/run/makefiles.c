#include "run/makefiles.h"

#include "base/fd.h"
#include "base/text.h"
#include "files/system.h"

#include <fcntl.h>
#include <stdlib.h>

enum { SEARCHED_BYTES = 1 << 20, WORDS_MAX = 200 };

static bool is_hidden(const struct mb_prospect *prospect, const char *directory, const char *word)
{
    char real[PATH_MAX];
    return realpath(mb_path_join(prospect->arena, directory, word), real) != NULL &&
           !mb_path_is_root(real) && !mb_system_file(real) && !mb_equal(real, "/tmp") &&
           !(mb_decide(prospect->grant.policy, real).rights & MB_READ);
}

/* Any word counts, since `TOP = ..` may be lines away from `-include $(TOP)/config.mk`. */
static const char *hidden_word(const struct mb_prospect *prospect, const char *directory, char *text)
{
    int budget = WORDS_MAX;
    for (char *word; budget > 0 && (word = strsep(&text, " \t\r\n=:,;()\"'*")) != NULL;) {
        /* A variable before it, as in $(CURDIR)/../x, is taken for the directory. */
        word += mb_starts_with(word, "/..");
        if (word[0] != '/' && !mb_starts_with(word, ".."))
            continue;
        budget--;
        if (is_hidden(prospect, directory, word))
            return mb_copy(prospect->arena, word);
    }
    return NULL;
}

static const char *search(const struct mb_prospect *prospect, const char *directory, const char *name)
{
    const char *path = mb_path_join(prospect->arena, directory, name), *word = NULL;
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    MB_OWNED_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    size_t size = status.st_size < SEARCHED_BYTES ? (size_t)status.st_size : SEARCHED_BYTES;
    char *text = mb_heap(size + 1, 1);
    if (fd >= 0 && read(fd, text, size) > 0 &&
        (strstr(text, "-include") || strstr(text, "sinclude") || strstr(text, "(wildcard")))
        word = hidden_word(prospect, directory, text);
    free(text);
    return word ? mb_format(prospect->arena, "%s may look for %s, which is hidden", path, word) : NULL;
}

const char *mb_makefile_looks_outside(const struct mb_prospect *prospect)
{
    static const char *const usual[] = {"GNUmakefile", "makefile", "Makefile"};
    const struct mb_box *box = &prospect->choice.box;
    if (!box->traits.view || box->home == NULL || prospect->command.cwd == NULL)
        return NULL;
    const char *directory = mb_path_join(prospect->arena, prospect->command.cwd, box->home->path);
    for (const char *const *word = prospect->command.argv + 1; *word != NULL; word++)
        if (mb_equal(*word, "install") || mb_equal(*word, "uninstall"))
            return "an installation is likely to be refused a file, which the monitor can name";
    const char *why = NULL;
    for (size_t i = 0; i < MB_COUNT(usual) && why == NULL; i++)
        why = search(prospect, directory, usual[i]);
    MB_EACH(line, &box->paths)
        if (why == NULL && line->allow && line->name.origin == MB_ARGUMENT)
            why = search(prospect, directory, line->name.path);
    return why;
}
