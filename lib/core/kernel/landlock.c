#include "core/kernel/landlock.h"

#include "base/compat.h"
#include "base/system_dirs.h"
#include "base/text.h"
#include "core/policy/plan.h"

#include <fcntl.h>
#include <sys/syscall.h>

#if __has_include(<linux/landlock.h>)
#include <linux/landlock.h>
#else
enum { LANDLOCK_CREATE_RULESET_VERSION = 1, LANDLOCK_RULE_PATH_BENEATH = 1 };
#define LANDLOCK_ACCESS_FS_EXECUTE (1ULL << 0)
#define LANDLOCK_ACCESS_FS_WRITE_FILE (1ULL << 1)
#define LANDLOCK_ACCESS_FS_READ_FILE (1ULL << 2)
#define LANDLOCK_ACCESS_FS_READ_DIR (1ULL << 3)
#define LANDLOCK_ACCESS_FS_REMOVE_DIR (1ULL << 4)
#define LANDLOCK_ACCESS_FS_REMOVE_FILE (1ULL << 5)
#define LANDLOCK_ACCESS_FS_MAKE_CHAR (1ULL << 6)
#define LANDLOCK_ACCESS_FS_MAKE_DIR (1ULL << 7)
#define LANDLOCK_ACCESS_FS_MAKE_REG (1ULL << 8)
#define LANDLOCK_ACCESS_FS_MAKE_SOCK (1ULL << 9)
#define LANDLOCK_ACCESS_FS_MAKE_FIFO (1ULL << 10)
#define LANDLOCK_ACCESS_FS_MAKE_BLOCK (1ULL << 11)
#define LANDLOCK_ACCESS_FS_MAKE_SYM (1ULL << 12)
struct __attribute__((packed)) landlock_path_beneath_attr {
    uint64_t allowed_access;
    int32_t parent_fd;
};
#endif

/* Beyond what older kernel headers know. */
#define FS_REFER (1ULL << 13)
#define FS_TRUNCATE (1ULL << 14)
#define FS_RESOLVE_UNIX (1ULL << 16)
enum { NET_BIND_AND_CONNECT = 3, SCOPE_SOCKETS_AND_SIGNALS = 3 };
struct ruleset_attributes {
    uint64_t files, network, scopes;
};

int mb_landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi > 0 ? (int)abi : 0;
}

static uint64_t access_for(int abi, unsigned rights)
{
    uint64_t access = 0;
    if (rights & MB_LANDLOCK_READ)
        access |= LANDLOCK_ACCESS_FS_READ_FILE;
    if (rights & MB_LANDLOCK_EXEC)
        access |= LANDLOCK_ACCESS_FS_EXECUTE;
    if (rights & MB_LANDLOCK_LIST)
        access |= LANDLOCK_ACCESS_FS_READ_DIR;
    if (rights & MB_LANDLOCK_WRITE)
        access |= LANDLOCK_ACCESS_FS_WRITE_FILE;
    if (rights & (MB_LANDLOCK_WRITE | MB_LANDLOCK_TRUNCATE) && abi >= MB_ABI_TRUNCATE)
        access |= FS_TRUNCATE;
    if (rights & MB_LANDLOCK_RMDIR)
        access |= LANDLOCK_ACCESS_FS_REMOVE_DIR;
    if (rights & MB_LANDLOCK_CHANGE)
        access |= LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                  LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                  LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM |
                  (abi >= MB_ABI_REFER ? FS_REFER : 0);
    return access;
}

int mb_landlock_new(struct mb_landlock *landlock, int abi, unsigned handled, bool isolated)
{
    *landlock = (struct mb_landlock){.ruleset = -1, .abi = abi};
    if (abi == 0)
        return 0;
    struct ruleset_attributes attributes = {
        .files = access_for(abi, handled) | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                 LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                 (isolated && abi >= MB_ABI_UNIX ? FS_RESOLVE_UNIX : 0),
        .network = isolated && abi >= MB_ABI_TCP ? NET_BIND_AND_CONNECT : 0,
        .scopes = isolated && abi >= MB_ABI_SCOPES ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    int fd = mb_checked(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0));
    MB_TRY(fd);
    landlock->ruleset = fd;
    return 0;
}

