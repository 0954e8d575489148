#include "service/server/store.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/statvfs.h>

#define FORMAT "mapbox serve 1\n"
enum { DIRECTORY = O_RDONLY | O_DIRECTORY | O_CLOEXEC };
static const uint64_t WORK_LIFETIME = MB_SECOND * 3600 * 6;
static const char *const area_names[] = {"uploads", "sandboxes", "work"};

static int new_id(struct mb_id *id)
{
    uint64_t bits[2];
    MB_TRY(mb_checked(getrandom(bits, sizeof bits, 0)));
    snprintf(id->text, sizeof id->text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return 0;
}

static bool is_id(const char *text)
{
    const size_t length = sizeof(struct mb_id) - 1;
    return strspn(text, "0123456789abcdef") == length && text[length] == '\0';
}

/* Another server may be doing the same, so the file appears whole. */
static int write_format(int top)
{
    struct mb_id staging;
    MB_TRY(new_id(&staging));
    MB_OWNED_FD file =
        mb_checked(openat(top, staging.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    MB_TRY(file);
    int result = mb_fd_write_all(file, FORMAT, strlen(FORMAT));
    if (result == 0 && (result = mb_checked(fsync(file))) == 0)
        result = mb_checked(renameat(top, staging.text, top, "format"));
    (void)unlinkat(top, staging.text, 0);
    return result;
}

static int check_format(int top, const char *path, struct mb_err *err)
{
    char text[64];
    int result = mb_read_start(top, "format", text, sizeof text);
    if (result == -ENOENT && (result = write_format(top)) == 0)
        return 0;
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot use %s/format", path);
    if (mb_equal(text, FORMAT))
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "%s has the format \"%.*s\", which this mapbox does not know",
                  path, (int)strcspn(text, "\n"), text);
    return mb_hint(err, "use the mapbox that wrote it, or another --data");
}

int mb_server_store_open(struct mb_arena *arena, const struct mb_server_settings *settings,
                         struct mb_server_store *store, struct mb_err *err)
{
    char real[PATH_MAX];
    int result = mb_tree_make_directories(AT_FDCWD, settings->data, S_IRWXU);
    MB_OWNED_FD top = result < 0 ? result : mb_checked(open(settings->data, DIRECTORY));
    if (top < 0 || realpath(settings->data, real) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, top < 0 ? -top : errno, "cannot keep the data in %s",
                             settings->data);
    *store = (struct mb_server_store){settings, mb_arena_copy(arena, real)};
    MB_TRY(check_format(top, real, err));
    if ((result = new_id(&store->service)) < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot get random bytes");
    for (enum mb_store_area area = 0; area < MB_AREA_COUNT; area++) {
        if ((mkdirat(top, area_names[area], S_IRWXU) < 0 && errno != EEXIST) ||
            (store->areas[area] = openat(top, area_names[area], DIRECTORY)) < 0)
            return mb_fail_errno(err, MB_NOWHERE, errno, "cannot use %s/%s", real,
                                 area_names[area]);
    }
    (void)fsync(top);
    return 0;
}

bool mb_server_store_has_room(const struct mb_server_store *store)
{
    struct statvfs space;
    return fstatvfs(store->areas[MB_WORK], &space) < 0 || space.f_blocks == 0 ||
           (uint64_t)space.f_bavail * space.f_frsize >= store->settings->free_space;
}

/* False only if another holds it: some shared file systems cannot lock a directory. */
static bool lock(int directory, int how)
{
    return flock(directory, how | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

int mb_server_store_make(const struct mb_server_store *store, enum mb_store_area area,
                         struct mb_id *id)
{
    MB_TRY(new_id(id));
    MB_TRY(mb_checked(mkdirat(store->areas[area], id->text, S_IRWXU)));
    int made = mb_checked(openat(store->areas[area], id->text, DIRECTORY));
    if (made >= 0)
        (void)lock(made, LOCK_SH);
    return made;
}

static uint64_t lifetime_on(const struct mb_server_store *store, enum mb_store_area area)
{
    return area == MB_UPLOADS     ? store->settings->upload_lifetime
           : area == MB_SANDBOXES ? store->settings->sandbox_lifetime
                                  : WORK_LIFETIME;
}

static bool is_older(const struct stat *status, uint64_t age)
{
    int64_t idle = mb_clock(CLOCK_REALTIME) - mb_nanoseconds(status->st_mtim);
    return idle > 0 && (uint64_t)idle > age;
}

int mb_server_store_use(const struct mb_server_store *store, enum mb_store_area area,
                        const char *id)
{
    struct stat status;
    if (!is_id(id))
        return -ENOENT;
    MB_OWNED_FD found = mb_checked(openat(store->areas[area], id, DIRECTORY | O_NOFOLLOW));
    MB_TRY(found);
    MB_TRY(mb_checked(fstat(found, &status)));
    if (is_older(&status, lifetime_on(store, area)) || !lock(found, LOCK_SH))
        return -ENOENT;
    (void)futimens(found, NULL);
    return mb_fd_give(&found);
}

const char *mb_server_store_path(struct mb_arena *arena, const struct mb_server_store *store,
                                 enum mb_store_area area, const char *id)
{
    return mb_arena_format(arena, "%s/%s/%s", store->path, area_names[area], id);
}

int mb_server_store_publish(const struct mb_server_store *store, const struct mb_id *id)
{
    int uploads = store->areas[MB_UPLOADS];
    MB_TRY(mb_checked(renameat(store->areas[MB_WORK], id->text, uploads, id->text)));
    return mb_checked(fsync(uploads));
}

/* Deleting entries updates a directory's mtime, which would make it look recently used. So it is
 * first renamed out of reach. */
void mb_server_store_discard(const struct mb_server_store *store, enum mb_store_area area,
                             const char *id)
{
    int work = store->areas[MB_WORK];
    if (area == MB_WORK || renameat(store->areas[area], id, work, id) == 0)
        (void)mb_tree_remove(work, id);
}

int mb_server_store_delete(const struct mb_server_store *store, enum mb_store_area area,
                           const char *id)
{
    int work = store->areas[MB_WORK];
    if (!is_id(id))
        return -ENOENT;
    MB_OWNED_FD found = mb_checked(openat(store->areas[area], id, DIRECTORY | O_NOFOLLOW));
    MB_TRY(found);
    if (!lock(found, LOCK_EX))
        return -EBUSY;
    MB_TRY(mb_checked(renameat(store->areas[area], id, work, id)));
    return mb_tree_remove(work, id);
}

struct sweep {
    const struct mb_server_store *store;
    enum mb_store_area area;
    uint64_t age;
};

static int sweep_entry(void *context, const struct dirent *entry)
{
    const struct sweep *sweep = context;
    struct stat status;
    if (is_id(entry->d_name) &&
        fstatat(sweep->store->areas[sweep->area], entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ==
            0 &&
        is_older(&status, sweep->age))
        mb_server_store_discard(sweep->store, sweep->area, entry->d_name);
    return 0;
}

void mb_server_store_sweep(const struct mb_server_store *store, enum mb_store_area area)
{
    /* A command that began just before the end of a lifetime may still be running. */
    uint64_t longest = store->settings->limits.most[MB_LIMIT_TIME];
    if (longest < store->settings->interactive_time)
        longest = store->settings->interactive_time;
    (void)mb_dir_list(store->areas[area], sweep_entry,
                      &(struct sweep){store, area, lifetime_on(store, area) + longest});
}
