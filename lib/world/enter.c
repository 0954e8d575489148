/* The overlays lie beneath mapbox itself: labels, the policy, the view and the monitor all take the
 * world's files for the real ones. */
#include "world/enter.h"

#include "base/attributes.h"
#include "base/clock.h"
#include "base/compat_mount.h"
#include "base/text.h"
#include "base/tree.h"
#include "core/kernel/caps.h"
#include "core/kernel/mounts.h"
#include "core/kernel/view.h"
#include "world/copy.h"
#include "world/home.h"
#include "world/ids.h"
#include "world/inventory.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>

enum { ROUNDS_MAX = 4 };

static bool lies_in(const mb_strings *roots, const char *path)
{
    MB_EACH(root, roots)
        if (mb_path_beneath(path, *root) != NULL)
            return true;
    return false;
}

/* overlayfs does not show mounts within its lower directory, and binding them back would let writes
 * reach the real files. So a root with a mount in it is refused. */
static int refuse_inner_mounts(const struct mb_world *world, struct mb_err *err)
{
    int result = 0;
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (table == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot read /proc/self/mounts");
    for (const struct mntent *entry; result == 0 && (entry = getmntent(table)) != NULL;)
        MB_EACH(root, &world->roots) {
            const char *rest = mb_path_beneath(entry->mnt_dir, *root);
            if (rest == NULL || rest[0] == '\0' || mb_equal(entry->mnt_dir, *root) ||
                mb_equal(entry->mnt_dir, world->state) || !mb_home_sees(world, entry->mnt_dir))
                continue;
            (void)mb_fail(err, MB_NOWHERE, "a world cannot cover %s, which holds the mount %s",
                          *root, entry->mnt_dir);
            result = mb_hint(err, "let the program write a directory that holds no mount");
        }
    endmntent(table);
    return result;
}

/* Sets the metadata of a directory in `upper` that mapbox made, and not overlayfs. It belongs to
 * the user, whoever owns the real one, so its owner bits are set from faccessat(2) on the real
 * one. */
static int shape_directory(struct mb_world *world, const char *path)
{
    struct stat status;
    MB_OWNED_FD real = mb_open_path_under(world->real, path);
    MB_OWNED_FD own = mb_world_open_upper(world, path);
    MB_TRY(own);
    if (real < 0 || fstat(real, &status) < 0 || !S_ISDIR(status.st_mode))
        return 0;
    mode_t mode = status.st_mode;
    (void)mb_attributes_copy(real, own, MB_USER_ATTRIBUTES);
    (void)mb_ids_copy_access_lists(real, own);
    if (geteuid() != 0 || fchownat(own, "", status.st_uid, status.st_gid, AT_EMPTY_PATH) < 0) {
        mode &= ~(mode_t)S_IRWXU;
        (void)mb_caps_use(0);
        for (int right = X_OK; right <= R_OK; right <<= 1)
            mode |= faccessat(real, ".", right, AT_EACCESS) == 0 ? (mode_t)right << 6 : 0;
        (void)mb_caps_use(MB_CAP_ALL);
    }
    MB_TRY(mb_checked(chmod(mb_fd_name(own).path, mode & ALLPERMS)));
    MB_TRY(mb_checked(fstat(own, &status)));
    MB_PUSH(world->arena, &world->bases,
            (struct mb_base){path, status.st_mode, .size = mb_world_hash_attributes(own)});
    return 0;
}

static int mount_overlay(const struct mb_world *world, int directory, int lower, const char *path,
                         const char *work_name)
{
    (void)mkdirat(directory, work_name, S_IRWXU);
    MB_OWNED_FD upper = mb_open_path(directory, mb_arena_format(world->arena, "upper%s", path));
    MB_OWNED_FD work = mb_open_path(directory, work_name);
    MB_OWNED_FD point = mb_open_path(AT_FDCWD, path);
    MB_TRY(lower);
    MB_TRY(upper);
    MB_TRY(work);
    MB_TRY(point);
    struct mb_fd_name names[] = {mb_fd_name(lower), mb_fd_name(upper), mb_fd_name(work)};
    MB_OWNED_FD overlay = mb_mount_new(
        "overlay", (const char *[]){"lowerdir", names[0].path, "upperdir", names[1].path, "workdir",
                                    names[2].path, "userxattr", NULL, "index", "off", NULL});
    MB_TRY(overlay);
    MB_TRY(mb_mount_attach(overlay, point, ""));
    /* A copy's atime is the one sign of where it came from; see links.c. */
    (void)mb_mount_setattr(overlay, "", AT_EMPTY_PATH, MOUNT_ATTR_NOATIME, MOUNT_ATTR__ATIME);
    return 0;
}

/* Follows no link, since an earlier run may have left one on the way. */
static int make_upper(struct mb_world *world, const char *path)
{
    if (mb_equal(path, world->home))
        return 0;
    const char *above = mb_path_parent(world->arena, path);
    MB_TRY(make_upper(world, above));
    MB_OWNED_FD parent = mb_world_open_upper(world, above);
    MB_TRY(parent);
    if (mkdirat(parent, mb_path_base(path), S_IRWXU) == 0)
        return shape_directory(world, path);
    return errno == EEXIST ? 0 : mb_checked(-1);
}

/* Each shown directory gets an overlay of its own, on top of the home's. */
static int mount_partial_home(struct mb_world *world, int directory, int real_home)
{
    mb_strings shown = {0};
    MB_OWNED_FD lower = mb_home_make_lower(world, directory, &shown);
    MB_EACH(path, &shown)
        MB_TRY(make_upper(world, *path));
    MB_TRY(mount_overlay(world, directory, lower, world->home, "work-home"));
    for (size_t i = 0; i < shown.count; i++) {
        MB_OWNED_FD real =
            mb_open_path_under(real_home, mb_path_beneath(shown.items[i], world->home));
        MB_TRY(mount_overlay(world, directory, real, shown.items[i],
                             mb_arena_format(world->arena, "work-home-%zu", i)));
    }
    return 0;
}

/* Returns 0 if the real directory is gone, and otherwise 1 or -errno. */
static int mount_root(struct mb_world *world, int directory, size_t index)
{
    const char *root = world->roots.items[index];
    struct stat status;
    MB_OWNED_FD real = mb_open_path(AT_FDCWD, root);
    if (real < 0 || fstat(real, &status) < 0 || !S_ISDIR(status.st_mode))
        return 0;
    MB_TRY(mb_home_is_partial(world, root)
               ? mount_partial_home(world, directory, real)
               : mount_overlay(world, directory, real, root,
                               mb_arena_format(world->arena, "work-%zu", index)));
    return 1;
}

/* mapbox's own state stays real, so that what it rescues is not thrown away with the world. */
static int mount_all(struct mb_world_mounts *mounts, struct mb_err *err)
{
    struct mb_world *world = mounts->world;
    if (world->roots.count == 0)
        return 0;
    MB_TRY(refuse_inner_mounts(world, err));
    MB_OWNED_FD directory = open(world->path, O_PATH | O_CLOEXEC);
    MB_OWNED_FD state =
        lies_in(&world->roots, world->state) ? mb_mount_copy(AT_FDCWD, world->state, true) : -1;
    for (size_t i = 0; i < world->roots.count; i++) {
        int result = mount_root(world, directory, i);
        if (result < 0) {
            (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot put a world over %s",
                                world->roots.items[i]);
            return mb_hint(err,
                           "that needs Linux 5.11, and %s on a local file system such as ext4; "
                           "XDG_STATE_HOME can move it",
                           world->state);
        }
        if (result > 0)
            MB_PUSH(world->arena, &mounts->mounted, world->roots.items[i]);
    }
    if (state >= 0)
        (void)mb_mount_attach(state, AT_FDCWD, world->state);
    if (mounts->cwd != NULL && lies_in(&mounts->mounted, mounts->cwd) && chdir(mounts->cwd) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot enter %s in the world %s", mounts->cwd,
                             world->name);
    return 0;
}

int mb_world_mounts_begin(struct mb_world_mounts *mounts, struct mb_world *world,
                          struct mb_err *err)
{
    char cwd[PATH_MAX];
    *mounts = (struct mb_world_mounts){
        world, getcwd(cwd, sizeof cwd) ? mb_arena_copy(world->arena, cwd) : NULL};
    return mount_all(mounts, err);
}

static int add_root(struct mb_world *world, const char *root)
{
    MB_TRY(mb_tree_make_directories(world->directory,
                                    mb_arena_format(world->arena, "upper%s", root), S_IRWXU));
    size_t kept = 0;
    MB_EACH(old, &world->roots) {
        if (mb_path_beneath(*old, root) == NULL) {
            world->roots.items[kept++] = *old;
            continue;
        }
        for (const char *way = mb_path_parent(world->arena, *old); !mb_equal(way, root);
             way = mb_path_parent(world->arena, way))
            MB_TRY(shape_directory(world, way));
    }
    world->roots.count = kept;
    MB_PUSH(world->arena, &world->roots, root);
    return shape_directory(world, root);
}

int mb_world_mounts_extend(struct mb_world_mounts *mounts, const mb_strings *directories,
                           struct mb_err *err)
{
    struct mb_world *world = mounts->world;
    mb_strings wanted = {0};
    MB_EACH(path, directories)
        if (!lies_in(&mounts->mounted, *path) && mb_path_beneath(*path, world->state) == NULL)
            MB_PUSH(world->arena, &wanted, *path);
    if (wanted.count == 0)
        return 0;
    MB_EACH(root, &wanted)
        if (world->home != NULL && !mb_equal(*root, world->home) &&
            mb_path_beneath(world->home, *root) != NULL)
            return mb_fail(err, MB_NOWHERE,
                           "the world of mapbox try cannot cover %s, which holds the home", *root);
    (void)mb_caps_use(MB_CAP_ALL);
    MB_EACH(root, &mounts->mounted)
        if (umount2(*root, MNT_DETACH) < 0)
            return mb_fail_errno(err, MB_NOWHERE, errno, "cannot take the world off %s", *root);
    mounts->mounted.count = 0;
    MB_EACH(root, &wanted) {
        int result = lies_in(&world->roots, *root) ? 0 : add_root(world, *root);
        if (result < 0)
            return mb_fail_errno(err, MB_NOWHERE, -result, "cannot add %s to the world", *root);
    }
    MB_TRY(mount_all(mounts, err));
    return 1;
}

/* Which box a program gets can depend on which files exist, so this goes on until it settles. */
static int prepare(struct mb_world_mounts *mounts, const struct mb_request *request,
                   struct mb_run_spec *spec, struct mb_err *err)
{
    for (int round = 0; round < ROUNDS_MAX; round++) {
        MB_TRY(mb_run_spec_make(mounts->world->arena, request, spec, err));
        MB_TRY(mb_run_make_own_state(spec, err));
        mb_strings written = mb_written_directories(spec->arena, spec->grant.policy);
        int extended = mb_world_mounts_extend(mounts, &written, err);
        if (extended <= 0)
            return extended;
    }
    return mb_fail(err, MB_NOWHERE, "the directories that the program may write keep changing");
}

int mb_world_run(struct mb_world *world, struct mb_request *request, struct mb_run_spec *spec,
                 struct mb_result *result, mb_changes *changes, struct mb_err *err)
{
    struct mb_world_mounts mounts;
    request->overlaid = true;
    MB_TRY(mb_changes_scan(world, changes, err));
    world->since = mb_clock(CLOCK_REALTIME);
    MB_TRY(mb_world_mounts_begin(&mounts, world, err));
    MB_TRY(prepare(&mounts, request, spec, err));
    /* The monitor waits until there is no child left, so this one must end first. */
    mb_ids_stop();
    if (!world->temporary) {
        mb_inventory_take(world);
        MB_TRY(mb_manifest_write(world, world->directory, err));
    }
    MB_TRY(mb_run(spec, stderr, result, err));
    (void)mb_caps_use(MB_CAP_ALL);
    MB_TRY(mb_changes_scan(world, changes, err));
    mb_view_abandon();
    return world->temporary ? 0 : mb_manifest_write(world, world->directory, err);
}
