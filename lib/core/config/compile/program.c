/* The files that it takes to start a program: its own, its interpreters and its loader. */
#include "core/config/compile/internal.h"

#include "base/fd.h"
#include "base/text.h"
#include "core/vfs/image.h"

#include <fcntl.h>

const struct mb_loc mb_own_program = {"(built in: the program itself)"};

static const char *search(struct mb_compiler *compiler, const char *name)
{
    return mb_search_path(compiler->arena, mb_grant_search_path(compiler), compiler->command->cwd,
                          name);
}

static bool is_readable(struct mb_compiler *compiler, const char *path)
{
    const struct mb_node *node = path != NULL ? mb_link_chain_follow_path(compiler, path) : NULL;
    return node != NULL && mb_decide_node(compiler->policy, node).rights & MB_READ;
}

/* The program that `env` is to find. With any option but -S there is no telling, and it is NULL. */
static const char *env_target(struct mb_compiler *compiler, const char *argument)
{
    if (!mb_starts_with(argument, "-S"))
        return argument[0] == '-' || strchr(argument, '=') != NULL ? NULL : argument;
    /* A variable such as BASH_ENV would let the script read whatever file it names here. */
    bool assigns = false;
    for (const char *rest = argument + 2;;) {
        rest += strspn(rest, " \t");
        const char *word = mb_arena_copy_bytes(compiler->arena, rest, strcspn(rest, " \t"));
        if (word[0] == '-' || mb_starts_with(word, "PATH=") || strpbrk(word, "\\\"'$#") != NULL)
            return NULL;
        if (strchr(word, '=') == NULL)
            return !assigns || is_readable(compiler, search(compiler, word)) ? word : NULL;
        assigns = true;
        rest += strlen(word);
    }
}

static bool came_with_program(struct mb_compiler *compiler, const char *path)
{
    const struct mb_node *node = mb_link_chain_follow_path(compiler, path);
    return node != NULL && node->parent != NULL &&
           mb_equal(mb_node_name(compiler->arena, node->parent),
                    mb_path_parent(compiler->arena, compiler->command->real));
}

static int refuse_file(struct mb_err *err, const char *path, const char *user, int cause)
{
    if (user == NULL)
        (void)mb_fail_errno(err, MB_NOWHERE, cause, "cannot run %s", path);
    else
        (void)mb_fail_errno(err, MB_NOWHERE, cause, "cannot run %s, which %s needs", path, user);
    err->status = cause == ENOENT ? MB_EXIT_NOT_FOUND : MB_EXIT_REFUSED;
    if (mb_ends_with(path, "\r"))
        return mb_hint(err, "its lines end in CR LF, which Linux does not accept in a #! line");
    return -cause;
}

/* `user` is the file that names `path`, if one does. */
static int admit(struct mb_compiler *compiler, const char *path, const char *user,
                 struct stat *status, struct mb_image *image, struct mb_err *err)
{
    MB_OWNED_FD fd = mb_checked(open(path, O_PATH | O_CLOEXEC));
    if (fd < 0 || fstat(fd, status) < 0)
        return refuse_file(err, path, user, errno);
    if (!S_ISREG(status->st_mode) || access(path, X_OK) < 0)
        return refuse_file(err, path, user, S_ISDIR(status->st_mode) ? EISDIR : EACCES);
    int result = mb_image_read(fd, image);
    if (result < 0) {
        (void)refuse_file(err, path, user, -result);
        return mb_hint(err, "mapbox can confine only a program that you may read");
    }
    if (image->kind == MB_IMAGE_OTHER || image->kind == MB_IMAGE_FOREIGN) {
        (void)refuse_file(err, path, user, ENOEXEC);
        return mb_hint(err, image->kind == MB_IMAGE_OTHER
                                ? "a script needs a first line such as #!/bin/sh"
                                : "mapbox runs only this machine's own 64-bit programs");
    }
    /* Whoever writes a #! line picks the file, and could pick one of the user's private scripts. */
    bool is_script = image->kind == MB_IMAGE_SCRIPT;
    if (compiler->grant->launch.count > 0 && (is_script || compiler->box->program_may_be_planted) &&
        !is_readable(compiler, path) && !came_with_program(compiler, path)) {
        (void)mb_refuse(err, MB_NOWHERE, "the interpreter %s is a %s outside its box", path,
                        is_script ? "script" : "program");
        return mb_hint(err, "if you mean it to run, add a --rule that says: path allow read %s",
                       path);
    }
    (void)mb_grant_built_in(compiler, path, MB_READ, &mb_own_program);
    return 0;
}

/* Admits one exec's files. If its interpreter is env, `*next` becomes what env is to run. */
static int admit_chain(struct mb_compiler *compiler, const char *path, const char **next,
                       struct mb_err *err)
{
    struct mb_launch *launch = &compiler->grant->launch;
    const char *user = NULL;
    *next = NULL;
    for (int depth = 0; depth <= MB_SCRIPT_DEPTH_MAX; depth++) {
        struct mb_image image = {0};
        struct stat status;
        MB_TRY(admit(compiler, path, user, &status, &image, err));
        if (depth == 0)
            launch->files[launch->count++] = status;
        if (image.interpreter[0] == '\0')
            return 0;
        if (mb_equal(image.interpreter, "/usr/bin/env") || mb_equal(image.interpreter, "/bin/env"))
            *next = env_target(compiler, mb_arena_copy(compiler->arena, image.argument));
        user = path;
        path = mb_arena_copy(compiler->arena, image.interpreter);
    }
    return refuse_file(err, path, user, ELOOP);
}

int mb_grant_program(struct mb_compiler *compiler, struct mb_err *err)
{
    const char *path = compiler->command->found, *typed = compiler->command->argv[0];
    if (strchr(typed, '/') != NULL && compiler->outer == NULL)
        path = typed;
    /* A version manager's shim is itself a script for env. */
    while (path != NULL &&
           compiler->grant->launch.count < (int)MB_COUNT(compiler->grant->launch.files)) {
        const char *next;
        MB_TRY(admit_chain(compiler, path, &next, err));
        path = next != NULL ? search(compiler, next) : NULL;
    }
    return 0;
}