int mb_landlock_allow(const struct mb_landlock *landlock, int fd, unsigned rights)
{
    if (landlock->ruleset < 0 || rights == 0)
        return 0;
    struct landlock_path_beneath_attr rule = {access_for(landlock->abi, rights), fd};
    return mb_checked(
        syscall(SYS_landlock_add_rule, landlock->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

int mb_landlock_allow_inherited(const struct mb_landlock *landlock,
                                const mb_inherited_fds *inherited)
{
    MB_EACH(one, inherited) {
        unsigned rights = (one->rights & MB_READ ? MB_LANDLOCK_READ : 0) |
                          (one->rights & MB_WRITE ? MB_LANDLOCK_WRITE : 0);
        if (S_ISDIR(one->status.st_mode))
            continue;
        /* Landlock neither judges nor takes rules for pipes and sockets. */
        int result = mb_landlock_allow(landlock, one->fd, rights);
        if (result < 0 && result != -EBADFD)
            return result;
    }
    return 0;
}

int mb_landlock_restrict(struct mb_landlock *landlock)
{
    MB_OWNED_FD ruleset = mb_fd_give(&landlock->ruleset);
    return ruleset < 0 ? 0 : mb_checked(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

static unsigned node_rights(const struct mb_node *node)
{
    unsigned rights = 0;
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next) {
        if (!rule->allow)
            continue;
        /* Running a file reads it, and the monitor lists directories in which any name shows. */
        rights |= MB_LANDLOCK_LIST | (rule->rights & (MB_READ | MB_EXEC) ? MB_LANDLOCK_READ : 0);
        if (rule->rights & MB_WRITE)
            rights |= node->kind == MB_SPECIAL ? MB_LANDLOCK_WRITE : MB_LANDLOCK_ALL;
    }
    return rights;
}

/* A Landlock rule is tied to an inode, and is lost when the file is replaced. So only a directory
 * that cannot be renamed or removed gets a rule; other nodes add their rights to their parent's. */
static bool carries_own_rule(const struct mb_node *node)
{
    return node->parent == NULL ||
           (node->kind == MB_DIRECTORY && !(node->marks & (MB_SINGLE | MB_MOVABLE)));
}

static int allow_node(const struct mb_landlock *landlock, const struct mb_vfs *vfs,
                      const struct mb_node *node, unsigned rights)
{
    char path[PATH_MAX];
    if (rights == 0 || !mb_node_path(node, path))
        return 0;
    MB_OWNED_FD fd = mb_vfs_open_real(vfs, path);
    /* What cannot be opened now is out of the user's reach, or has just been replaced. */
    int result = fd < 0 ? 0 : mb_landlock_allow(landlock, fd, rights);
    return result == -EINVAL ? 0 : result;
}

/* Such as /libx32, which would leave its right to read to the root, and so to every file. */
static bool is_absent_system_directory(const struct mb_node *node)
{
    char path[PATH_MAX];
    return node->kind == MB_MISSING && node->parent != NULL && node->parent->parent == NULL &&
           mb_node_path(node, path) && mb_system_directory(path);
}

/* Returns the rights that the node leaves to the directory above it, or -errno. */
static int allow_beneath(const struct mb_landlock *landlock, const struct mb_vfs *vfs,
                         const struct mb_node *node, unsigned covered, bool in_view)
{
    unsigned rights = node_rights(node);
    if (in_view && is_absent_system_directory(node))
        rights &= ~(unsigned)MB_LANDLOCK_READ;
    if (node->kind == MB_SPECIAL)
        return allow_node(landlock, vfs, node, rights & ~MB_LANDLOCK_LIST & ~covered);
    /* A synthetic file, such as the program's /etc/hosts, hides one that the monitor's own
     * getaddrinfo(3) must still read. */
    if (node->redirect != NULL && node->redirect->target == NULL)
        rights |= MB_LANDLOCK_READ;
    if (node->marks & MB_PROCESSES)
        rights = MB_LANDLOCK_READ | MB_LANDLOCK_LIST | MB_LANDLOCK_WRITE;
    if (node->marks & (MB_TEMPORARY | MB_START | MB_OPENABLE | MB_ANCESTOR))
        rights |= MB_LANDLOCK_LIST;
    for (const struct mb_node *child = node->first_child; child; child = child->next_sibling) {
        int more = allow_beneath(landlock, vfs, child, covered | rights, in_view);
        MB_TRY(more);
        rights |= (unsigned)more;
    }
    if (!carries_own_rule(node))
        return (int)rights;
    return allow_node(landlock, vfs, node, rights & ~covered);
}

int mb_landlock_allow_policy(const struct mb_landlock *landlock, const struct mb_vfs *vfs,
                             bool in_view)
{
    if (landlock->ruleset < 0)
        return 0;
    MB_TRY(allow_beneath(landlock, vfs, vfs->policy->root, 0, in_view));
    if (vfs->scratch < 0)
        return 0;
    MB_TRY(mb_landlock_allow(landlock, vfs->scratch, MB_LANDLOCK_ALL));
    MB_OWNED_FD above = mb_checked(openat(vfs->scratch, "..", O_PATH | O_CLOEXEC));
    return above < 0 ? above : mb_landlock_allow(landlock, above, MB_LANDLOCK_RMDIR);
}

int mb_landlock_allow_path(const struct mb_landlock *landlock, const char *path)
{
    struct stat status;
    MB_OWNED_FD fd = landlock->ruleset >= 0 ? open(path, O_PATH | O_CLOEXEC) : -1;
    if (fd < 0 || fstat(fd, &status) < 0)
        return 0;
    return mb_landlock_allow(landlock, fd,
                             MB_LANDLOCK_READ | (S_ISDIR(status.st_mode) ? MB_LANDLOCK_LIST : 0));
}

int mb_landlock_allow_reading(const struct mb_landlock *landlock, const struct mb_vfs *vfs)
{
    for (const struct mb_node *node = vfs->policy->root; node; node = mb_node_next(node)) {
        char path[PATH_MAX];
        /* See mb_verdict.openable. Landlock cannot let a directory be opened and not listed. */
        if (node->marks & (MB_START | MB_OPENABLE) && vfs->policy->tolerates_metadata)
            MB_TRY(allow_node(landlock, vfs, node, MB_LANDLOCK_LIST));
        /* No rule can name the entries of processes that are yet to start. Landlock still refuses
         * the memory, environment and descriptors of those outside the box. */
        bool closed = node->marks & MB_PROCESSES && !vfs->policy->tolerates_metadata;
        if (node->rules == NULL || node->redirect != NULL || closed || !mb_node_path(node, path) ||
            !(mb_decide(vfs->policy, path).rights & MB_READ))
            continue;
        unsigned rights = MB_LANDLOCK_READ | (node->kind == MB_DIRECTORY ? MB_LANDLOCK_LIST : 0);
        MB_TRY(allow_node(landlock, vfs, node, rights));
    }
    return vfs->scratch < 0
               ? 0
               : mb_landlock_allow(landlock, vfs->scratch, MB_LANDLOCK_READ | MB_LANDLOCK_LIST);
}

int mb_landlock_restrict_exec(int abi, const struct mb_vfs *vfs)
{
    struct mb_landlock landlock;
    MB_TRY(mb_landlock_new(&landlock, abi, MB_LANDLOCK_EXEC, false));
    int result =
        vfs->scratch < 0 ? 0 : mb_landlock_allow(&landlock, vfs->scratch, MB_LANDLOCK_EXEC);
    for (const struct mb_node *node = vfs->policy->root; node != NULL && result >= 0;
         node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (node->rules != NULL && node->redirect == NULL && mb_node_path(node, path) &&
            mb_decide(vfs->policy, path).rights & (MB_READ | MB_EXEC))
            result = allow_node(&landlock, vfs, node, MB_LANDLOCK_EXEC);
    }
    if (result >= 0)
        return mb_landlock_restrict(&landlock);
    mb_fd_drop(&landlock.ruleset);
    return result;
}
