/* The five places of a provider's claim. They are all found from the program's real path and
 * through no link, so whoever makes a link to a program has no say in what it claims. */
#include "base/fd.h"
#include "base/path.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "core/config/lookup/internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/xattr.h>

enum { SCRIPT_BYTES_MAX = 64 * 1024, ENTRIES_MAX = 20000, READMES_MAX = 8, ATTRIBUTE_MAX = 4096 };

static const char ATTRIBUTE[] = "user.mapbox.type";

struct search {
    struct mb_arena *arena;
    const struct mb_dirs *dirs;
    const char *program;
    int fd;
    uid_t owner;
    struct mb_claim *claim;
    struct mb_err *err;
};

static int read_up_to(struct mb_arena *arena, int fd, size_t size, struct mb_text *text)
{
    char *bytes = mb_arena_alloc(arena, size + 1, 1);
    int count = mb_checked(pread(fd, bytes, size, 0));
    text->bytes = bytes;
    text->length = count > 0 ? (size_t)count : 0;
    return count;
}

static size_t size_within(const struct stat *status, size_t limit)
{
    return (size_t)status->st_size < limit ? (size_t)status->st_size : limit;
}

/* Reads the file that `path_fd` holds, or returns why not. A FIFO or a device is never opened. */
static const char *read_claim_file(const struct search *search, int path_fd, struct mb_text *text)
{
    struct stat status;
    if (fstat(path_fd, &status) < 0)
        return strerror(errno);
    if (S_ISLNK(status.st_mode))
        return "it is a symbolic link";
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (status.st_uid != search->owner && status.st_uid != 0 && status.st_uid != getuid())
        return "it belongs to neither the program's owner, root nor you";
    if (status.st_size > MB_FILE_BYTES_MAX)
        return "it is larger than the limit of 1 MiB";
    MB_OWNED_FD fd = mb_fd_reopen(path_fd, O_RDONLY | O_NONBLOCK);
    int result = fd < 0 ? fd : read_up_to(search->arena, fd, (size_t)status.st_size, text);
    return result < 0 ? strerror(-result) : NULL;
}

static int in_comments(const struct search *search)
{
    char magic[2];
    struct stat status;
    struct mb_text text = {search->program};
    if (pread(search->fd, magic, sizeof magic, 0) != sizeof magic ||
        memcmp(magic, "#!", sizeof magic) != 0 || fstat(search->fd, &status) < 0 ||
        read_up_to(search->arena, search->fd, size_within(&status, SCRIPT_BYTES_MAX), &text) < 0)
        return 0;
    return mb_claim_parse(search->arena, text, MB_CLAIM_IN_SCRIPT, search->claim, search->err);
}

static int in_maptype_file(const struct search *search)
{
    struct mb_text text = {mb_arena_format(search->arena, "%s.maptype", search->program)};
    MB_OWNED_FD path_fd = mb_open_path(AT_FDCWD, text.file);
    if (path_fd < 0)
        return 0;
    const char *fault = read_claim_file(search, path_fd, &text);
    if (fault != NULL)
        return mb_refuse(search->err, MB_NOWHERE, "cannot take a claim from %s: %s", text.file,
                         fault);
    return mb_claim_parse(search->arena, text, MB_CLAIM_ALONE, search->claim, search->err);
}

struct readmes {
    struct mb_arena *arena;
    mb_strings names;
    int budget;
};

static int add_readme(void *context, const struct dirent *entry)
{
    static const char *const endings[] = {"",      ".md",  ".markdown", ".txt", ".rst",
                                          ".adoc", ".org", ".Debian",   ".gz",  ".md.gz"};
    struct readmes *readmes = context;
    if (strncasecmp(entry->d_name, "README", strlen("README")) == 0)
        for (size_t i = 0; i < MB_COUNT(endings); i++)
            if (strcasecmp(entry->d_name + strlen("README"), endings[i]) == 0)
                MB_PUSH(readmes->arena, &readmes->names,
                        mb_arena_copy(readmes->arena, entry->d_name));
    return --readmes->budget;
}

