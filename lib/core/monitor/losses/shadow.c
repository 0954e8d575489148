#include "core/monitor/losses/shadow.h"

#include "base/text.h"
#include "core/monitor/losses/loss.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

enum { VARIABLES_MAX = 4096, SEARCH_MAX = 8 * PATH_MAX };

/* The address of one of the strings in the exec's argument `which`; 0 at the end. */
static uint64_t string_at(const struct mb_stop *stop, char which, size_t index)
{
    uint64_t address;
    return mb_peek(stop, mb_arg(stop, which) + index * sizeof address, &address, sizeof address) < 0
               ? 0
               : address;
}

/* Shells, make and execvp(3) leave the bare name that they searched for in argv[0]. */
static bool was_searched(const struct mb_stop *stop, const char *name)
{
    char first[NAME_MAX + 1];
    return mb_peek_text(stop, string_at(stop, 'a', 0), first, sizeof first) == 0 &&
           mb_equal(first, name);
}

/* The task may have set a PATH of its own. */
static bool read_search(const struct mb_stop *stop, char search[SEARCH_MAX])
{
    char start[sizeof "PATH=" - 1];
    uint64_t address;
    for (size_t i = 0; i < VARIABLES_MAX && (address = string_at(stop, 'b', i)) != 0; i++)
        if (mb_peek(stop, address, start, sizeof start) == 0 &&
            memcmp(start, "PATH=", sizeof start) == 0)
            return mb_peek_text(stop, address + sizeof start, search, SEARCH_MAX) == 0;
    return false;
}

static bool stat_real(const struct mb_stop *stop, const char *path, struct stat *status)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    MB_OWNED_FD fd =
        mb_checked(syscall(SYS_openat2, stop->task->cell->ground->root, path, &how, sizeof how));
    return fd >= 0 && fstat(fd, status) == 0;
}

/* Would the real file `candidate` have run, and as something other than `found`? */
static bool is_other_program(const struct mb_stop *stop, const char *candidate,
                             const struct mb_found *found)
{
    struct stat status;
    if (!stat_real(stop, candidate, &status) || !S_ISREG(status.st_mode) ||
        !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return false;
    if (!mb_same_file(&status, &found->spot.status))
        return true;
    /* A virtual environment's python is a link to the system's, and goes by where the link is. */
    char marker[PATH_MAX];
    int length = (int)(mb_path_base(candidate) - candidate);
    return snprintf(marker, sizeof marker, "%.*s../pyvenv.cfg", length, candidate) < PATH_MAX &&
           stat_real(stop, marker, &status);
}

/* Finds the first program on `search`, before `path`, that the box keeps from running. */
static bool find_shadow(const struct mb_stop *stop, const char *search, const char *path,
                        const struct mb_found *found, char shadow[PATH_MAX])
{
    const char *name = mb_path_base(path);
    bool any = false;
    for (const char *rest = search; *rest != '\0'; rest += *rest == ':') {
        char candidate[PATH_MAX];
        size_t length = strcspn(rest, ":");
        int size = snprintf(candidate, sizeof candidate, "%.*s/%s", (int)length, rest, name);
        rest += length;
        if (mb_equal(candidate, path))
            return any;
        if (any || size >= PATH_MAX || length == 0 || candidate[0] != '/' ||
            !is_other_program(stop, candidate, found))
            continue;
        MB_SCOPED_FOUND(seen);
        seen.spot.verdict = (struct mb_verdict){0};
        bool runs = mb_resolve(stop, AT_FDCWD, candidate, MB_FOLLOW, &seen) == 0 &&
                    seen.spot.verdict.rights & MB_EXEC;
        /* A deny rule is the user's own wish. */
        if (runs || seen.spot.verdict.denied & MB_EXEC)
            return false;
        memcpy(shadow, candidate, (size_t)size + 1);
        any = true;
    }
    return false;
}

/* Does `search` come to the directory of the file `first`, and before that of `second`? */
static bool comes_before(const char *search, const char *first, const char *second)
{
    const char *const files[] = {first, second};
    for (const char *rest = search; *rest != '\0'; rest += *rest == ':') {
        size_t length = strcspn(rest, ":");
        for (size_t i = 0; i < MB_COUNT(files); i++)
            if ((size_t)(mb_path_base(files[i]) - files[i]) == length + 1 &&
                memcmp(rest, files[i], length) == 0)
                return i == 0;
        rest += length;
    }
    return false;
}

int mb_refuse_shadowed(const struct mb_stop *stop, const char *path, const struct mb_found *found)
{
    char search[SEARCH_MAX], shadow[PATH_MAX];
    const struct mb_charge *charge = stop->monitor->charge;
    /* Only the user's PATH is looked in, or a program could probe any hidden directory. */
    if (!charge->notes_losses || !find_shadow(stop, charge->places->search, path, found, shadow) ||
        !was_searched(stop, mb_path_base(path)))
        return 0;
    if (read_search(stop, search) && !comes_before(search, shadow, path))
        return 0;
    mb_lose(stop, MB_LOSS_REFUSED, shadow, MB_READ | MB_EXEC);
    return -EACCES;
}
