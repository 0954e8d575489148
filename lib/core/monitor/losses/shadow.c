#include "core/monitor/losses/shadow.h"

#include "base/compat.h"
#include "base/text.h"
#include "core/monitor/losses/freeze.h"
#include "core/monitor/losses/loss.h"

#include <fcntl.h>
#include <sys/syscall.h>

enum { VARIABLES_MAX = 4096, SEARCH_MAX = 8 * PATH_MAX };

/* The address of one of the strings in the exec's argument `which`; 0 at the end. */
static uint64_t string_at(const struct mb_syscall_req *req, enum mb_arg which, size_t index)
{
    uint64_t address;
    return mb_task_read(req, mb_syscall_arg(req, which) + index * sizeof address, &address,
                        sizeof address) < 0
               ? 0
               : address;
}

/* Shells, make and execvp(3) leave the bare name that they searched for in argv[0]. */
static bool was_searched(const struct mb_syscall_req *req, const char *name)
{
    char first[NAME_MAX + 1];
    return mb_task_read_text(req, string_at(req, ARG_ARGV, 0), first, sizeof first) == 0 &&
           mb_equal(first, name);
}

/* The task may have set a PATH of its own. */
static bool read_search(const struct mb_syscall_req *req, char search[SEARCH_MAX])
{
    char start[sizeof "PATH=" - 1];
    uint64_t address;
    for (size_t i = 0; i < VARIABLES_MAX && (address = string_at(req, ARG_ENVP, i)) != 0; i++)
        if (mb_task_read(req, address, start, sizeof start) == 0 &&
            memcmp(start, "PATH=", sizeof start) == 0)
            return mb_task_read_text(req, address + sizeof start, search, SEARCH_MAX) == 0;
    return false;
}

static bool stat_real(const struct mb_syscall_req *req, const char *path, struct stat *status)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    MB_OWNED_FD fd =
        mb_checked(syscall(SYS_openat2, req->task->domain->vfs->root, path, &how, sizeof how));
    return fd >= 0 && fstat(fd, status) == 0;
}

/* Would the real file `candidate` have run, and as something other than `found`? */
static bool is_other_program(const struct mb_syscall_req *req, const char *candidate,
                             const struct stat *found)
{
    struct stat status;
    if (!stat_real(req, candidate, &status) || !S_ISREG(status.st_mode) ||
        !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return false;
    if (!mb_same_file(&status, found))
        return true;
    /* A virtual environment's python is a link to the system's, and goes by where the link is. */
    char marker[PATH_MAX];
    int length = (int)(mb_path_base(candidate) - candidate);
    return snprintf(marker, sizeof marker, "%.*s../pyvenv.cfg", length, candidate) < PATH_MAX &&
           stat_real(req, marker, &status);
}

/* Finds the first program on `search`, before `path`, that the box keeps from running. */
static bool find_shadow(const struct mb_syscall_req *req, const char *search, const char *path,
                        const struct mb_lookup *lookup, char shadow[PATH_MAX])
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
            !is_other_program(req, candidate, &lookup->vnode.status))
            continue;
        MB_SCOPED_LOOKUP(seen);
        seen.vnode.verdict = (struct mb_verdict){0};
        bool runs = mb_path_walk(req, AT_FDCWD, candidate, MB_FOLLOW, &seen) == 0 &&
                    seen.vnode.verdict.rights & MB_EXEC;
        /* A deny rule is the user's own wish. */
        if (runs || seen.vnode.verdict.denied & MB_EXEC)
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

void mb_shadow_note_search(const struct mb_syscall_req *req, const char *path)
{
    char usual[PATH_MAX];
    struct stat found = {0};
    snprintf(usual, sizeof usual, "/usr/bin/%s", mb_path_base(path));
    (void)stat_real(req, usual, &found);
    if (!is_other_program(req, path, &found))
        return;
    mb_loss_note(req, MB_LOSS_REFUSED, path, MB_READ | MB_EXEC);
    mb_freeze_start(req);
}

static bool was_noted(const struct mb_losses *losses, const char *path)
{
    for (unsigned i = 0; i < losses->count; i++)
        if (losses->items[i].rights & MB_EXEC && mb_equal(losses->items[i].path, path))
            return true;
    return false;
}

int mb_shadow_refuse(const struct mb_syscall_req *req, const char *path,
                     const struct mb_lookup *lookup)
{
    char search[SEARCH_MAX], shadow[PATH_MAX];
    const struct mb_monitor_settings *settings = req->monitor->settings;
    /* Only the user's PATH is looked in, or a program could probe any hidden directory. */
    if (!settings->notes_losses ||
        !find_shadow(req, settings->dirs->search, path, lookup, shadow) ||
        !(was_searched(req, mb_path_base(path)) || was_noted(settings->losses, shadow)))
        return 0;
    if (read_search(req, search) && !comes_before(search, shadow, path))
        return 0;
    mb_loss_note(req, MB_LOSS_REFUSED, shadow, MB_READ | MB_EXEC);
    return -EACCES;
}
