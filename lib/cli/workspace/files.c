/* Reading and writing files in places where a hostile program may have been. */
#include "cli/workspace/internal.h"

#include "base/bytes.h"
#include "base/tree.h"
#include "cli/run/links.h"

#include <ctype.h>
#include <fcntl.h>

enum { NAME_BYTES_KEPT = 24, NAMES_TRIED = 100 };

bool mb_workspace_holds(const struct mb_workspace *workspace, const char *path)
{
    const char *const places[] = {workspace->root, workspace->git_directory, workspace->homes};
    for (size_t i = 0; i < MB_COUNT(places); i++)
        if (places[i] != NULL && mb_path_beneath(path, places[i]) != NULL)
            return true;
    return false;
}

static bool may_be_planted(const struct mb_workspace *workspace, const char *path)
{
    MB_EACH(outer, &workspace->outer_roots)
        if (mb_path_beneath(path, *outer) != NULL)
            return true;
    return mb_workspace_holds(workspace, path);
}

const char *mb_workspace_resolve(const struct mb_workspace *workspace, const char *path,
                                 bool *planted)
{
    struct mb_followed_path followed = mb_links_follow(workspace->arena, path);
    MB_EACH(link, &followed.links)
        if (planted != NULL && may_be_planted(workspace, link->path))
            *planted = true;
    return followed.end;
}

mb_strings mb_workspace_links_above(const struct mb_workspace *workspace, const char *path)
{
    mb_strings passed = {0};
    struct mb_followed_path followed = mb_links_follow(workspace->arena, path);
    MB_EACH(link, &followed.links)
        if (!link->is_last && mb_workspace_holds(workspace, link->path))
            MB_PUSH(workspace->arena, &passed, link->path);
    return passed;
}

const char *mb_workspace_trusted_path(const struct mb_workspace *workspace, const char *path)
{
    bool planted = false;
    const char *real = mb_workspace_resolve(workspace, path, &planted);
    return planted ? NULL : real;
}

char *mb_workspace_read(struct mb_arena *arena, const char *path)
{
    struct stat status;
    /* O_PATH first: opening a planted FIFO would wait, and opening a device can act on it. */
    MB_OWNED_FD name = path != NULL ? open(path, O_PATH | O_CLOEXEC) : -1;
    if (name < 0 || fstat(name, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    MB_OWNED_FD fd = mb_fd_reopen(name, O_RDONLY | O_NONBLOCK);
    MB_SCOPED_BYTES(text);
    if (fd < 0 || mb_bytes_read(&text, fd, MB_FILE_BYTES_MAX) < 0)
        return NULL;
    return mb_arena_copy(arena, mb_bytes_text(&text));
}

const char *mb_workspace_path(const struct mb_workspace *workspace, const char *directory,
                              const char *name)
{
    bool in_home = mb_starts_with(name, "~/");
    return in_home ? mb_arena_format(workspace->arena, "%s%s", workspace->user_home, name + 1)
                   : mb_path_join(workspace->arena, directory, name);
}

bool mb_workspace_has(struct mb_arena *arena, const char *directory, const char *name)
{
    struct stat status;
    return lstat(mb_path_join(arena, directory, name), &status) == 0;
}

/* A program can make a nested root whose name has any hash. So a link beside each name records
 * whose it is, and a root that finds another's there tries the next name. */
int mb_workspace_reserve(const struct mb_workspace *workspace, const char *directory,
                         const char **path, struct mb_err *err)
{
    const char *root = workspace->root;
    char *base = mb_arena_format(workspace->arena, "%.*s", NAME_BYTES_KEPT, mb_path_base(root));
    for (char *c = base; *c != '\0'; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    int result = mb_tree_make_directories(AT_FDCWD, directory, S_IRWXU);
    for (uint32_t n = 0; result == 0 && n < NAMES_TRIED; n++) {
        char owner[PATH_MAX];
        *path = mb_arena_format(workspace->arena, "%s/%s-%08x", directory, base,
                                mb_text_hash(n, root, strlen(root)));
        const char *link = mb_arena_format(workspace->arena, "%s.root", *path);
        result = mb_checked(symlink(root, link));
        if (result == 0 || result == -EEXIST)
            result = mb_read_link(AT_FDCWD, link, owner, sizeof owner);
        if (result == 0 && mb_equal(owner, root))
            return 0;
    }
    return mb_fail_errno(err, MB_NOWHERE, result < 0 ? -result : EEXIST,
                         "cannot keep this workspace's files in %s", directory);
}

/* Whatever else has the directory's name, such as a planted link, is removed. */
static int enter(int parent, const char *name)
{
    (void)unlinkat(parent, name, 0);
    (void)mkdirat(parent, name, S_IRWXU);
    return mb_tree_enter(parent, name);
}

static int replace(int directory, const char *name, const char *text)
{
    char draft[64];
    snprintf(draft, sizeof draft, ".mapbox-new-%d", (int)getpid());
    MB_TRY(mb_tree_remove(directory, draft));
    MB_OWNED_FD fd = mb_checked(
        openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    MB_TRY(fd);
    int result = mb_fd_write_all(fd, text, strlen(text));
    if (result == 0)
        result = mb_checked(renameat(directory, draft, directory, name));
    if (result == -EISDIR && mb_tree_remove(directory, name) == 0)
        result = mb_checked(renameat(directory, draft, directory, name));
    if (result < 0)
        (void)unlinkat(directory, draft, 0);
    return result;
}

int mb_workspace_write(struct mb_arena *arena, const char *directory, const char *name,
                       const char *text, struct mb_err *err)
{
    MB_OWNED_FD fd = mb_tree_enter(AT_FDCWD, directory);
    const char *rest = name;
    for (struct mb_part part; fd >= 0 && mb_path_next(&rest, &part) && *rest != '\0';)
        mb_fd_replace(&fd, enter(fd, mb_arena_copy_bytes(arena, part.name, part.length)));
    int result = fd < 0 ? fd : replace(fd, mb_path_base(name), text);
    return result < 0
               ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot write %s/%s", directory, name)
               : 0;
}

mb_strings mb_workspace_names(struct mb_arena *arena, const char *directory)
{
    mb_strings names = {0};
    MB_OWNED_FD fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        (void)mb_dir_names(arena, fd, &names);
    return names;
}
