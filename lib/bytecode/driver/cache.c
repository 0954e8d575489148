#include "bytecode/driver/build.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_BYTES_MAX = 512 << 20, STALE_SECONDS = 3600 };

static const char *cache_path(const struct mb_build *build)
{
    const char *state = build->dirs->state_home;
    return state != NULL ? mb_path_join(build->arena, state, "wasm") : NULL;
}

/* Two keys of one name only displace each other. */
static const char *entry_path(const struct mb_build *build, const struct mb_bytes *key)
{
    return mb_arena_format(build->arena, "%s/%08x-%zx", cache_path(build),
                           mb_text_hash(0, key->data, key->size), key->size);
}

int mb_cache_find(const struct mb_build *build, const struct mb_bytes *key)
{
    struct stat status;
    MB_OWNED_FD entry =
        cache_path(build) != NULL ? open(entry_path(build, key), O_RDONLY | O_CLOEXEC) : -1;
    if (entry < 0 || fstat(entry, &status) < 0 || status.st_uid != geteuid() ||
        (size_t)status.st_size <= key->size)
        return -1;
    size_t size = (size_t)status.st_size;
    /* On a file system that forbids running, this fails as loading it would. */
    char *bytes = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, entry, 0);
    if (bytes == MAP_FAILED)
        return -1;
    bool same = memcmp(bytes + size - key->size, key->data, key->size) == 0;
    (void)munmap(bytes, size);
    if (same && time(NULL) - status.st_mtime > STALE_SECONDS)
        (void)futimens(entry, NULL);
    return same ? mb_fd_give(&entry) : -1;
}

struct entry {
    const char *name;
    struct stat status;
};

struct survey {
    struct mb_arena *arena;
    int directory;
    MB_LIST(struct entry) entries;
};

static int note_entry(void *context, const struct dirent *found)
{
    struct survey *survey = context;
    struct entry entry = {mb_arena_copy(survey->arena, found->d_name)};
    if (fstatat(survey->directory, entry.name, &entry.status, AT_SYMLINK_NOFOLLOW) == 0)
        MB_PUSH(survey->arena, &survey->entries, entry);
    return 0;
}

static int newest_first(const void *a, const void *b)
{
    int64_t first = mb_nanoseconds(((const struct entry *)a)->status.st_mtim);
    int64_t second = mb_nanoseconds(((const struct entry *)b)->status.st_mtim);
    return (first < second) - (first > second);
}

static void make_room(const char *path)
{
    MB_SCOPED_ARENA(arena);
    MB_OWNED_FD directory = open(path, O_PATH | O_CLOEXEC);
    struct survey survey = {&arena, directory};
    if (mb_dir_list(directory, note_entry, &survey) < 0 || survey.entries.count == 0)
        return;
    qsort(survey.entries.items, survey.entries.count, sizeof(struct entry), newest_first);
    int64_t total = 0;
    MB_EACH(entry, &survey.entries)
        if ((total += entry->status.st_size) > CACHE_BYTES_MAX)
            (void)unlinkat(directory, entry->name, 0);
}

void mb_cache_add(const struct mb_build *build, const struct mb_bytes *key, int library)
{
    MB_SCOPED_BYTES(entry);
    const char *path = cache_path(build);
    if (path == NULL || mb_tree_make_directories(AT_FDCWD, path, S_IRWXU) < 0 ||
        lseek(library, 0, SEEK_SET) < 0 || mb_bytes_read(&entry, library, SIZE_MAX) < 0)
        return;
    make_room(path);
    mb_bytes_add(&entry, key->data, key->size);
    char *draft = mb_path_join(build->arena, path, "draft-XXXXXX");
    MB_OWNED_FD file = mkostemp(draft, O_CLOEXEC);
    if (file >= 0 && (mb_fd_write_all(file, entry.data, entry.size) < 0 || fsync(file) < 0 ||
                      rename(draft, entry_path(build, key)) < 0))
        (void)unlink(draft);
}
