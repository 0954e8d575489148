#include "core/limits/gauges.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <time.h>

enum { BLOCK_BYTES = 512, NAME_BYTES = 256, DEPTH_MAX = 128, TEXT_BYTES = 8192 };

uint64_t mb_gauge_cpu(pid_t process)
{
    clockid_t clock;
    return clock_getcpuclockid(process, &clock) == 0 ? (uint64_t)mb_clock(clock) : 0;
}

static bool read_of_task(int proc, pid_t tid, const char *file, char text[TEXT_BYTES])
{
    char path[64];
    snprintf(path, sizeof path, "%d/%s", tid, file);
    return mb_read_start(proc, path, text, TEXT_BYTES) > 0;
}

static uint64_t kilobytes(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line != NULL ? strtoull(line + strlen(label), NULL, 10) << 10 : 0;
}

bool mb_gauge_memory_at_most(int proc, pid_t tid, struct mb_memory *memory)
{
    char text[TEXT_BYTES];
    if (!read_of_task(proc, tid, "status", text) || strstr(text, "\nRssAnon:") == NULL)
        return false;
    memory->own = kilobytes(text, "\nRssAnon:") + kilobytes(text, "\nVmSwap:") +
                  kilobytes(text, "\nVmPTE:") + kilobytes(text, "\nHugetlbPages:");
    memory->shared = kilobytes(text, "\nRssShmem:");
    return true;
}

struct mb_memory mb_gauge_memory_share(int proc, pid_t tid)
{
    char pages[TEXT_BYTES], status[TEXT_BYTES];
    if (!read_of_task(proc, tid, "smaps_rollup", pages) ||
        !read_of_task(proc, tid, "status", status))
        return (struct mb_memory){0};
    return (struct mb_memory){kilobytes(pages, "\nPss_Anon:") + kilobytes(pages, "\nSwapPss:") +
                                  kilobytes(status, "\nVmPTE:") +
                                  kilobytes(status, "\nHugetlbPages:"),
                              kilobytes(pages, "\nPss_Shmem:")};
}

struct mb_resident mb_gauge_resident(int proc, pid_t process)
{
    enum { FIELDS_FROM_NAME_TO_MINFLT = 8 };
    char text[TEXT_BYTES];
    struct mb_resident resident = {process};
    if (read_of_task(proc, process, "status", text)) {
        resident.counted = kilobytes(text, "\nRssAnon:") + kilobytes(text, "\nRssShmem:");
        resident.file = kilobytes(text, "\nRssFile:");
        resident.peak = kilobytes(text, "\nVmHWM:");
    }
    const char *field = read_of_task(proc, process, "stat", text) ? strrchr(text, ')') : NULL;
    for (int i = 0; i < FIELDS_FROM_NAME_TO_MINFLT && field != NULL; i++)
        field = strchr(field + 1, ' ');
    resident.faults = field != NULL ? strtoull(field, NULL, 10) : 0;
    return resident;
}

struct search {
    int directory;
    struct mb_unlinked_files *found;
};

static int note_if_nameless(void *context, const struct dirent *entry)
{
    const struct search *search = context;
    struct mb_unlinked_files *found = search->found;
    char path[PATH_MAX];
    struct stat status;
    /* The link comes first, because looking at a file on a network can block. */
    if (mb_read_link(search->directory, entry->d_name, path, sizeof path) < 0)
        return 0;
    bool in_memory = mb_starts_with(path, "/memfd:");
    if ((!in_memory &&
         (found->scratch_path == NULL || !mb_starts_with(path, found->scratch_path))) ||
        fstatat(search->directory, entry->d_name, &status, 0) < 0 || status.st_nlink > 0)
        return 0;
    if (in_memory)
        MB_PUSH(found->arena, &found->in_memory, status);
    else
        MB_PUSH(found->arena, &found->in_scratch, status);
    return 0;
}

void mb_gauge_find_unlinked(int proc, pid_t tid, struct mb_unlinked_files *found)
{
    char path[32];
    snprintf(path, sizeof path, "%d/fd", tid);
    MB_OWNED_FD directory = openat(proc, path, O_PATH | O_CLOEXEC);
    if (directory >= 0)
        (void)mb_dir_list(directory, note_if_nameless, &(struct search){directory, found});
}

static int by_inode(const void *a, const void *b)
{
    ino_t first = ((const struct stat *)a)->st_ino, second = ((const struct stat *)b)->st_ino;
    return (first > second) - (first < second);
}

uint64_t mb_gauge_bytes(struct stat *files, size_t count)
{
    uint64_t bytes = 0;
    if (count > 0)
        qsort(files, count, sizeof *files, by_inode);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || files[i].st_ino != files[i - 1].st_ino)
            bytes += (uint64_t)files[i].st_blocks * BLOCK_BYTES;
    return bytes;
}

struct stats {
    int directory, depth;
    uint64_t bytes;
};

static int add_entry(void *context, const struct dirent *entry)
{
    struct stats *stats = context;
    struct stat status;
    MB_OWNED_FD fd = openat(stats->directory, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_nlink == 0)
        return 0;
    stats->bytes += NAME_BYTES;
    if (!S_ISDIR(status.st_mode)) {
        stats->bytes += (uint64_t)status.st_blocks * BLOCK_BYTES / status.st_nlink;
        return 0;
    }
    if (stats->depth == DEPTH_MAX)
        return -ELOOP;
    /* A directory's mode must not hide what it holds. */
    const mode_t open_to_owner = S_IRUSR | S_IXUSR;
    bool closed = (status.st_mode & open_to_owner) != open_to_owner &&
                  faccessat(fd, ".", R_OK | X_OK, AT_EACCESS) < 0;
    if (closed)
        (void)chmod(mb_fd_name(fd).path, status.st_mode | open_to_owner);
    struct stats inner = {fd, stats->depth + 1};
    int result = mb_dir_list(fd, add_entry, &inner);
    if (closed)
        (void)chmod(mb_fd_name(fd).path, status.st_mode);
    stats->bytes += inner.bytes;
    return result == -ELOOP ? result : 0;
}

uint64_t mb_gauge_space_used(struct mb_space space)
{
    struct statfs system;
    struct stats stats = {space.directory};
    if (space.directory < 0)
        return 0;
    if (space.path != NULL)
        return mb_dir_list(space.directory, add_entry, &stats) == -ELOOP ? UINT64_MAX : stats.bytes;
    if (fstatfs(space.directory, &system) < 0)
        return 0;
    return (system.f_blocks - system.f_bfree) * (uint64_t)system.f_bsize +
           (system.f_files - system.f_ffree) * NAME_BYTES;
}
