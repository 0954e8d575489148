/* A world's changes as a patch in git's style. diff(1) finds the lines. */
#include "world/changes.h"

#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* One file before or after; `mode` is 0 if there is none. */
struct side {
    mode_t mode;
    int path_fd;
};

static const char *label(struct mb_arena *arena, char side, const char *name)
{
    const char *plain = mb_arena_format(arena, "%c/%s", side, name);
    char *quoted = mb_arena_alloc(arena, strlen(plain) + 1, sizeof "\\000"), *out = quoted;
    for (const unsigned char *in = (const unsigned char *)plain; *in != '\0'; in++)
        if (*in < ' ' || *in > '~' || *in == '"' || *in == '\\')
            out += snprintf(out, sizeof "\\000", "\\%03o", *in);
        else
            *out++ = (char)*in;
    return mb_equal(quoted, plain) && strchr(plain, ' ') == NULL
               ? plain
               : mb_arena_format(arena, "\"%s\"", quoted);
}

/* A link's content is its target. The descriptor is for diff to inherit. */
static int open_content(struct side side)
{
    char text[PATH_MAX] = "";
    if (S_ISREG(side.mode))
        return mb_checked(open(mb_fd_name(side.path_fd).path, O_RDONLY | O_NONBLOCK));
    if (S_ISLNK(side.mode))
        MB_TRY(mb_read_link(side.path_fd, "", text, sizeof text));
    MB_OWNED_FD fd = mb_checked(memfd_create("content", 0));
    MB_TRY(fd);
    MB_TRY(mb_fd_write_all(fd, text, strlen(text)));
    return mb_fd_give(&fd);
}

/* diff is given copies in memory of what the user could not open again by name. */
static int as_readable(int content)
{
    MB_OWNED_FD fd = content;
    struct stat status;
    char bytes[1 << 16];
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_mode & S_IRUSR)
        return mb_fd_give(&fd);
    MB_OWNED_FD copy = mb_checked(memfd_create("content", 0));
    for (ssize_t got; copy >= 0 && (got = read(fd, bytes, sizeof bytes)) > 0;)
        MB_TRY(mb_fd_write_all(copy, bytes, (size_t)got));
    return mb_fd_give(&copy);
}

static int print_lines(const char *const labels[2], struct side before, struct side after)
{
    MB_OWNED_FD old = as_readable(open_content(before));
    MB_OWNED_FD new = as_readable(open_content(after));
    MB_TRY(old);
    MB_TRY(new);
    struct mb_fd_name names[] = {mb_fd_name(old), mb_fd_name(new)};
    const char *argv[] = {"diff",        "-u",
                          "--label",     before.mode != 0 ? labels[0] : "/dev/null",
                          "--label",     after.mode != 0 ? labels[1] : "/dev/null",
                          names[0].path, names[1].path,
                          NULL};
    pid_t child;
    int status = 0;
    MB_TRY(mb_checked(fflush(stdout)));
    MB_TRY(-posix_spawnp(&child, argv[0], NULL, NULL, (char *const *)argv,
                         (char *[]){"LC_ALL=C", NULL}));
    MB_TRY(mb_checked(waitpid(child, &status, 0)));
    return WIFEXITED(status) && WEXITSTATUS(status) <= 1 ? 0 : -EIO;
}

static unsigned git_mode(mode_t mode)
{
    return S_ISLNK(mode) ? S_IFLNK : mode & (S_IFMT | ACCESSPERMS);
}

static int print_file(const char *name, struct side before, struct side after)
{
    MB_SCOPED_ARENA(arena);
    if (before.mode == 0 && after.mode == 0)
        return 0;
    const char *const labels[] = {label(&arena, 'a', name), label(&arena, 'b', name)};
    printf("diff --git %s %s\n", labels[0], labels[1]);
    if (before.mode == 0)
        printf("new file mode %o\n", git_mode(after.mode));
    else if (after.mode == 0)
        printf("deleted file mode %o\n", git_mode(before.mode));
    else if (before.mode != after.mode)
        printf("old mode %o\nnew mode %o\n", git_mode(before.mode), git_mode(after.mode));
    else if (S_ISLNK(after.mode))
        printf("index 1..2 %o\n", git_mode(after.mode));
    return print_lines(labels, before, after);
}

static struct side side_of(const struct stat *status, int path_fd)
{
    return (struct side){S_ISREG(status->st_mode) || S_ISLNK(status->st_mode) ? status->st_mode : 0,
                         path_fd};
}

static int print_change(const struct mb_world *world, const struct mb_change *change,
                        const char *name)
{
    MB_OWNED_FD real = mb_open_path_under(world->real, change->path);
    MB_OWNED_FD own = mb_world_open_upper(world, change->path);
    struct side before = side_of(&change->real, real), after = side_of(&change->own, own);
    if (mb_same_type(before.mode, after.mode))
        return print_file(name, before, after);
    MB_TRY(print_file(name, before, (struct side){0}));
    return print_file(name, (struct side){0}, after);
}

int mb_changes_print_patch(const struct mb_world *world, const mb_changes *changes, const char *cwd,
                           struct mb_err *err)
{
    MB_EACH(change, changes)
        if (change->kind != MB_UNCHANGED && cwd != NULL &&
            mb_path_beneath(change->path, cwd) == NULL)
            cwd = NULL;
    MB_EACH(change, changes) {
        const char *name = cwd != NULL ? mb_path_beneath(change->path, cwd) : change->path;
        int result =
            change->kind == MB_UNCHANGED ? 0 : print_change(world, change, name + (name[0] == '/'));
        if (result < 0)
            return mb_fail_errno(err, MB_NOWHERE, -result, "cannot run diff on %s", change->path);
    }
    return 0;
}
