#include "core/kernel/landlock.h"

#include "base/text.h"
#include "core/policy/plan.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>

/* Beyond what older kernel headers know. */
#define FS_REFER (1ULL << 13)
#define FS_TRUNCATE (1ULL << 14)
enum { NET_BIND_AND_CONNECT = 3, SCOPE_SOCKETS_AND_SIGNALS = 3 };
struct ruleset_attributes {
    uint64_t files, network, scopes;
};

int mb_floor_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi > 0 ? (int)abi : 0;
}

static uint64_t access_for(int abi, unsigned rights)
{
    uint64_t access = 0;
    if (rights & MB_FLOOR_READ)
        access |= LANDLOCK_ACCESS_FS_READ_FILE;
    if (rights & MB_FLOOR_LIST)
        access |= LANDLOCK_ACCESS_FS_READ_DIR;
    if (rights & MB_FLOOR_WRITE)
        access |= LANDLOCK_ACCESS_FS_WRITE_FILE;
    if (rights & (MB_FLOOR_WRITE | MB_FLOOR_TRUNCATE) && abi >= MB_ABI_TRUNCATE)
        access |= FS_TRUNCATE;
    if (rights & MB_FLOOR_RMDIR)
        access |= LANDLOCK_ACCESS_FS_REMOVE_DIR;
    if (rights & MB_FLOOR_CHANGE)
        access |= LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                  LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                  LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM |
                  (abi >= MB_ABI_REFER ? FS_REFER : 0);
    return access;
}

int mb_floor_new(struct mb_floor *floor, int abi, unsigned handled, bool sealed)
{
    *floor = (struct mb_floor){.ruleset = -1, .abi = abi};
    if (abi == 0)
        return 0;
    struct ruleset_attributes attributes = {
        .files =
            access_for(abi, handled) | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
        .network = sealed && abi >= MB_ABI_TCP ? NET_BIND_AND_CONNECT : 0,
        .scopes = sealed && abi >= MB_ABI_SCOPES ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    int fd = mb_checked(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0));
    MB_TRY(fd);
    floor->ruleset = fd;
    return 0;
}

int mb_floor_allow(const struct mb_floor *floor, int fd, unsigned rights)
{
    if (floor->ruleset < 0 || rights == 0)
        return 0;
    struct landlock_path_beneath_attr rule = {access_for(floor->abi, rights), fd};
    return mb_checked(
        syscall(SYS_landlock_add_rule, floor->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

int mb_floor_allow_held(const struct mb_floor *floor, const mb_held_list *held)
{
    MB_EACH(one, held) {
        unsigned rights = (one->rights & MB_READ ? MB_FLOOR_READ : 0) |
                          (one->rights & MB_WRITE ? MB_FLOOR_WRITE : 0);
        if (S_ISDIR(one->status.st_mode))
            continue;
        /* Landlock neither judges nor takes rules for pipes and sockets. */
        int result = mb_floor_allow(floor, one->fd, rights);
        if (result < 0 && result != -EBADFD)
            return result;
    }
    return 0;
}

int mb_floor_lay(struct mb_floor *floor)
{
    MB_OWNED_FD ruleset = mb_fd_give(&floor->ruleset);
    return ruleset < 0 ? 0 : mb_checked(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

static unsigned node_rights(const struct mb_node *node)
{
    unsigned rights = 0;
    for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next) {
        if (!rule->allow)
            continue;
        /* Running a file reads it, and the monitor lists directories in which any name shows. */
        rights |= MB_FLOOR_LIST | (rule->rights & (MB_READ | MB_EXEC) ? MB_FLOOR_READ : 0);
        if (rule->rights & MB_WRITE)
            rights |= node->kind == MB_SPECIAL ? MB_FLOOR_WRITE : MB_FLOOR_ALL;
    }
    return rights;
}

/* Landlock binds a rule to an inode, so only a directory that stays put can carry its own. */
static bool carries_own_rule(const struct mb_node *node)
{
    return node->parent == NULL ||
           (node->kind == MB_DIRECTORY && !(node->marks & (MB_SINGLE | MB_MOVABLE)));
}

static int allow_node(const struct mb_floor *floor, const struct mb_ground *ground,
                      const struct mb_node *node, unsigned rights)
{
    char path[PATH_MAX];
    if (rights == 0 || !mb_node_path(node, path))
        return 0;
    MB_OWNED_FD fd = mb_pin_real(ground, path);
    /* What cannot be opened now is out of the user's reach, or has just been replaced. */
    int result = fd < 0 ? 0 : mb_floor_allow(floor, fd, rights);
    return result == -EINVAL ? 0 : result;
}

/* Returns the rights that the node leaves to the directory above it, or -errno. */
static int allow_beneath(const struct mb_floor *floor, const struct mb_ground *ground,
                         const struct mb_node *node, unsigned covered)
{
    unsigned rights = node_rights(node);
    if (node->kind == MB_SPECIAL)
        return allow_node(floor, ground, node, rights & ~MB_FLOOR_LIST & ~covered);
    /* The monitor reads the real files for the resolver. */
    if (node->stand_in != NULL && node->stand_in->target == NULL)
        rights |= MB_FLOOR_READ;
    if (node->marks & MB_PROCESSES)
        rights = MB_FLOOR_READ | MB_FLOOR_LIST | MB_FLOOR_WRITE;
    if (node->marks & (MB_TEMPORARY | MB_START | MB_OPENS))
        rights |= MB_FLOOR_LIST;
    for (const struct mb_node *child = node->first_child; child; child = child->next_sibling) {
        int more = allow_beneath(floor, ground, child, covered | rights);
        MB_TRY(more);
        rights |= (unsigned)more;
    }
    if (!carries_own_rule(node))
        return (int)rights;
    return allow_node(floor, ground, node, rights & ~covered);
}

int mb_floor_allow_policy(const struct mb_floor *floor, const struct mb_ground *ground)
{
    if (floor->ruleset < 0)
        return 0;
    MB_TRY(allow_beneath(floor, ground, ground->policy->root, 0));
    if (ground->scratch < 0)
        return 0;
    MB_TRY(mb_floor_allow(floor, ground->scratch, MB_FLOOR_ALL));
    MB_OWNED_FD above = mb_checked(openat(ground->scratch, "..", O_PATH | O_CLOEXEC));
    return above < 0 ? above : mb_floor_allow(floor, above, MB_FLOOR_RMDIR);
}

int mb_floor_allow_path(const struct mb_floor *floor, const char *path)
{
    struct stat status;
    MB_OWNED_FD fd = floor->ruleset >= 0 ? open(path, O_PATH | O_CLOEXEC) : -1;
    if (fd < 0 || fstat(fd, &status) < 0)
        return 0;
    return mb_floor_allow(floor, fd, MB_FLOOR_READ | (S_ISDIR(status.st_mode) ? MB_FLOOR_LIST : 0));
}

int mb_floor_allow_reading(const struct mb_floor *floor, const struct mb_ground *ground)
{
    for (const struct mb_node *node = ground->policy->root; node; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (node->rules == NULL || node->marks & MB_PROCESSES || !mb_node_path(node, path) ||
            !(mb_decide(ground->policy, path).rights & MB_READ))
            continue;
        unsigned rights = MB_FLOOR_READ | (node->kind == MB_DIRECTORY ? MB_FLOOR_LIST : 0);
        MB_TRY(allow_node(floor, ground, node, rights));
    }
    return ground->scratch < 0
               ? 0
               : mb_floor_allow(floor, ground->scratch, MB_FLOOR_READ | MB_FLOOR_LIST);
}
