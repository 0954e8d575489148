/* The commands that mapbox must start itself, with no shell: java, which is counted only so,
 * and a lone module, which then needs no box for native programs. */
#include "service/job/internal.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "protocol/wasm_module.h"
#include "service/job/home.h"
#include "service/job/shell.h"

#include <fcntl.h>
#include <sys/mman.h>

struct redirection {
    int stream;
    int flags;        /* for open(2) */
    const char *path; /* NULL for 2>&1 */
};
typedef MB_LIST(struct redirection) redirections;

static bool read_redirection(const char *symbol, const char *target, struct redirection *found)
{
    static const struct {
        const char *symbol;
        int stream, flags;
    } forms[] = {{"<", 0, O_RDONLY},
                 {">", 1, O_WRONLY | O_CREAT | O_TRUNC},
                 {">>", 1, O_WRONLY | O_CREAT | O_APPEND},
                 {"2>", 2, O_WRONLY | O_CREAT | O_TRUNC},
                 {"2>>", 2, O_WRONLY | O_CREAT | O_APPEND}};
    *found = (struct redirection){STDERR_FILENO};
    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        if (!mb_equal(symbol, forms[i].symbol))
            continue;
        *found = (struct redirection){forms[i].stream, forms[i].flags, target};
        /* It is opened outside the box, so it must be something that every job may open. */
        return target[0] != '/' || mb_equal(target, "/dev/null");
    }
    return mb_equal(symbol, "2>&") && mb_equal(target, "1");
}

/* Empty if a shell would do more than split it, take the quotes off and redirect its streams. */
static mb_strings plain_words(struct mb_arena *arena, const char *command, redirections *found)
{
    mb_strings words = {0};
    mb_shell_tokens tokens = mb_shell_split(arena, command);
    while (tokens.count > 0 && mb_shell_is_operator(&tokens.items[tokens.count - 1], "\n"))
        tokens.count--;
    MB_EACH(token, &tokens) {
        struct redirection one;
        if (token->kind == MB_SHELL_WORD) {
            MB_PUSH(arena, &words, token->text);
        } else if (token->kind == MB_SHELL_REDIRECTION && token + 1 < tokens.items + tokens.count &&
                   token[1].kind == MB_SHELL_WORD &&
                   read_redirection(token->text, token[1].text, &one)) {
            MB_PUSH(arena, found, one);
            token++;
        } else if (token != tokens.items || !mb_shell_is_operator(token, "\n")) {
            return (mb_strings){0};
        }
    }
    return words;
}

/* No link is followed, and only a regular file is opened: a FIFO would block the caller. */
static int open_in_home(struct mb_arena *arena, int home, const char *path, int flags)
{
    struct stat status;
    if (path[0] == '/')
        return mb_checked(open(path, (flags & O_ACCMODE) | O_CLOEXEC));
    MB_OWNED_FD pinned = mb_job_home_open_path(home, path);
    if (pinned == -ENOENT && flags & O_CREAT) {
        const char *name = mb_path_base(path);
        MB_OWNED_FD parent =
            mb_job_home_open_path(home, mb_arena_format(arena, "./%.*s", (int)(name - path), path));
        MB_TRY(parent);
        return mb_checked(openat(parent, name, flags | O_EXCL | O_CLOEXEC, 0644));
    }
    MB_TRY(pinned);
    MB_TRY(mb_checked(fstat(pinned, &status)));
    return S_ISREG(status.st_mode) ? mb_fd_reopen(pinned, flags & ~O_CREAT) : -EINVAL;
}

static const char *cannot_open(struct mb_arena *arena, const char *path, int error)
{
    return mb_arena_format(arena, "cannot open %s: %s", path,
                           error == -ELOOP    ? "a symbolic link is not followed"
                           : error == -EXDEV  ? "it is outside the home"
                           : error == -EINVAL ? "it is not a regular file"
                                              : strerror(-error));
}

