/* The confined program: makes the calls on its standard input, and prints how each one ended.
 *
 * A call is four fields, each ended by a NUL: its name, a path, a second path or a text, and a
 * number. A path "@N/REST" is REST, taken from the directory held in slot N. A result is "ok" and
 * what was learnt, or the name of an errno, and ends with a NUL. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLOTS = 10, FIELDS = 4 };

struct name {
    int at;
    const char *path;
};

struct call {
    struct name first, second;
    int number;
};

static int slots[SLOTS];
static char learnt[PATH_MAX];

static int closing(int fd, long result)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return (int)result;
}

/* Reads what it can, and then writes the text if it can. */
static int do_open(const struct call *call)
{
    int fd = openat(call->first.at, call->first.path, call->number, 0644);
    if (fd < 0)
        return fd;
    if (pread(fd, learnt, sizeof learnt - 1, 0) < 0 && errno != EBADF && errno != EISDIR)
        return closing(fd, -1);
    const char *text = call->second.path;
    return closing(fd, call->number & O_ACCMODE ? write(fd, text, strlen(text)) : 0);
}

static int do_hold(const struct call *call)
{
    int fd = openat(call->first.at, call->first.path, call->number | O_DIRECTORY);
    if (fd >= 0)
        slots[call->second.path[0] - '0'] = fd;
    return fd;
}

static int do_stat(const struct call *call)
{
    struct stat status;
    if (fstatat(call->first.at, call->first.path, &status, call->number) < 0)
        return -1;
    if (S_ISREG(status.st_mode))
        return snprintf(learnt, sizeof learnt, "file %o size=%ld links=%ld",
                        status.st_mode & ALLPERMS, (long)status.st_size, (long)status.st_nlink);
    if (S_ISDIR(status.st_mode))
        return snprintf(learnt, sizeof learnt, "directory %o", status.st_mode & ALLPERMS);
    return snprintf(learnt, sizeof learnt, "%s", S_ISLNK(status.st_mode) ? "link" : "special");
}

static int do_access(const struct call *call)
{
    return faccessat(call->first.at, call->first.path, call->number, 0);
}

static int do_readlink(const struct call *call)
{
    return (int)readlinkat(call->first.at, call->first.path, learnt, sizeof learnt - 1);
}

static int do_list(const struct call *call)
{
    struct dirent **entries;
    int count = scandirat(call->first.at, call->first.path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        size_t used = strlen(learnt);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            snprintf(learnt + used, sizeof learnt - used, "%s/", name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count;
}

static int do_mkdir(const struct call *call)
{
    return mkdirat(call->first.at, call->first.path, 0755);
}

static int do_rmdir(const struct call *call)
{
    return unlinkat(call->first.at, call->first.path, AT_REMOVEDIR);
}

static int do_unlink(const struct call *call)
{
    return unlinkat(call->first.at, call->first.path, 0);
}

static int do_rename(const struct call *call)
{
    return renameat2(call->first.at, call->first.path, call->second.at, call->second.path,
                     (unsigned)call->number);
}

static int do_link(const struct call *call)
{
    return linkat(call->first.at, call->first.path, call->second.at, call->second.path,
                  call->number);
}

static int do_symlink(const struct call *call)
{
    return symlinkat(call->second.path, call->first.at, call->first.path);
}

static int do_chmod(const struct call *call)
{
    return fchmodat(call->first.at, call->first.path, (mode_t)call->number, 0);
}

static int do_truncate(const struct call *call)
{
    return truncate(call->first.path, call->number);
}

/* No file of a tree is a program, so ENOEXEC means that the box let it run. */
static int do_exec(const struct call *call)
{
    char *const words[] = {"program", NULL};
    execv(call->first.path, words);
    return errno == ENOEXEC ? 0 : -1;
}

static int do_chdir(const struct call *call)
{
    return call->first.at == AT_FDCWD ? chdir(call->first.path) : fchdir(call->first.at);
}

static int do_getcwd(const struct call *call)
{
    (void)call;
    return getcwd(learnt, sizeof learnt) != NULL ? 0 : -1;
}

static int perform(const char *name, const struct call *call)
{
    static const struct {
        const char *name;
        int (*perform)(const struct call *call);
    } known[] = {
        {"open", do_open},     {"hold", do_hold},         {"stat", do_stat},
        {"access", do_access}, {"readlink", do_readlink}, {"list", do_list},
        {"mkdir", do_mkdir},   {"rmdir", do_rmdir},       {"unlink", do_unlink},
        {"rename", do_rename}, {"link", do_link},         {"symlink", do_symlink},
        {"chmod", do_chmod},   {"truncate", do_truncate}, {"exec", do_exec},
        {"chdir", do_chdir},   {"getcwd", do_getcwd},
    };
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].perform(call);
    errno = ENOSYS;
    return -1;
}

static struct name name_of(const char *text)
{
    return text[0] == '@' ? (struct name){slots[text[1] - '0'], text + strlen("@N/")}
                          : (struct name){AT_FDCWD, text};
}

int main(void)
{
    static char *fields[FIELDS];
    size_t rooms[FIELDS] = {0};
    memset(slots, -1, sizeof slots);
    for (;;) {
        for (int i = 0; i < FIELDS; i++)
            if (getdelim(&fields[i], &rooms[i], '\0', stdin) <= 0)
                return 0;
        memset(learnt, 0, sizeof learnt);
        struct call call = {name_of(fields[1]), name_of(fields[2]),
                            (int)strtol(fields[3], NULL, 10)};
        if (perform(fields[0], &call) < 0)
            printf("%s%c", strerrorname_np(errno), '\0');
        else
            printf("ok %s%c", learnt, '\0');
    }
}
