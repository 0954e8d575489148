#include "service/program/files.h"

#include "base/copy.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "service/job/home.h"

#include <fcntl.h>

enum { EXPANDED_BYTES_MAX = 64 * 1024 * 1024 };

static const struct mb_constant *constant_at(const mb_constants *constants, const char *text)
{
    if (!mb_starts_with(text, "{{"))
        return NULL;
    MB_EACH(constant, constants)
        if (mb_starts_with(text + 2, constant->name) &&
            mb_starts_with(text + 2 + strlen(constant->name), "}}"))
            return constant;
    return NULL;
}

const char *mb_constants_expand(struct mb_arena *arena, const mb_constants *constants,
                                const char *text)
{
    MB_SCOPED_BYTES(expanded);
    while (*text != '\0') {
        const struct mb_constant *constant = constant_at(constants, text);
        mb_bytes_add(&expanded, constant != NULL ? constant->value : text,
                     constant != NULL ? strlen(constant->value) : 1);
        text += constant != NULL ? strlen(constant->name) + strlen("{{}}") : 1;
    }
    return mb_arena_copy(arena, mb_bytes_text(&expanded));
}

int mb_constants_expand_file(int directory, const char *name, const mb_constants *constants)
{
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(content);
    if (constants->count == 0)
        return 0;
    MB_TRY(mb_job_home_read(directory, name, EXPANDED_BYTES_MAX, &content));
    if (strlen(mb_bytes_text(&content)) < content.size)
        return 0;
    const char *text = mb_constants_expand(&arena, constants, mb_bytes_text(&content));
    MB_OWNED_FD file = mb_checked(openat(directory, name, O_WRONLY | O_TRUNC | O_CLOEXEC));
    MB_TRY(file);
    return mb_fd_write_all(file, text, strlen(text));
}

static int lay(const char *from, int to, const mb_constants *constants, int depth,
               struct mb_err *err);

static int lay_entries(const char *from, int source, int to, const mb_constants *constants,
                       int depth, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    mb_strings names = {0};
    int result = depth < MB_HOME_DEPTH_MAX ? mb_dir_names(&arena, source, &names) : -ELOOP;
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot list %s", from);
    MB_EACH(name, &names)
        MB_TRY(lay(mb_path_join(&arena, from, *name), to, constants, depth + 1, err));
    return 0;
}

static int enter_or_make(int parent, const char *name)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode)) {
        MB_TRY(mb_tree_remove(parent, name));
        MB_TRY(mb_checked(mkdirat(parent, name, S_IRWXU)));
    }
    return mb_open_path(parent, name);
}

static int lay_file(int source, const struct stat *status, int to, const char *name,
                    const mb_constants *constants)
{
    /* An archive may have lost the mode of a build or run script. */
    MB_TRY(mb_tree_remove(to, name));
    MB_TRY(mb_copy_file(source, status, to, name, &(struct mb_copy_options){.mode = S_IRWXU}));
    return constants != NULL ? mb_constants_expand_file(to, name, constants) : 0;
}

static int lay(const char *from, int to, const mb_constants *constants, int depth,
               struct mb_err *err)
{
    struct stat status;
    MB_OWNED_FD source = open(from, O_PATH | O_CLOEXEC);
    if (source < 0 || fstat(source, &status) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot read %s", from);
    if (S_ISDIR(status.st_mode) && depth == 0)
        return lay_entries(from, source, to, constants, depth, err);
    int result = S_ISDIR(status.st_mode)
                     ? enter_or_make(to, mb_path_base(from))
                     : lay_file(source, &status, to, mb_path_base(from), constants);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot copy %s", from);
    MB_OWNED_FD inner = S_ISDIR(status.st_mode) ? result : -1;
    return inner >= 0 ? lay_entries(from, source, inner, constants, depth, err) : 0;
}

int mb_program_lay_files(const char *from, int to, const mb_constants *constants,
                         struct mb_err *err)
{
    return lay(from, to, constants, 0, err);
}

static int list_beneath(struct mb_arena *arena, int top, const char *prefix, mb_strings *files,
                        uint64_t *bytes)
{
    mb_strings names = {0};
    MB_OWNED_FD directory = mb_open_path(top, prefix[0] != '\0' ? prefix : ".");
    MB_TRY(directory);
    MB_TRY(mb_dir_names(arena, directory, &names));
    MB_EACH(name, &names) {
        struct stat status;
        if (**name == '.')
            continue;
        MB_TRY(mb_checked(fstatat(directory, *name, &status, AT_SYMLINK_NOFOLLOW)));
        if (S_ISDIR(status.st_mode))
            MB_TRY(list_beneath(arena, top, mb_arena_format(arena, "%s%s/", prefix, *name), files,
                                bytes));
        if (S_ISREG(status.st_mode)) {
            MB_PUSH(arena, files, mb_arena_format(arena, "%s%s", prefix, *name));
            *bytes += (uint64_t)status.st_size;
        }
    }
    return 0;
}

int mb_program_list_files(struct mb_arena *arena, int directory, mb_strings *files, uint64_t *bytes,
                          struct mb_err *err)
{
    int result = list_beneath(arena, directory, "", files, bytes);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot list a program's files")
                      : 0;
}

int mb_program_make_directory(const char *path, struct mb_err *err)
{
    int made = mkdir(path, S_IRWXU) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return made >= 0 ? made : mb_fail_errno(err, MB_NOWHERE, errno, "cannot make %s", path);
}