/* Most READMEs make no claim, so one that cannot be read leaves the program unlabelled. */
static int in_one_readme(const struct search *search, const char *path, const char *fault)
{
    struct mb_text text = {path};
    MB_OWNED_FD path_fd = mb_open_path(AT_FDCWD, path);
    if (path_fd < 0)
        return 0;
    if (fault == NULL)
        fault = mb_ends_with(path, ".gz") ? "it is compressed"
                                          : read_claim_file(search, path_fd, &text);
    if (fault == NULL)
        return mb_claim_parse(search->arena, text, MB_CLAIM_IN_PROSE, search->claim, search->err);
    if (search->claim->remark == NULL)
        search->claim->remark = mb_arena_format(search->arena, "%s was not read: %s", path, fault);
    return 0;
}

static int in_readmes_of(const struct search *search, const char *directory)
{
    struct readmes readmes = {search->arena, .budget = ENTRIES_MAX};
    MB_OWNED_FD path_fd = mb_open_path(AT_FDCWD, directory);
    if (path_fd >= 0)
        (void)mb_dir_list(path_fd, add_readme, &readmes);
    if (readmes.names.count == 0)
        return 0;
    mb_text_sort(readmes.names.items, readmes.names.count);
    const char *fault = mb_location_is_shared(search->dirs, directory)
                            ? "its directory is not one package's"
                            : NULL;
    int found = 0;
    for (size_t i = 0; found == 0 && i < readmes.names.count && i < READMES_MAX; i++)
        found = in_one_readme(
            search, mb_path_join(search->arena, directory, readmes.names.items[i]), fault);
    return found;
}

static int in_readme(const struct search *search)
{
    const char *directory = mb_path_parent(search->arena, search->program);
    const char *kind = mb_path_base(directory);
    if (!mb_equal(kind, "bin") && !mb_equal(kind, "sbin") && !mb_equal(kind, "games"))
        return in_readmes_of(search, directory);

    const char *prefix = mb_path_parent(search->arena, directory);
    const char *documents =
        mb_arena_format(search->arena, "share/doc/%s", mb_path_base(search->program));
    int found = mb_system_directory(directory) ? 0 : in_readmes_of(search, directory);
    if (found == 0)
        found = in_readmes_of(search, mb_path_join(search->arena, prefix, documents));
    return found != 0 ? found : in_readmes_of(search, prefix);
}

static int in_note(const struct search *search)
{
    struct mb_text text = {mb_arena_format(search->arena, "%s (ELF note)", search->program)};
    if (!mb_claim_read_note(search->arena, search->fd, &text))
        return 0;
    return mb_claim_parse(search->arena, text, MB_CLAIM_ALONE, search->claim, search->err);
}

static int in_attribute(const struct search *search)
{
    char value[ATTRIBUTE_MAX];
    int length = mb_checked(fgetxattr(search->fd, ATTRIBUTE, value, sizeof value));
    if (length < 0 && length != -ERANGE)
        return 0;
    const char *place = mb_arena_format(search->arena, "%s (%s)", search->program, ATTRIBUTE);
    if (length < 0)
        return mb_refuse(search->err, (struct mb_loc){place},
                         "the attribute is larger than the limit of %d bytes", ATTRIBUTE_MAX);
    length -= length > 0 && value[length - 1] == '\0';
    return mb_claim_parse(search->arena, (struct mb_text){place, value, (size_t)length},
                          MB_CLAIM_ALONE, search->claim, search->err);
}

int mb_claim_find(struct mb_arena *arena, const struct mb_dirs *dirs,
                  const struct mb_command *command, struct mb_claim *claim, struct mb_err *err)
{
    static int (*const sources[])(const struct search *) = {in_comments, in_maptype_file, in_readme,
                                                            in_note, in_attribute};
    *claim = (struct mb_claim){{mb_path_base(command->found), mb_path_base(command->real)}};
    struct stat status;
    MB_OWNED_FD path_fd = mb_open_path(AT_FDCWD, command->real);
    /* The directories above the current one may be closed to the user. */
    const char *rest = command->cwd != NULL ? mb_path_beneath(command->real, command->cwd) : NULL;
    if (path_fd == -EACCES && rest != NULL && rest[0] == '/')
        path_fd = mb_open_path(AT_FDCWD, rest + 1);
    if (path_fd < 0 || fstat(path_fd, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    MB_OWNED_FD fd = mb_fd_reopen(path_fd, O_RDONLY | O_NONBLOCK);
    const struct search search = {
        arena, dirs, mb_arena_copy(arena, command->real), fd, status.st_uid, claim, err};
    int found = 0;
    for (size_t i = 0; found == 0 && i < MB_COUNT(sources); i++)
        found = sources[i](&search);
    return found;
}
