#include "core/monitor/mention.h"

#include "base/text.h"

#include <ctype.h>

static bool continues_name(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c > 127 || (c != '\0' && strchr("._-", c));
}

/* Could a path start at `at`? An option's letters may come first, or one letter of a script. */
static bool starts_name(const char *word, const char *at)
{
    const char *start = at;
    while (start > word && isalpha((unsigned char)start[-1]))
        start--;
    if (start == word + 1 && word[0] == '-')
        return true;
    bool after_command = at - start == 1 && *at == '/';
    return (start == at || after_command) &&
           (start == word || (!continues_name(start[-1]) && start[-1] != '/'));
}

/* What follows the next place, from `from` on, where `name` starts a path; or NULL. */
static const char *after_next(const char *word, const char *from, const char *name)
{
    for (const char *at = from; (at = strstr(at, name)) != NULL; at++)
        if (starts_name(word, at))
            return at + strlen(name);
    return NULL;
}

bool mb_mentions_as_argument(const char *const *argv, const char *name)
{
    while (*++argv != NULL) {
        if (!mb_ends_with(*argv, name))
            continue;
        size_t before = strlen(*argv) - strlen(name);
        if (before == 0 || strchr("=@", (*argv)[before - 1]) != NULL)
            return true;
    }
    return false;
}

bool mb_mentions(const char *const *argv, const char *name)
{
    while (name[0] != '\0' && *++argv != NULL)
        for (const char *rest = *argv; (rest = after_next(*argv, rest, name)) != NULL;)
            if (!continues_name(*rest) && *rest != '/')
                return true;
    return false;
}

bool mb_mentions_entry(const char *const *argv, const char *directory, const char *name)
{
    while (*++argv != NULL) {
        for (const char *rest = *argv; (rest = after_next(*argv, rest, directory)) != NULL;) {
            const char *entry = rest + strspn(rest, "/");
            if (*entry == '\0' && directory[0] == '/' && name[0] != '.')
                return true;
            size_t same = 0;
            while (name[same] != '\0' && name[same] == entry[same])
                same++;
            if (entry > rest && same > 0 &&
                (entry[same] == '/' ? name[same] == '\0' : !continues_name(entry[same])))
                return true;
        }
    }
    return false;
}

bool mb_mentions_as_input(const char *const *argv, const char *path)
{
    while (*++argv != NULL) {
        for (const char *at = *argv; (at = strchr(at, '<')) != NULL;) {
            at += 1 + strspn(at + 1, " ");
            if (mb_starts_with(at, path) && !continues_name(at[strlen(path)]) &&
                at[strlen(path)] != '/')
                return true;
        }
    }
    return false;
}