static const char *redirect(struct mb_arena *arena, const redirections *wanted, int home,
                            const struct mb_job_io *io, int *streams)
{
    MB_EACH(each, wanted) {
        int out =
            streams[STDOUT_FILENO] >= 0 ? streams[STDOUT_FILENO] : io->child_ends[STDOUT_FILENO];
        int fd = each->path != NULL ? open_in_home(arena, home, each->path, each->flags)
                                    : mb_checked(fcntl(out, F_DUPFD_CLOEXEC, 0));
        if (fd < 0)
            return cannot_open(arena, each->path != NULL ? each->path : "the output", fd);
        mb_fd_replace(&streams[each->stream], fd);
    }
    return NULL;
}

/* The module's path could be a symbolic link to any file of the user's, and another job could
 * replace the file after it is checked. So mapbox is given a copy. */
static int copy_module(int home, const char *path)
{
    MB_SCOPED_BYTES(module);
    char name[200];
    MB_OWNED_FD pinned = mb_job_home_open_path(home, path);
    if (pinned < 0 || !mb_is_module_at(home, mb_fd_name(pinned).path) ||
        mb_job_home_read(home, path, 2 * MB_MODULE_BYTES_MAX, &module) < 0)
        return -1;
    snprintf(name, sizeof name, "%s", path);
    MB_OWNED_FD copy = memfd_create(name, MFD_CLOEXEC);
    return copy >= 0 && mb_fd_write_all(copy, module.data, module.size) == 0 &&
                   mb_is_module_at(home, mb_fd_name(copy).path)
               ? mb_fd_give(&copy)
               : -1;
}

/* A native program under a limit on instructions is a mistake in the command, unless the command
 * meant a module. Whoever supplied the home must answer for that, and for a missing program. */
static const char *why_no_module(struct mb_arena *arena, int home, const char *program)
{
    MB_OWNED_FD pinned = mb_job_home_open_path(home, program);
    if (pinned < 0)
        return pinned == -EXDEV ? NULL : cannot_open(arena, program, pinned);
    return mb_ends_with(program, ".wasm")
               ? mb_arena_format(arena, "cannot run %s: it is not a WebAssembly module", program)
               : NULL;
}

struct mb_direct mb_job_direct_open(struct mb_arena *arena, const char *command,
                                    const struct mb_limits *limits, int home,
                                    const struct mb_job_io *io)
{
    struct mb_direct direct = {.module = -1, .streams = {-1, -1, -1}};
    redirections wanted = {0};
    mb_strings words = plain_words(arena, command, &wanted);
    const char *program = words.count > 0 ? words.items[0] : "";
    bool counted = mb_has_limit(limits, MB_LIMIT_INSTRUCTIONS);
    if (strchr(program, '/') != NULL || mb_ends_with(program, ".wasm")) {
        direct.module = copy_module(home, program);
        if (direct.module < 0 && counted)
            direct.mistake = why_no_module(arena, home, program);
    }
    if (direct.module < 0 && !(counted && mb_equal(program, "java")))
        return direct;
    direct.words = words;
    direct.mistake = redirect(arena, &wanted, home, io, direct.streams);
    if (direct.mistake != NULL)
        mb_job_direct_close(&direct);
    return direct;
}

bool mb_job_starts_module(const char *command, int home)
{
    MB_SCOPED_ARENA(arena);
    mb_shell_tokens tokens = mb_shell_split(&arena, command);
    MB_EACH(token, &tokens) {
        if (token->kind != MB_SHELL_WORD || strchr(token->text, '/') == NULL ||
            (token > tokens.items && token[-1].kind != MB_SHELL_OPERATOR))
            continue;
        MB_OWNED_FD pinned = mb_job_home_open_path(home, token->text);
        if (pinned >= 0 && mb_is_module_at(home, mb_fd_name(pinned).path))
            return true;
    }
    return false;
}

void mb_job_direct_close(struct mb_direct *direct)
{
    mb_fd_drop(&direct->module);
    for (size_t i = 0; i < MB_COUNT(direct->streams); i++)
        mb_fd_drop(&direct->streams[i]);
}
